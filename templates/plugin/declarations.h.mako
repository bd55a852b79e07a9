<%namespace file="/banner.mako" import="banner"/>\
${heading("Declarations of a plugin's NVPTX builtins", "C++")}
//
${banner(command)}
//
// For clangd, libclang and other tools that parse code and load no plugin. Pass
// it with -include. Under the plugin it declares nothing. It does not check
// constants, gates or the lengths of arrays.
//
//===----------------------------------------------------------------------===//

#ifndef __NVPTXGEN_PLUGIN__

#ifdef __CUDA__
#define NVPTXGEN_DEVICE __attribute__((device))
#else
#define NVPTXGEN_DEVICE
#endif

// A call must not reach an object file as a call of an external function.
#if __has_attribute(error)
#define NVPTXGEN_BUILTIN                                                       ${"\\"}
  NVPTXGEN_DEVICE __attribute__((error("this builtin needs its plugin")))
#else
#define NVPTXGEN_BUILTIN NVPTXGEN_DEVICE
#endif
% if typedefs:

% for line in typedefs:
${line}
% endfor
% endif
% for declaration in declarations:

#if !__has_builtin(${declaration.name})
% for note in declaration.notes:
${comment(note, "/// ")}
% endfor
NVPTXGEN_BUILTIN ${declaration.exact};
% if declaration.template:
#ifdef __cplusplus
${declaration.template};
#endif
% endif
#endif
% endfor

#undef NVPTXGEN_BUILTIN
#undef NVPTXGEN_DEVICE

#endif // __NVPTXGEN_PLUGIN__
