<%def name="names(names, indent)">\
% if len(names) == 1:
 ${names[0]}
% else:

% for name in names:
${" " * indent}- ${name}
% endfor
% endif
</%def>\
${comment("How " + overlay.source + " departs from the release. Written by nvptxgen import, and yours to edit.", "# ")}
format: 1
llvm: ${overlay.release}
% for section, settings in (("style", overlay.style), ("targets", overlay.targets)):
% if settings:

${section}:
% for key, value in settings.items():
  ${key}: ${value}
% endfor
% endif
% endfor
% if overlay.removed:

remove:${names(overlay.removed, 2)}\
% endif
% if overlay.taken:

# Upstream added these after the release.
take:
% for release, taken in overlay.taken.items():
  - llvm: ${release}
    match:${names(taken, 6)}\
% endfor
% endif
% if overlay.added:

# A table does not say what a builtin compiles to. Give `intrinsic` and `ptx`, and `check` will
# test those too.
family: fork
builtins:
% for settings, added in overlay.added.items():
  - builtin: ${added[0] if len(added) == 1 else '"{name}"'}
% for key, value in settings:
    ${key}: ${value}
% endfor
% if len(added) > 1:
    variants:
      - name:${names(added, 10)}\
% endif
% endfor
% endif
% if overlay.overridden:

override:
% for settings, changed in overlay.overridden.items():
  - match:${names(changed, 6)}\
% for key, value in settings:
    ${key}: ${value}
% endfor
% endfor
% endif
