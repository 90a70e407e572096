/* SPDX-License-Identifier: GPL-2.0 */
/* The first pass: from text to trees. After an error it still returns some, which mean nothing. */
#ifndef LANG_PARSER_H
#define LANG_PARSER_H

#include "lang/syntax.h"
#include "trace/conversion.h"

struct parser {
	struct lexer lexer;
	struct script *script;
	struct body *body; /* outside a clause, one that nothing keeps */
	unsigned int nesting;
	unsigned int brackets; /* inside any, a slash always divides */
	unsigned int ignored_pragmas;
	bool in_predicate;
	bool in_aggregation;
	bool in_roots;
};

struct node *new_node(struct parser *parser, enum node_kind kind, const char *at);
void attach(struct parser *parser, struct node *node, int index, struct node *operand);
void append(struct parser *parser, struct node *node, struct node *item);
/* Makes a node of the current token, and moves past it. */
struct node *take_operator(struct parser *parser, enum node_kind kind, struct node *first);
void take_name(struct parser *parser, struct node *node);
u64 take_number(struct parser *parser, const char *what, u64 min, u64 max);
/* Every recursion of the parser goes through here. */
struct node *nest(struct parser *parser, struct node *(*parse)(struct parser *));
/* Takes @text, and returns the number. */
u32 new_output(struct parser *parser, enum output_kind kind, char *text);
struct action *add_action(struct parser *parser, enum action_kind kind, const char *at);

/* parse_expression.c. The second stops at a comma, and the third at an assignment too. */
struct node *parse_expression(struct parser *parser);
struct node *parse_operand(struct parser *parser);
struct node *parse_choice(struct parser *parser);
/* From the function's name on. */
struct node *parse_call(struct parser *parser);

/* parse_type.c */
bool starts_type(const struct parser *parser, const char *at);
bool starts_cast(const struct parser *parser, const char *at);
bool starts_declaration(const struct parser *parser, const char *at);
struct node *parse_type(struct parser *parser);
/* Leaves its semicolon as the current token. */
void parse_declaration(struct parser *parser);

/* parse_action.c. Leaves the closing brace as the current token. */
void parse_actions(struct parser *parser);

/* parse_aggregation.c */
void parse_aggregation(struct parser *parser);
/* These start within the parentheses. The second takes clear, trunc, normalize or denormalize. */
void parse_printa(struct parser *parser, struct action *action);
void parse_order(struct parser *parser, struct action *action, const struct token *name);

/* parse_format.c. Moves *@format past its next conversion; the letter is 0 if there is none. */
struct conversion next_conversion(struct parser *parser, const char **format, const char *at);
void parse_printf(struct parser *parser, struct action *action);

/* parse_directive.c */
void parse_directive(struct parser *parser);
void parse_setopt(struct parser *parser, struct action *action);

#endif
