// What the parts of the plugin give to each other.
#ifndef NVPTXGEN_PLUGIN_H
#define NVPTXGEN_PLUGIN_H

namespace llvm {
struct fltSemantics;
class PassBuilder;
} // namespace llvm

namespace nvptxgen {

/// A row of the builtin table.
struct Entry {
  const char *Name, *Type, *Attributes, *Features;
  /// Whether the generated checks convert its arguments.
  bool TakesEitherSign;
};

extern const Entry Entries[];
extern const unsigned NumEntries;

/// Rows of clang's own table that change. Clang still lowers their builtins. A
/// row with no type removes its builtin.
extern const Entry StockRows[];
extern const unsigned NumStockRows;

/// An attribute that the calls of an intrinsic need, and its definition lacks.
struct CallAttribute {
  const char *Intrinsic, *Attribute;
};

extern const CallAttribute CallAttributes[];
extern const unsigned NumCallAttributes;

/// Volatile inline assembly that replaces the calls of an intrinsic.
struct VolatileRead {
  const char *Intrinsic, *Text, *Constraint;
};

extern const VolatileRead VolatileReads[];
extern const unsigned NumVolatileReads;

/// What the AST says of a parameter, and the IR of a call does not.
struct Parameter {
  bool IsUnsigned;
  /// The rest describe what it points to.
  const llvm::fltSemantics *Float;
  unsigned Bits, Lanes, Alignment;
};

/// What the pass asks of clang.
struct FrontEnd {
  enum FastMath { Reassoc, NoNaNs, NoInfs, NoSignedZeros, Reciprocal, Approx, Contract };

  virtual ~FrontEnd() = default;
  virtual Parameter getParameter(unsigned Entry, unsigned Index) const = 0;
  virtual bool allows(FastMath Liberty) const = 0;
  virtual void reportError(unsigned RawLocation, const char *Message) const = 0;
};

void registerLowering(llvm::PassBuilder &, const FrontEnd &);

/// CodeGen calls a builtin by this prefix and its name, and the pass lowers that.
constexpr char CallPrefix[] = "nvptxgen.";

} // namespace nvptxgen

#endif // NVPTXGEN_PLUGIN_H
