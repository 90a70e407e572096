// SPDX-License-Identifier: GPL-2.0
/* Types and declarations. There is no BTF yet, so a kernel's typedef is known by what follows it. */
#include <stdint.h>

#include "lang/parser.h"
#include "lang/words.h"

#define QUALIFIERS "const volatile restrict"
#define BASIC_WORDS "signed unsigned char short int long float double void string"
#define TAG_WORDS "struct union enum"
#define TYPE_WORDS QUALIFIERS " " BASIC_WORDS " " TAG_WORDS
#define STORAGE_WORDS "self this typedef inline extern"
#define REFUSED_WORDS "static auto register translator provider"

bool starts_type(const struct parser *parser, const char *at)
{
	size_t length = name_length(at);
	struct ctype type;

	if (map_get_name(&parser->script->own_names, at, length))
		return false;
	return is_among(at, length, TYPE_WORDS) || ctype_from_name(at, length, &type) ||
	       map_get_name(&parser->script->type_names, at, length);
}

static bool ends_like_type(const char *name, size_t length)
{
	return length > 2 && !memcmp(name + length - 2, "_t", 2);
}

bool starts_cast(const struct parser *parser, const char *at)
{
	const char *name = skip_blanks(at);
	size_t length = name_length(name);
	bool has_star = false;

	if (!length || isdigit((u8)*name) || map_get_name(&parser->script->own_names, name, length))
		return false;
	if (is_among(name, length, TYPE_WORDS) || name[length] == '#' ||
	    map_get_name(&parser->script->type_names, name, length))
		return true;
	for (at = skip_blanks(name + length); *at == '*'; at = skip_blanks(at + 1))
		has_star = true;
	if (*at != ')')
		return *at == '[' && starts_type(parser, name);
	if (has_star || starts_type(parser, name) || ends_like_type(name, length))
		return true;
	at = skip_blanks(at + 1);
	return name_length(at) || (*at && strchr("(~'`$", *at)) || (*at == '!' && at[1] != '=');
}

bool starts_declaration(const struct parser *parser, const char *at)
{
	size_t length = name_length(at);
	const char *next = skip_blanks(at + length);

	/* A glob such as int* names functions. */
	if (at[length] && !strchr(SPACES "{;", at[length]) &&
	    !(at[length] == '*' && isspace((u8)at[length + 1]) &&
	      name_length(skip_blanks(next + 1))))
		return false;
	if (is_among(at, length, STORAGE_WORDS " " REFUSED_WORDS " " TAG_WORDS))
		return true;
	if (*next != '*' && *next != '(' && *next != ';' && !name_length(next))
		return false;
	return starts_type(parser, at) || (ends_like_type(at, length) && *next != ';');
}

static void skip_qualifiers(struct lexer *lexer)
{
	while (token_is(&lexer->token, QUALIFIERS))
		lexer_next(lexer);
}

static struct node *parse_basic_type(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_BASIC_TYPE, parser->lexer.token.start);
	static const struct {
		const char *words;
		struct ctype type;
	} bases[] = {
		{ "int", { CTYPE_INTEGER, .size = 4 } },
		{ "char", { CTYPE_INTEGER, .size = 1 } },
		{ "float", { CTYPE_OPAQUE, .size = 4 } },
		{ "double", { CTYPE_OPAQUE, .size = 8 } },
		{ "void", { CTYPE_VOID } },
		{ "string", { CTYPE_STRING } },
	};
	unsigned int signs = 0, shorts = 0, longs = 0, nr_bases = 0;
	struct lexer *lexer = &parser->lexer;
	struct ctype *type = &node->type;
	bool is_unsigned = false, is_int;

	*type = bases[0].type;
	for (; token_is(&lexer->token, BASIC_WORDS " " QUALIFIERS); lexer_next(lexer)) {
		is_unsigned |= token_is(&lexer->token, "unsigned");
		signs += token_is(&lexer->token, "signed unsigned");
		shorts += token_is(&lexer->token, "short");
		longs += token_is(&lexer->token, "long");
		for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
			if (token_is(&lexer->token, bases[i].words) && !nr_bases++)
				*type = bases[i].type;
		}
	}
	is_int = type->base == CTYPE_INTEGER && type->size == sizeof(int);
	if (nr_bases > 1 || signs > (type->base == CTYPE_INTEGER) || shorts > (is_int && !longs) ||
	    longs > (is_int ? 2 : type->size == sizeof(double)))
		syntax_error(lexer, node->at, "these words make no type together");
	type->size = shorts ? sizeof(short) : longs ? 2 * type->size : type->size;
	type->is_signed = type->base == CTYPE_INTEGER && !is_unsigned;
	return node;
}

