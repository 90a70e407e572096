// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/units.h"
#include "lang/lexer.h"
#include "lang/spec.h"
#include "lang/words.h"

#define MAX_FIELDS 4
#define MAX_MODULE_NAME 55

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool spec_is_glob(const struct spec *spec)
{
	return spec->provider == FBTRACE_PROVIDER_FUNCTION &&
	       is_glob(spec->module ?: spec->function);
}

static bool parse_point(const char *word, struct spec *spec)
{
	for (int point = 0; point < FBTRACE_POINTS; point++) {
		if (!strcmp(word, point_name(point))) {
			spec->points = FBTRACE_POINT_BIT(point);
			return true;
		}
	}
	if (strcmp(word, "branch") != 0)
		return false;
	spec->points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT);
	spec->is_user_branch = spec->provider == FBTRACE_PROVIDER_USER;
	if (!spec->is_user_branch)
		spec->provider = FBTRACE_PROVIDER_BRANCH;
	return true;
}

/* A cold part may lie before its function, and output shows that as "f-0x12". */
static int take_offset(struct spec *spec, char *name)
{
	char *sign = strchr(name, '+') ?: strstr(name, "-0x"), *rest;
	long long offset;

	if (!sign)
		return 0;
	if (spec->points != FBTRACE_BOTH_POINTS)
		return fail("'%s': give an offset or a point, not both", spec->text);
	errno = 0;
	offset = strtoll(sign, &rest, 0);
	if (!isdigit((u8)sign[1]) || *rest || errno || offset != (s32)offset)
		return fail("'%s': an offset is written as in C, such as +26 or +0x1a", spec->text);
	*sign = '\0';
	spec->points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT);
	spec->provider = FBTRACE_PROVIDER_INSTRUCTION;
	spec->offset = (s32)offset;
	return 0;
}

static int check_name(const struct spec *spec, const char *name, const char *what, size_t limit)
{
	if (!*name)
		return fail("'%s': the %s's name is missing", spec->text, what);
	if (strlen(name) > limit)
		return fail("'%.60s': a %s's name has at most %zu characters", spec->text, what,
			    limit);
	for (const char *c = name; *c; c++) {
		if (!isalnum((u8)*c) && !strchr("_.$*?[]!-", *c))
			return fail("'%s': a %s's name cannot hold '%c'", spec->text, what, *c);
	}
	return 0;
}

static int set_module(struct spec *spec, const char *name)
{
	if (check_name(spec, name, "module", MAX_MODULE_NAME))
		return -1;
	spec->module = xstrdup(name);
	/* As modprobe does; in a bracket expression the dash means something else. */
	for (char *c = spec->module; *c && *c != '['; c++) {
		if (*c == '-')
			*c = '_';
	}
	return 0;
}

static int set_function(struct spec *spec, char *name)
{
	char *number;
	u64 nth = 0;

	if (take_offset(spec, name))
		return -1;
	number = strchr(name, '#');
	if (number) {
		*number++ = '\0';
		if (!parse_number(number, 1, 65535, &nth))
			return fail("'%s': '#' takes a number from 1, as in s_next#2", spec->text);
	}
	if (check_name(spec, name, "function", FBTRACE_MAX_NAME - 1))
		return -1;
	spec->function = xstrdup(name);
	spec->nth = nth;
	return 0;
}

static int bad_point(const struct spec *spec, const char *word)
{
	return fail("'%s': '%s' is not a point; use entry, return or branch", spec->text, word);
}

static int parse_dtrace(struct spec *spec, char **fields)
{
	char any[] = "*";

	if (*fields[0] && strcmp(fields[0], "fbt") != 0)
		return fail(
			"'%s': there is no such provider; there are fbt, syscall, tracepoint, profile, dtrace, user, pid$target and usdt",
			spec->text);
	if (*fields[3] && strcmp(fields[3], "*") != 0 && !parse_point(fields[3], spec))
		return bad_point(spec, fields[3]);
	if (*fields[1] && set_module(spec, fields[1]))
		return -1;
	return set_function(spec, *fields[2] ? fields[2] : any);
}

