<%def name="banner(command, lead='// ')">\
${lead}Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
${lead}See https://llvm.org/LICENSE.txt for license information.
${lead}SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
${lead.rstrip()}
${lead}${BANNER_MARK}. Do not edit; change the spec and run:
${comment(command, lead + "  ")}\
</%def>
