<%namespace file="/banner.mako" import="banner"/>\
${banner(command, "# ")}
#
# Include this in a Makefile beside nvptxgen.toml, which names the build folder.

NVPTXGEN ?= nvptxgen

.PHONY: check check-nvptxgen
check: check-nvptxgen

check-nvptxgen:
	$(NVPTXGEN) sync --check
	$(NVPTXGEN) check
	$(NVPTXGEN) audit $(NVPTXGEN_AUDIT_FLAGS)
