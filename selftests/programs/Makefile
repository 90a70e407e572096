# SPDX-License-Identifier: GPL-2.0
# usage, from the top of the checkout, after `make tool`: make -f selftests/programs/Makefile

TESTS ?= flow registers patching loading clauses views listing

.PHONY: run
run:
	@TOP="$(CURDIR)" BUILD="$(CURDIR)/build" PYTHONPATH="$(CURDIR)/selftests/guest" \
		python3 -B selftests/host/run.py selftests/programs $(TESTS)