static int set_grouped(struct spec *spec, enum fbtrace_provider provider, const char *group,
		       const char *name)
{
	spec->provider = provider;
	if ((*group && check_name(spec, group, "group", FBTRACE_MAX_NAME - 1)) ||
	    (*name && check_name(spec, name, "probe", FBTRACE_MAX_NAME - 1)))
		return -1;
	spec->group = *group ? xstrdup(group) : NULL;
	spec->function = xstrdup(*name ? name : "*");
	return 0;
}

/* These two get the fields after the provider's. */
static int parse_tracepoint(struct spec *spec, char **fields, size_t count)
{
	spec->points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT);
	if (count == MAX_FIELDS - 1 && *fields[1])
		return fail("'%s': write tracepoint:[SYSTEM:]NAME", spec->text);
	return set_grouped(spec, FBTRACE_PROVIDER_TRACEPOINT, count > 1 ? fields[0] : "",
			   fields[count - 1]);
}

static int parse_system_call(struct spec *spec, char **fields, size_t count)
{
	const char *last = fields[count - 1];

	if (count > 1 && is_one_of(last, "entry return"))
		count -= parse_point(last, spec);
	else if (count == MAX_FIELDS - 1 && *last && strcmp(last, "*") != 0)
		return fail("'%s': '%s' is not a point; use entry or return", spec->text, last);
	else if (count == MAX_FIELDS - 1)
		count--;
	if (count > 1 && *fields[0] && !is_one_of(fields[0], "* " KERNEL_NAME " " IA32_GROUP))
		return fail("'%s': write syscall:[" IA32_GROUP ":|" KERNEL_NAME
			    ":]NAME[:entry|:return]",
			    spec->text);
	return set_grouped(spec, FBTRACE_PROVIDER_SYSCALL, count > 1 ? fields[0] : "",
			   fields[count - 1]);
}

/* Returns the name in NAME, :::NAME or PROVIDER:::NAME, or else NULL. */
static const char *name_under(const char *text, const char *provider)
{
	if (starts_with(text, provider) && starts_with(text + strlen(provider), ":::"))
		text += strlen(provider);
	text += strspn(text, ":") < MAX_FIELDS ? strspn(text, ":") : 0;
	return strchr(text, ':') ? NULL : text;
}

bool spec_names_error(const char *text)
{
	return !strcmp(name_under(text, "dtrace") ?: "", "ERROR");
}

static int parse_period(struct spec *spec, const char *rate)
{
	char *unit;
	u64 number = strtoull(rate, &unit, 10), each = time_unit(unit, strlen(unit));

	if (!isdigit((u8)*rate) || !number || (!each && *unit && strcasecmp(unit, "hz") != 0))
		return fail("'%s': give a rate or a period, as in tick-100 or tick-10ms",
			    spec->text);
	if (each && number > FBTRACE_MAX_PERIOD / each)
		return fail("'%s': this period is too long", spec->text);
	spec->timer = each ? number * each : NSEC_PER_SEC / number;
	if (spec->timer < FBTRACE_MIN_PERIOD)
		return fail("'%s': a timer fires at most %llu times a second", spec->text,
			    NSEC_PER_SEC / FBTRACE_MIN_PERIOD);
	return 0;
}

/* Returns 1 if it is no timer. */
static int parse_timer(struct spec *spec)
{
	const char *name = name_under(spec->text, "dtrace");

	if (name && is_one_of(name, "BEGIN END")) {
		spec->timer = *name == 'B' ? FBTRACE_TIMER_BEGIN : FBTRACE_TIMER_END;
	} else {
		name = name_under(spec->text, "profile");
		if (!name || !(starts_with(name, "tick-") || starts_with(name, "profile-")))
			return 1;
		if (check_name(spec, name, "probe", FBTRACE_MAX_NAME - 1) ||
		    parse_period(spec, strchr(name, '-') + 1))
			return -1;
		spec->timer |= *name == 'p' ? FBTRACE_TIMER_PROFILE : 0;
	}
	spec->provider = FBTRACE_PROVIDER_TIMER;
	spec->points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT);
	spec->function = xstrdup(name);
	return 0;
}