static struct node *parse_specifier(struct parser *parser);
static struct node *parse_declarator(struct parser *parser, struct node *type, struct node *named);

static void parse_members(struct parser *parser, struct node *definition)
{
	struct node *type = nest(parser, parse_specifier);
	struct lexer *lexer = &parser->lexer;

	do {
		struct node *member = new_node(parser, NODE_DECLARATION, lexer->token.start);

		attach(parser, member, 0, parse_declarator(parser, type, member));
		if (lexer_accept(lexer, ':'))
			attach(parser, member, 1, nest(parser, parse_choice));
		else if (!member->text && (type->kind != NODE_DEFINITION || type->text))
			lexer_expected(lexer, "a member's name");
		append(parser, definition, member);
	} while (lexer_accept(lexer, ','));
	lexer_expect(lexer, ';');
}

static void parse_enumerator(struct parser *parser, struct node *definition)
{
	struct node *node = new_node(parser, NODE_DECLARATION, NULL);
	struct lexer *lexer = &parser->lexer;

	node->op = STORAGE_ENUMERATOR;
	take_name(parser, node);
	map_add_name(&parser->script->own_names, node->text, strlen(node->text), node);
	if (lexer_accept(lexer, '='))
		attach(parser, node, 1, nest(parser, parse_choice));
	append(parser, definition, node);
	if (lexer->token.kind != '}')
		lexer_expect(lexer, ',');
}

static struct node *parse_named_type(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const struct token *token = &lexer->token;
	struct node *node = new_node(parser, NODE_NAMED_TYPE, token->start);

	node->op = token_is(token, "struct") ? BTF_KIND_STRUCT :
		   token_is(token, "union")  ? BTF_KIND_UNION :
		   token_is(token, "enum")   ? BTF_KIND_ENUM :
					       BTF_KIND_TYPEDEF;
	if (node->op != BTF_KIND_TYPEDEF)
		lexer_next(lexer);
	if (node->op == BTF_KIND_TYPEDEF || token->kind != '{')
		take_name(parser, node);
	if (lexer_accept(lexer, '#'))
		node->number = take_number(parser, "a type's number", 1, UINT16_MAX);
	if (node->op == BTF_KIND_TYPEDEF || token->kind != '{')
		return node;
	if (parser->body->at)
		syntax_error(lexer, token->start, "define the type outside the clause");
	node->kind = NODE_DEFINITION;
	lexer_next(lexer);
	do
		(node->op == BTF_KIND_ENUM ? parse_enumerator : parse_members)(parser, node);
	while (token->kind != TOKEN_END && !lexer_accept(lexer, '}'));
	return node;
}

static struct node *parse_specifier(struct parser *parser)
{
	struct node *type;

	skip_qualifiers(&parser->lexer);
	type = token_is(&parser->lexer.token, BASIC_WORDS) ? parse_basic_type(parser) :
							     parse_named_type(parser);
	skip_qualifiers(&parser->lexer);
	return type;
}

/* A key or a parameter, whose name only an inline has a use for. */
static struct node *parse_parameter(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_DECLARATION, parser->lexer.token.start);

	attach(parser, node, 0, parse_declarator(parser, parse_specifier(parser), node));
	return node;
}

static bool starts_key_type(const struct parser *parser)
{
	const struct token *token = &parser->lexer.token;

	return token->kind == TOKEN_NAME &&
	       (starts_type(parser, token->text) || ends_like_type(token->text, token->length));
}

/* They apply from the right: a[2][3] is two arrays of three. */
static struct node *parse_suffixes(struct parser *parser, struct node *type)
{
	struct lexer *lexer = &parser->lexer;
	char closer = lexer->token.kind == '[' ? ']' : ')';
	struct node *node;

	if (lexer->token.kind != '[' && lexer->token.kind != '(')
		return type;
	node = take_operator(parser, closer == ']' ? NODE_ARRAY : NODE_FUNCTION, NULL);
	if (lexer->token.kind != closer && closer == ']' && !starts_key_type(parser)) {
		append(parser, node, nest(parser, parse_choice));
	} else if (lexer->token.kind != closer) {
		do
			append(parser, node, nest(parser, parse_parameter));
		while (lexer_accept(lexer, ',') && lexer->token.kind != '.');
		while (closer == ')' && lexer_accept(lexer, '.'))
			;
	}
	lexer_expect(lexer, closer);
	if (++parser->nesting > MAX_NESTING)
		syntax_error(lexer, node->at, "a type has at most %d dimensions", MAX_NESTING);
	attach(parser, node, 0, parse_suffixes(parser, type));
	parser->nesting--;
	return node;
}

