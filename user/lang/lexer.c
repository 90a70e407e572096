// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdint.h>

#include <fbtrace/program.h>

#include "lang/lexer.h"
#include "lang/words.h"

#define MAX_SHOWN 40

void syntax_error(struct lexer *lexer, const char *at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!lexer->failed)
		script_text_vfail(lexer->input, at, format, args);
	va_end(args);
	lexer->failed = true;
	lexer->token.kind = TOKEN_END;
}

const char *skip_blanks(const char *at)
{
	for (;;) {
		const char *end;

		if (isspace((u8)*at) || (at[0] == '\\' && (at[1] == '\n' || at[1] == '\r')))
			at++;
		else if ((at[0] == '/' && at[1] == '/') || is_line_marker(at))
			at = strchrnul(at, '\n');
		else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
			at = end + 2;
		else
			return at;
	}
}

void lexer_skip(struct lexer *lexer)
{
	lexer->cursor = skip_blanks(lexer->cursor);
	if (lexer->cursor[0] == '/' && lexer->cursor[1] == '*')
		syntax_error(
			lexer, lexer->cursor,
			"this comment never ends; to follow a pointer, put a space before the *");
}

u64 time_unit(const char *suffix, size_t length)
{
	static const struct {
		const char *names;
		u64 ns;
	} units[] = {
		{ "ns nsec", 1 },
		{ "us usec", 1000 },
		{ "ms msec", NSEC_PER_MSEC },
		{ "s sec", NSEC_PER_SEC },
		{ "m min", 60 * NSEC_PER_SEC },
		{ "h hour", 3600 * NSEC_PER_SEC },
		{ "d day", 86400 * NSEC_PER_SEC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (is_among(suffix, length, units[i].names))
			return units[i].ns;
	}
	return 0;
}

/* The first type that holds it. Without a U, a decimal number is unsigned only as a last resort. */
static struct ctype literal_type(u64 value, bool is_decimal, bool is_unsigned, bool is_long)
{
	if (!is_long && !is_unsigned && value <= INT32_MAX)
		return INT_TYPE;
	if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX)
		return INTEGER_TYPE(4, false);
	return INTEGER_TYPE(8, !is_unsigned && value <= INT64_MAX);
}

/* The token may be a macro, and @start its value. */
static const char *scan_number(struct lexer *lexer, const char *start)
{
	bool is_binary = start[0] == '0' && tolower((u8)start[1]) == 'b' && isdigit((u8)start[2]);
	const char *end = start + name_length(start), *last = end;
	struct token *token = &lexer->token;
	bool is_unsigned = true;
	char *suffix;
	u64 unit;

	errno = 0;
	token->number = is_binary ? strtoull(start + 2, &suffix, 2) : strtoull(start, &suffix, 0);
	unit = time_unit(suffix, end - suffix);
	if (*end == '.')
		syntax_error(lexer, token->start,
			     "floating point is not supported; for a time, use a smaller unit");
	if (errno || (unit && token->number > INT64_MAX / unit))
		syntax_error(lexer, token->start, "this number does not fit in 64 bits");
	if (unit) {
		token->number *= unit;
		token->type = LONG_TYPE;
		return end;
	}

	if (tolower((u8)*suffix) == 'u')
		suffix++;
	else if (tolower((u8)last[-1]) == 'u')
		last--;
	else
		is_unsigned = false;
	if (suffix < last && !is_among(suffix, last - suffix, "l L ll LL"))
		syntax_error(lexer, token->start,
			     "this is not a number; the suffixes are U, L, ns, us, ms, s, m and h");
	token->type = literal_type(token->number, *start != '0', is_unsigned, suffix < last);
	return end;
}