/* Cuts the text at its next colon, unless that is half of the "::" in a name. */
static char *next_user_field(char **text, bool has_names)
{
	char *field = *text, *colon = strchr(field, ':');

	while (has_names && colon && colon[1] == ':')
		colon = strchr(colon + 2, ':');
	*text = colon ? colon + 1 : NULL;
	if (colon)
		*colon = '\0';
	return field;
}

static int set_user_names(struct spec *spec, const char *object, char *name)
{
	char *number = strrchr(name, '#');
	u64 nth = 0;

	if (number && parse_number(number + 1, 1, 65535, &nth))
		*number = '\0';
	if (!*name || strlen(name) >= FBTRACE_MAX_NAME)
		return fail("'%.60s': a function's name has from 1 to %d characters", spec->text,
			    FBTRACE_MAX_NAME - 1);
	spec->module = *object ? xstrdup(object) : NULL;
	spec->function = xstrdup(name);
	spec->nth = nth;
	return 0;
}

/* DTrace shows two underscores in a name as a dash. */
static int parse_usdt(struct spec *spec, char **fields, size_t count)
{
	struct text name = {};
	int result;

	if (count == 1 && !strcmp(fields[0], "*"))
		fields[count++] = fields[0];
	if (count < 2 || count > 3)
		return fail("'%s': write usdt:[OBJECT:]PROVIDER:NAME", spec->text);
	for (const char *c = fields[count - 1]; *c; c++)
		text_add_bytes(&name, *c == '-' ? "__" : c, *c == '-' ? 2 : 1);
	spec->points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT);
	spec->module = count == 3 && *fields[0] ? xstrdup(fields[0]) : NULL;
	result = set_grouped(spec, FBTRACE_PROVIDER_USDT, fields[count - 2], text_string(&name));
	text_free(&name);
	return result;
}

/* DTrace's spelling has every field, and an empty one means any. */
static int parse_dtrace_user(struct spec *spec, char *text)
{
	char *object = next_user_field(&text, false), *point = text ? strrchr(text, ':') : NULL;
	char any[] = "*";

	if (!point)
		return fail("'%s': write " DTRACE_USER "OBJECT:FUNCTION:POINT", spec->text);
	*point++ = '\0';
	if (*point && !is_one_of(point, "entry return"))
		return fail("'%s': '%s' is not a point; use entry or return", spec->text, point);
	parse_point(point, spec);
	return set_user_names(spec, *object || !is_glob(*text ? text : any) ? object : any,
			      *text ? text : any);
}

static int parse_user(struct spec *spec, char *text)
{
	bool is_usdt = starts_with(text, "usdt:"), is_dtrace = starts_with(text, DTRACE_USER);
	char *fields[MAX_FIELDS];
	size_t count = 0;

	spec->provider = FBTRACE_PROVIDER_USER;
	text += user_prefix(text);
	if (is_dtrace)
		return parse_dtrace_user(spec, text);
	do
		fields[count++] = next_user_field(&text, !is_usdt);
	while (text && count < MAX_FIELDS);
	if (is_usdt)
		return parse_usdt(spec, fields, count);
	if (count > 1)
		count -= parse_point(fields[count - 1], spec);
	if (count > 2)
		return fail("'%s': write user:[OBJECT:]FUNCTION[:entry|:return|:branch]",
			    spec->text);
	return set_user_names(spec, count == 2 ? fields[0] : "", fields[count - 1]);
}

static int parse_fields(struct spec *spec, char *text)
{
	char *fields[MAX_FIELDS];
	size_t count = 0;

	do
		fields[count++] = strsep(&text, ":");
	while (text && count < MAX_FIELDS);
	if (text)
		return fail("'%s' has too many colons; write [MODULE:]FUNCTION[:POINT]",
			    spec->text);
	if (count > 1 && is_one_of(fields[0], "tracepoint rawtp"))
		return parse_tracepoint(spec, fields + 1, count - 1);
	if (count > 1 && !strcmp(fields[0], "syscall"))
		return parse_system_call(spec, fields + 1, count - 1);
	if (count == MAX_FIELDS)
		return parse_dtrace(spec, fields);
	if (count == 3 && !strcmp(fields[0], "fbt") && !*fields[1]) {
		fields[3] = fields[1];
		return parse_dtrace(spec, fields);
	}

	if (count > 1 && parse_point(fields[count - 1], spec))
		count--;
	else if (count == 3)
		return bad_point(spec, fields[count - 1]);
	if (count == 2 && set_module(spec, fields[0]))
		return -1;
	return set_function(spec, fields[count - 1]);
}

