/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tokens of predicates and actions. Specs are not made of tokens, so the
 * lexer reads no further than the current one, and the parser may move it on.
 */
#ifndef LANG_LEXER_H
#define LANG_LEXER_H

#include "base/text.h"
#include "lang/ctypes.h"
#include "lang/macros.h"
#include "lang/script_text.h"

#define SPACES " \t\r\n\f\v"

/* An operator of one character is that character. */
enum token_kind {
	TOKEN_END,
	TOKEN_NAME = 256,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_AGGREGATION,
	TOKEN_KERNEL_NAME, /* [MODULE]`NAME */
	TOKEN_TARGET, /* $target, which is not known until the command has been forked */
	TOKEN_UPDATE, /* such as +=, with the operator as its number */
	TOKEN_ARROW,
	TOKEN_SHIFT_LEFT,
	TOKEN_SHIFT_RIGHT,
	TOKEN_LESS_EQUAL,
	TOKEN_GREATER_EQUAL,
	TOKEN_EQUAL,
	TOKEN_NOT_EQUAL,
	TOKEN_AND,
	TOKEN_OR,
	TOKEN_XOR,
	TOKEN_INCREMENT,
	TOKEN_DECREMENT,
};

struct token {
	int kind;
	const char *start;
	const char *text; /* the same, unless a macro stands for it */
	size_t length; /* of the text */
	u64 number;
	struct ctype type; /* of the number */
};

struct lexer {
	const struct script_text *input;
	struct macros *macros;
	const char *cursor;
	const char *previous_end; /* of the token before this one */
	struct token token;
	struct text string; /* a string token, unescaped */
	bool failed; /* from then on, every token is TOKEN_END */
};

/* Only the first error is shown. */
PRINTF(3) void syntax_error(struct lexer *lexer, const char *at, const char *format, ...);

/* Skips white space and comments, but stops at a comment that never ends. */
const char *skip_blanks(const char *at);
/* Moves the cursor over white space and comments. */
void lexer_skip(struct lexer *lexer);
void lexer_next(struct lexer *lexer);
bool lexer_accept(struct lexer *lexer, int kind);
void lexer_expected(struct lexer *lexer, const char *what);
void lexer_expect(struct lexer *lexer, char kind);
/* Is the token a name, and one of these, which have spaces between? */
bool token_is(const struct token *token, const char *names);

/* Moves the cursor over @length bytes, and returns a copy with their macros expanded. */
char *lexer_take_text(struct lexer *lexer, size_t length);

/* In nanoseconds, or 0 if it is none. */
u64 time_unit(const char *suffix, size_t length);
/* Does this slash, outside all brackets, end the predicate rather than divide? */
bool ends_predicate(const char *slash);

#define DTRACE_USER "pid$target:"

/* The length of the spec that starts here. */
size_t spec_length(const char *at);
/* And of its "user:" or the like; or 0. */
size_t user_prefix(const char *text);

#endif
