// Stands in for clang's file of this name, which no package ships. It holds
// just what clang-tblgen -gen-clang-builtins looks at.
class Attribute<string letter> { string Mangling = letter; }
class IndexedAttribute;
class MultiIndexAttribute;
% for attribute in attributes:
def ${attribute.tablegen} : Attribute<"${attribute.letter}">;
% endfor

class BuiltinPrefix;
class Template;
class CustomEntry;
class Builtin {
  string Prototype;
  list<string> Spellings;
  list<Attribute> Attributes = [];
  string Namespace;
  BuiltinPrefix RequiredNamePrefix;
  bit EnableOpenCLLong = false;
  bit RequiresUndef = false;
}
class AtomicBuiltin : Builtin;
class LibBuiltin : Builtin;
class LangBuiltin : Builtin;
class TargetBuiltin : Builtin { string Features = ""; }
