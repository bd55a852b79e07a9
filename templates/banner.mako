<%def name="banner(command, lead='// ')">\
${lead}${BANNER_MARK}. Do not edit; change the spec and run:
${comment(command, lead + "  ")}\
</%def>