/* Gives any name to @named, or with NULL expects none. */
static struct node *parse_declarator(struct parser *parser, struct node *type, struct node *named)
{
	struct lexer *lexer = &parser->lexer;
	struct node *inner, *whole;

	while (lexer->token.kind == '*') {
		type = take_operator(parser, NODE_POINTER, type);
		skip_qualifiers(lexer);
	}
	if (lexer->token.kind != '(' || *skip_blanks(lexer->cursor) != '*') {
		if (named &&
		    token_is(&lexer->token, TYPE_WORDS " " STORAGE_WORDS " " REFUSED_WORDS))
			syntax_error(lexer, lexer->token.start, "this word cannot stand here");
		if (named && lexer->token.kind == TOKEN_NAME)
			take_name(parser, named);
		return parse_suffixes(parser, type);
	}
	inner = take_operator(parser, NODE_PARENTHESES, NULL);
	if (++parser->nesting > MAX_NESTING)
		syntax_error(lexer, inner->at, "types nest at most %d deep", MAX_NESTING);
	whole = parse_declarator(parser, inner, named);
	parser->nesting--;
	lexer_expect(lexer, ')');
	attach(parser, inner, 0, parse_suffixes(parser, type));
	return whole;
}

struct node *parse_type(struct parser *parser)
{
	return parse_declarator(parser, nest(parser, parse_specifier), NULL);
}

static enum storage parse_storage(struct lexer *lexer)
{
	static const char *const words[] = {
		[STORAGE_TASK] = "self",     [STORAGE_LOCAL] = "this",
		[STORAGE_EXTERN] = "extern", [STORAGE_TYPEDEF] = "typedef",
		[STORAGE_INLINE] = "inline",
	};
	const struct token *token = &lexer->token;
	enum storage storage = STORAGE_GLOBAL;

	for (size_t i = 0; !storage && i < ARRAY_SIZE(words); i++)
		storage = words[i] && token_is(token, words[i]) ? i : STORAGE_GLOBAL;
	if (storage)
		lexer_next(lexer);
	if (token_is(token, "translator"))
		syntax_error(lexer, token->start,
			     "translators are not supported; use the kernel's own types");
	else if (token_is(token, REFUSED_WORDS " " STORAGE_WORDS))
		syntax_error(lexer, token->start, "'%.*s' has no place in this declaration",
			     (int)token->length, token->text);
	return storage;
}

static void parse_declared(struct parser *parser, enum storage storage, struct node *type)
{
	struct lexer *lexer = &parser->lexer;
	struct node *node = new_node(parser, NODE_DECLARATION, lexer->token.start);
	struct script *script = parser->script;

	node->op = storage;
	attach(parser, node, 0, parse_declarator(parser, type, node));
	*vec_add(&script->declarations) = node;
	if (script->declarations.count > MAX_DECLARATIONS)
		syntax_error(lexer, node->at, "a script has at most %d declarations",
			     MAX_DECLARATIONS);
	if (!node->text) {
		if (storage || node->operands[0] != type || type->kind == NODE_BASIC_TYPE ||
		    type->op == BTF_KIND_TYPEDEF)
			lexer_expected(lexer, "a name to declare");
		return;
	}
	if (storage == STORAGE_INLINE) {
		lexer_expect(lexer, '=');
		attach(parser, node, 1, parse_operand(parser));
	} else if (lexer->token.kind == '=') {
		syntax_error(lexer, lexer->token.start,
			     "a variable starts as zero; assign to it in a BEGIN clause");
	}
	if (storage == STORAGE_GLOBAL || storage >= STORAGE_TYPEDEF)
		map_add_name(storage == STORAGE_TYPEDEF ? &script->type_names : &script->own_names,
			     node->text, strlen(node->text), node);
}

void parse_declaration(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	enum storage storage = parse_storage(lexer);
	char next = *skip_blanks(lexer->cursor);
	struct node *type;

	/* As in "self x;", which is an int. */
	if (storage && !starts_key_type(parser) && next && strchr(";,[", next)) {
		type = new_node(parser, NODE_BASIC_TYPE, lexer->token.start);
		type->type = INT_TYPE;
	} else {
		type = parse_specifier(parser);
	}
	do
		parse_declared(parser, storage, type);
	while (lexer_accept(lexer, ','));
	if (lexer->token.kind != ';')
		lexer_expected(lexer, "';'");
}
