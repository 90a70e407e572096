# SPDX-License-Identifier: GPL-2.0
# Included by the top Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
# Where `make install` notes what it made, for `make uninstall`. Empty for nowhere.
MANIFEST ?= $(PREFIX)/share/fbtrace/installed

VERSION := $(shell sed -n 's/^.define FBTRACE_VERSION "\(.*\)"/\1/p' include/fbtrace/version.h)
INSTALLER = DESTDIR="$(DESTDIR)" MANIFEST="$(MANIFEST)" packaging/install.sh
HAVE_MAN_TOOLS = $(shell command -v lowdown >/dev/null && command -v help2man)

.PHONY: install install-tool install-man install-module install-dkms uninstall man deb

man: $(BUILD)/man/man1/fbtrace.1

$(BUILD)/man/man1/fbtrace.1: fbtrace packaging/man.sh $(wildcard docs/*.md)
	packaging/man.sh $(BUILD)/man

# Nothing is installed unless all of it builds.
install: all
	@$(MAKE) --no-print-directory -o module $(if $(HAS_HEADERS),install-module) install-tool

install-tool: tool $(if $(HAVE_MAN_TOOLS),install-man)
	@$(INSTALLER) file 755 fbtrace "$(PREFIX)/bin/fbtrace"
	@$(INSTALLER) trees include "$(PREFIX)/include" fbtrace
	@$(INSTALLER) file 644 libfbtrace.a "$(LIBDIR)/libfbtrace.a"
	@sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		lib/fbtrace.pc.in >$(BUILD)/fbtrace.pc
	@$(INSTALLER) file 644 $(BUILD)/fbtrace.pc "$(LIBDIR)/pkgconfig/fbtrace.pc"
	@for tool in tools/*.d; do \
		$(INSTALLER) file 755 "$$tool" "$(PREFIX)/share/fbtrace/$$tool" || exit; done
	@$(INSTALLER) file 644 packaging/completion.bash \
		"$(PREFIX)/share/bash-completion/completions/fbtrace"
	@$(INSTALLER) file 644 packaging/completion.zsh "$(ZSH_COMPLETIONS)/_fbtrace"
	@$(if $(HAVE_MAN_TOOLS),,echo "The man pages need lowdown and help2man, and are left out." >&2)

install-man: man
	@$(INSTALLER) trees $(BUILD)/man "$(PREFIX)/share/man" man1 man5 man7

install-module: module
	@$(INSTALLER) module fbtrace.ko

install-dkms:
	@$(INSTALLER) trees . "$(PREFIX)/src/fbtrace-$(VERSION)" Kbuild core kmod include

uninstall:
	@$(INSTALLER) remove

deb:
	+@packaging/deb.sh $(VERSION) $(BUILD)/deb
