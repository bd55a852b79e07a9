# [NVPTX] ${prose(title)}

${left.kind.heading}: ${left.kind.severity}, on ${code(finding.targets)}.

${"##"} Versions

% for version in versions:
- ${prose(version)}
% endfor

${"##"} Reproducer

${fence}sh
${finding.reproducer.rstrip()}
${fence}

${"##"} Expected

${prose(finding.expected)}

${"##"} Actual

${prose(finding.cause)}. The output has ${code(finding.shows)}.

${"##"} Affected

% for name in names:
- ${code(name)}
% endfor

The place to change is probably ${code(left.place)}.

<!-- checksum ${"0" * 40} -->