static int parse_spec(struct specs *specs, const char *start, size_t length)
{
	struct spec *spec = vec_add(&specs->list);
	char *scratch;
	int result;

	while (length && isspace((u8)*start))
		start++, length--;
	while (length && isspace((u8)start[length - 1]))
		length--;
	*spec = (struct spec){ .text = xstrndup(start, length), .points = FBTRACE_BOTH_POINTS };

	scratch = xstrdup(spec->text);
	result = user_prefix(scratch) ? parse_user(spec, scratch) : parse_timer(spec);
	if (result > 0)
		result = parse_fields(spec, scratch);
	spec->is_bare = spec->points == FBTRACE_BOTH_POINTS;
	free(scratch);
	return result;
}

int specs_parse(struct specs *specs, const char *text)
{
	for (const char *all = text;;) {
		size_t length = strcspn(text, ","), blanks = strspn(text, " \t");
		const char *rest = text + blanks + spec_length(text + blanks);

		if (strcspn(rest, "/{") < strcspn(rest, ","))
			return fail(
				"'%s': a predicate or an action cannot stand here; give only the probe",
				all);
		if (parse_spec(specs, text, length))
			return -1;
		if (!text[length])
			return 0;
		text += length + 1;
	}
}

void specs_free(struct specs *specs)
{
	vec_for_each(spec, &specs->list) {
		free(spec->text);
		free(spec->module);
		free(spec->group);
		free(spec->function);
	}
	free(specs->list.items);
}

/* Most globs are a prefix and a star, and fnmatch is slow to see that. */
static bool matches(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name && *pattern != '[')
		pattern++, name++;
	if (*pattern != '*' && *pattern != '?' && *pattern != '[')
		return *pattern == *name;
	return !strcmp(pattern, "*") || !fnmatch(pattern, name, 0);
}

bool spec_matches_module(const struct spec *spec, const char *module)
{
	return !spec->module || matches(spec->module, module);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* A name may leave off its version, or any part of that: libc, libc.so, or libc.so.6. */
bool spec_matches_object(const struct spec *spec, const char *path, bool is_executable)
{
	char name[NAME_MAX + 1];

	if (strchr(spec->module, '/'))
		return matches(spec->module, path) || is_same_file(spec->module, path);
	if (!strcmp(spec->module, "a.out") && is_executable)
		return true;
	snprintf(name, sizeof(name), "%s", basename(path));
	for (size_t end = strlen(name); end; end--) {
		if (name[end] == '.' || (name[end] == '-' && isdigit((u8)basename(path)[end + 1])))
			name[end] = '\0';
		if (!name[end] && matches(spec->module, name))
			return true;
	}
	return false;
}

static bool matches_grouped(const struct spec *spec, const char *symbol)
{
	const char *name = name_in_group(symbol);
	char group[FBTRACE_MAX_NAME] = KERNEL_NAME;

	if (!matches(spec->function, name))
		return false;
	if (name != symbol)
		snprintf(group, sizeof(group), "%.*s", (int)(name - 1 - symbol), symbol);
	return !spec->group || matches(spec->group, group);
}

bool spec_matches_function(const struct spec *spec, const char *symbol, unsigned int nth)
{
	char plain[FBTRACE_MAX_NAME];
	size_t length;

	if (!provider_has_code(spec->provider))
		return matches_grouped(spec, symbol);
	if (spec->nth && spec->nth != (nth ?: 1))
		return false;
	if (matches(spec->function, symbol))
		return true;

	length = plain_length(symbol);
	if (spec->nth || !symbol[length] || length >= sizeof(plain))
		return false;
	memcpy(plain, symbol, length);
	plain[length] = '\0';
	return matches(spec->function, plain);
}
