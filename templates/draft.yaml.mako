${comment(f"Drafted by nvptxgen from LLVM {version}. The types and ranges are TableGen's. The gates, opcodes, operand orders and other constants were observed in llc and ptxas: hold them against the PTX ISA, name the arguments, and then delete `observed`.", "# ")}
format: 1
family: drafted
defaults: {observed: yes}
% if entries:

builtins:
% endif
% for settings, rows in entries:
% for key, value in settings.items():
  ${"-" if loop.first else " "} ${key}: ${value}
% endfor
% if rows:
    variants:
% for row in rows:
      - {${", ".join(f"{key}: {value}" for key, value in row.items())}}
% endfor
% endif
% if not loop.last:

% endif
% endfor
% if failures:

# No legal call was found for these:
% for name, message in sorted(failures.items()):
${comment(f"{name}: {message}", "#   ")}
% endfor
% endif