/* @at is just past the backslash. */
static const char *scan_escape(struct lexer *lexer, const char *at, char *c)
{
	static const char letters[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
	const char *letter = *at ? strchr(letters, *at) : NULL, *end = at;
	unsigned int value = 0;

	if (letter) {
		*c = meanings[letter - letters];
		return at + 1;
	}
	/* D keeps a backslash that starts no escape. */
	if (*at && *at != 'x' && *at != '\n' && !isdigit((u8)*at)) {
		*c = '\\';
		return at;
	}
	if (*at == 'x' && isxdigit((u8)at[1])) {
		for (end++; isxdigit((u8)*end) && value <= UINT8_MAX; end++)
			value = value * 16 +
				(isdigit((u8)*end) ? *end - '0' : (*end | ' ') - 'a' + 10);
	} else {
		for (; end < at + 3 && *end >= '0' && *end <= '7'; end++)
			value = value * 8 + (*end - '0');
	}
	if (end == at || value > UINT8_MAX)
		syntax_error(lexer, at - 1, "this escape stands for no character");
	*c = (char)value;
	return end;
}

static const char *scan_quoted(struct lexer *lexer, const char *start)
{
	const char *at = start + 1;

	lexer->string.length = 0;
	while (*at != *start) {
		char c = *at;

		if (!c || c == '\n') {
			syntax_error(lexer, start, "the closing %c is missing", *start);
			return at;
		}
		at = c == '\\' ? scan_escape(lexer, at + 1, &c) : at + 1;
		text_add_char(&lexer->string, c);
	}
	if (lexer->string.length > FBTRACE_MAX_STRING)
		syntax_error(lexer, start, "a string has at most %d bytes", FBTRACE_MAX_STRING);
	return at + 1;
}

static const char *scan_character(struct lexer *lexer, const char *start)
{
	const char *end = scan_quoted(lexer, start);

	if (lexer->string.length != 1)
		syntax_error(lexer, start, "single quotes hold one character; a string takes \"");
	else
		lexer->token.number = (s64)(signed char)lexer->string.data[0];
	lexer->token.type = INT_TYPE;
	return end;
}

static const char *scan_operator(struct lexer *lexer, const char *at)
{
	/* In the order of enum token_kind. */
	static const char pairs[][3] = { "->", "<<", ">>", "<=", ">=", "==",
					 "!=", "&&", "||", "^^", "++", "--" };
	struct token *token = &lexer->token;
	const char *end = at + 1;

	token->kind = (u8)*at;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (!strncmp(at, pairs[i], 2)) {
			token->kind = TOKEN_ARROW + (int)i;
			end++;
		}
	}
	if (*end == '=' && is_among(at, end - at, "+ - * / % & | ^ << >>")) {
		token->number = token->kind;
		token->kind = TOKEN_UPDATE;
		return end + 1;
	}
	if (!strchr("+-*/%&|^~!<>=?:.,;()[]{}#", *at))
		syntax_error(lexer, at, "this character has no meaning here");
	return end;
}

static const char *expand(struct lexer *lexer, const char *at, struct text *text)
{
	int length = (int)macro_length(at);

	if (!macro_expand(lexer->macros, at, text))
		syntax_error(lexer, at,
			     isdigit((u8)at[length - 1]) ?
				     "%.*s has no value; give it after the script's name" :
				     "there is no macro variable %.*s",
			     length < MAX_SHOWN ? length : MAX_SHOWN, at);
	return at + length;
}

char *lexer_take_text(struct lexer *lexer, size_t length)
{
	const char *end = lexer->cursor + length;
	struct text text = {};

	while (lexer->cursor < end) {
		const char *at = lexer->cursor++;

		/* A symbol may have a dollar sign of its own. */
		if (*at == '$' && isdigit((u8)at[macro_length(at) - 1]))
			lexer->cursor = expand(lexer, at, &text);
		else
			text_add_char(&text, *at);
	}
	text_string(&text);
	return text.data;
}

static void scan_signed(struct lexer *lexer, const char *value)
{
	struct token *token = &lexer->token;

	token->kind = TOKEN_NUMBER;
	if (*scan_number(lexer, value + !isdigit((u8)*value)))
		syntax_error(lexer, token->start, "'%.60s' is not a number; for a string, write $$",
			     value);
	if (*value == '-')
		token->number = ctype_wrap(token->type, -token->number);
}

/* A value is one token, so that no argument can rewrite the script. */
static const char *scan_macro(struct lexer *lexer, const char *at)
{
	struct token *token = &lexer->token;
	const char *end = at + macro_length(at), *value;

	token->kind = TOKEN_TARGET;
	if (is_among(at, end - at, "$target"))
		return end;
	lexer->string.length = 0;
	expand(lexer, at, &lexer->string);
	value = text_string(&lexer->string);
	if (at[1] == '$' || (*value == '"' && value[1] && value[strlen(value) - 1] == '"')) {
		token->kind = TOKEN_STRING;
		if (at[1] != '$') {
			lexer->string.length -= 2;
			memmove(lexer->string.data, value + 1, lexer->string.length);
		}
		if (lexer->string.length > FBTRACE_MAX_STRING)
			syntax_error(lexer, at, "a string has at most %d bytes",
				     FBTRACE_MAX_STRING);
	} else if (isdigit((u8)value[*value == '-' || *value == '+'])) {
		scan_signed(lexer, value);
	} else if (*value && !value[name_length(value)]) {
		token->kind = TOKEN_NAME;
		token->text = value;
	} else {
		syntax_error(lexer, at, "'%.60s' is no number or name; for a string, write $$",
			     value);
	}
	return end;
}

