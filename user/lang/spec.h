/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How users name probes:
 *
 *	[MODULE:]FUNCTION[#N][:entry|:return|:branch]
 *	[MODULE:]FUNCTION[#N]+OFFSET
 *	fbt:[MODULE]:[FUNCTION]:[entry|return]
 *	tracepoint:[SYSTEM:]NAME
 *	syscall:[ABI:]NAME[:entry|:return]
 *	user:[OBJECT:]FUNCTION[#N][:entry|:return|:branch]
 *	pid$target:[OBJECT]:[FUNCTION]:[entry|return]
 *	usdt:[OBJECT:]PROVIDER:NAME
 *	BEGIN  END  tick-RATE  profile-RATE
 */
#ifndef LANG_SPEC_H
#define LANG_SPEC_H

#include "trace/probe.h"

struct spec {
	char *text;
	char *module; /* a glob; NULL for any */
	char *function; /* a glob */
	unsigned int nth; /* 0 for all of that name */
	unsigned int points; /* inside a function, the entry's */
	bool is_bare; /* it names no point, though a clause may have narrowed it to one */
	bool is_user_branch; /* its provider is that of any user function */
	enum fbtrace_provider provider;
	s32 offset;
	char *group; /* a glob for the system, the ABI or the USDT provider; NULL for any */
	u64 timer; /* as a request has it */
};

struct specs {
	VEC(struct spec) list;
};

/* Adds the specs of "SPEC[, SPEC]...". */
int specs_parse(struct specs *specs, const char *text);
void specs_free(struct specs *specs);

/* ERROR is no probe of its own, but a part of every program. */
bool spec_names_error(const char *text);

bool is_glob(const char *pattern);
/* Could it match a function of a module that is yet to load? */
bool spec_is_glob(const struct spec *spec);
bool spec_matches_module(const struct spec *spec, const char *module);
/* For a spec of a process that names an object. */
bool spec_matches_object(const struct spec *spec, const char *path, bool is_executable);
/* A clone answers to its plain name too. */
bool spec_matches_function(const struct spec *spec, const char *symbol, unsigned int nth);

#endif
