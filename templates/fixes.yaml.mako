<%def name="match(globs, lead)">\
% if len(flow(globs)) < 90:
${lead}match: ${flow(globs)}
% else:
${lead}match:
% for pattern in globs:
      - ${flow(pattern)}
% endfor
% endif
</%def>\
${comment(f"Corrections to LLVM {release}, worst first. Written by nvptxgen fix, and yours to edit.", "# ")}
format: 1
llvm: ${release}
tests: yes
% for remedy in (each for each in remedies if each.targets):

${comment(sentence(remedy.why), "# ")}
targets: ${flow(remedy.targets)}
% endfor
% if any(remedy.removes for remedy in remedies):

remove:
% for remedy in (each for each in remedies if each.removes):
${comment(sentence(remedy.why), "  # ")}
% for pattern in patterns(remedy.removes):
  - ${flow(pattern)}
% endfor
% endfor
% endif
% if any(remedy.rules for remedy in remedies):

override:
% for remedy, names, settings in [(each, *rule) for each in remedies for rule in each.rules]:
% if remedy.risks:
${comment(f"Breaking: {risk_words(remedy)}.", "  # ")}
% endif
${match(remedy.patterns or patterns(names), "  - ")}\
% for key, value in settings.items():
    ${key}: ${flow(value)}
% endfor
    why: ${scalar("the new versions must not open it where it cannot work" if remedy.targets else remedy.why)}
% if not loop.last:

% endif
% endfor
% endif
% if any(remedy.leaves for remedy in remedies):

defects:
% for remedy in (each for each in remedies if each.leaves):
  ${flow("after-" + remedy.rules[0][1]["fixes"][0])}:
${match(patterns(remedy.builtins), "    ")}\
% for key, value in (plain(remedy.leaves) | {"why": str(remedy.leaves.why)}).items():
    ${key}: ${scalar(value)}
% endfor
% endfor
% endif