static const char *scan_name(struct lexer *lexer, const char *at)
{
	const char *end = at + name_length(at);

	lexer->token.kind = *end == '`' ? TOKEN_KERNEL_NAME : TOKEN_NAME;
	if (*end != '`')
		return end;
	if (!name_length(end + 1))
		syntax_error(lexer, end, "expected the name of a kernel variable after the `");
	return end + 1 + name_length(end + 1);
}

void lexer_next(struct lexer *lexer)
{
	struct token *token = &lexer->token;
	const char *at, *end;

	lexer->previous_end = lexer->cursor;
	if (!lexer->failed)
		lexer_skip(lexer);
	at = lexer->cursor;
	*token = (struct token){ .start = at, .text = at };
	if (lexer->failed || !*at)
		return;

	if (isdigit((u8)*at) || *at == '\'') {
		token->kind = TOKEN_NUMBER;
		end = *at == '\'' ? scan_character(lexer, at) : scan_number(lexer, at);
	} else if (*at == '"') {
		token->kind = TOKEN_STRING;
		end = scan_quoted(lexer, at);
	} else if (*at == '@') {
		token->kind = TOKEN_AGGREGATION;
		end = at + 1 + (isdigit((u8)at[1]) ? 0 : name_length(at + 1));
	} else if (*at == '$') {
		end = scan_macro(lexer, at);
	} else {
		end = *at == '`' || name_length(at) ? scan_name(lexer, at) :
						      scan_operator(lexer, at);
	}
	token->length = token->text == at ? (size_t)(end - at) : strlen(token->text);
	lexer->cursor = end;
	if (lexer->failed)
		token->kind = TOKEN_END;
}

bool lexer_accept(struct lexer *lexer, int kind)
{
	if (lexer->token.kind != kind)
		return false;
	lexer_next(lexer);
	return true;
}

void lexer_expected(struct lexer *lexer, const char *what)
{
	const struct token *token = &lexer->token;

	if (token->kind == TOKEN_END)
		syntax_error(lexer, lexer->previous_end, "expected %s, but the text ends", what);
	else
		syntax_error(lexer, token->start, "expected %s before '%.*s'", what,
			     token->length < MAX_SHOWN ? (int)token->length : MAX_SHOWN,
			     token->text);
}

void lexer_expect(struct lexer *lexer, char kind)
{
	if (!lexer_accept(lexer, kind))
		lexer_expected(lexer, (char[]){ '\'', kind, '\'', '\0' });
}

bool token_is(const struct token *token, const char *names)
{
	return token->kind == TOKEN_NAME && is_among(token->text, token->length, names);
}

size_t user_prefix(const char *text)
{
	if (starts_with(text, DTRACE_USER))
		return strlen(DTRACE_USER);
	return starts_with(text, "user:") || starts_with(text, "usdt:") ? strlen("user:") : 0;
}

/* A slash starts a predicate, unless it is in the path of an object. */
size_t spec_length(const char *at)
{
	size_t prefix = user_prefix(at), length = prefix;

	while (prefix && (isalnum((u8)at[length]) || (u8)at[length] > 0x7f ||
			  (at[length] && strchr("/._-+*@~", at[length]))))
		length++;
	length = at[length] == ':' ? length : prefix;
	return length + strcspn(at + length, SPACES ",/{};");
}

bool ends_predicate(const char *slash)
{
	const char *word = skip_blanks(slash + 1), *after;
	size_t length = spec_length(word);

	if (!*word || strchr("{};#", *word))
		return true;
	if (!isalpha((u8)*word) && !strchr("_*?[", *word))
		return false;
	/* Not strcspn(), which may read the rest of the text for each slash in it. */
	for (size_t i = 0; i < length; i++) {
		if (strchr("()<>=&|%^", word[i]) && !starts_with(word, "user:"))
			return false;
	}
	if (memchr(word, ':', length))
		return true;

	/* A lone name could be a divisor or a function, so see what comes after it. */
	after = skip_blanks(word + length);
	if (!*after || strchr("{,;#", *after))
		return true;
	if (*after == '/') {
		after = skip_blanks(after + 1);
		if (!*after || *after == '{')
			return false;
	} else if (!name_length(after)) {
		return false;
	}
	/* Both readings may be sound, as in /a/ b /c/, and only the layout tells. */
	return memchr(slash, '\n', word - slash) || (!isspace((u8)slash[-1]) && word > slash + 1);
}
