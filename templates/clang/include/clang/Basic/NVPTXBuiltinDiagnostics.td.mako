<%namespace file="/banner.mako" import="banner"/>\
<%def name="records(diagnostics)">\
% for name, message in diagnostics:
def ${name} : Error<
  "${message}">;
% endfor
</%def>\
${heading("NVPTXBuiltinDiagnostics.td - Errors of NVPTX builtins", "tablegen")}
//
${banner(command)}
//
// NVPTXBuiltinChecks.inc gives these errors. Include this file in
// DiagnosticSemaKinds.td, among the diagnostics of the Sema component.
//
//===----------------------------------------------------------------------===//

${records(diagnostics)}\
