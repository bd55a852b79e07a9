## What an entry with `new-intrinsic` adds to three of LLVM's files.
<%namespace file="/banner.mako" import="banner"/>\
<%def name="head(command, lead)">\
${banner(command, lead)}

</%def>\
<%def name="records(records)">\
let TargetPrefix = "nvvm" in {
% for record in records:

def ${record.name}
    : ${record.base}<
${",\n".join(record.arguments)}>;
% endfor

} // let TargetPrefix = "nvvm"
</%def>\
<%def name="instructions(instructions)">\
% for instruction in instructions:
% if not loop.first:

% endif
def ${instruction.name}
    : NVPTXInst<
${",\n".join(instruction.arguments)}>\
% if instruction.requires:
,
${instruction.requires}\
% endif
% if instruction.settings:
 {
% for setting in instruction.settings:
  ${setting}
% endfor
}
% else:
;
% endif
% endfor
</%def>\
<%def name="usage(sections)">\

Intrinsics for Single Instructions
----------------------------------

Each of these is one PTX instruction. The `PTX ISA
<https://docs.nvidia.com/cuda/parallel-thread-execution/>`__ says what it does.
% for section in sections:

'``${section.name}``'
${"^" * (len(section.name) + 6)}

Syntax:
"""""""

.. code-block:: llvm

  ${section.declaration}

Overview:
"""""""""

This intrinsic needs ${section.gate}, and is the instruction:

.. code-block:: text

  ${section.instruction};
% if section.sentences:

% for sentence in section.sentences:
${sentence}
% endfor
% endif
% endfor

</%def>\
