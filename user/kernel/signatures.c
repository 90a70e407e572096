// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/ring.h>

#include "kernel/signatures.h"

/* A 32-bit task passes these other parameters, or splits them over two registers. */
static const char *const differ_on_ia32[] = {
	"mmap",	     "select",	      "clone",		"pread64",   "pwrite64",  "preadv",
	"pwritev",   "preadv2",	      "pwritev2",	"fadvise64", "readahead", "sync_file_range",
	"fallocate", "fanotify_mark", "lookup_dcookie", "chown",     "lchown",	  "fchown",
	"setuid",    "setgid",	      "setreuid",	"setregid",  "setresuid", "setresgid",
	"setfsuid",  "setfsgid",
};

struct known {
	const struct type *prototype;
	char symbol[];
};

void signatures_begin(struct signatures *signatures, struct btf *base, struct types *types)
{
	signatures->converter =
		(struct btf_converter){ base ? btf__new_empty_split(base) : btf__new_empty(),
					types };
	for (u32 id = 1; base && id < btf__type_cnt(base); id++) {
		const struct btf_type *type = btf__type_by_id(base, id);
		const char *name = btf__name_by_offset(base, type->name_off) ?: "";

		if (*name && (btf_is_int(type) || btf_is_typedef(type) || btf_is_composite(type) ||
			      btf_is_any_enum(type)))
			map_add_name(&signatures->named_types, name, strlen(name),
				     (void *)(size_t)id);
	}
}

struct spelling {
	const char *name; /* of a typedef or a tag */
	size_t length;
	unsigned int stars, size;
	bool is_const, is_unsigned, is_void;
};

static bool is_word(const char *at, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(at, word, length);
}

static struct spelling read_spelling(const char *at, const char *end)
{
	struct spelling spelling = { .size = sizeof(int) };

	for (size_t length; at < end; at += length ?: 1) {
		length = strcspn(at, " *");
		spelling.stars += *at == '*';
		if (!length || memchr(at, '(', length) || is_word(at, length, "int"))
			continue;
		if (is_word(at, length, "const"))
			spelling.is_const |= !spelling.stars;
		else if (is_word(at, length, "unsigned"))
			spelling.is_unsigned = true;
		else if (is_word(at, length, "void"))
			spelling.is_void = true;
		else if (is_word(at, length, "long") || is_word(at, length, "char"))
			spelling.size = *at == 'l' ? sizeof(long) : sizeof(char);
		else if (!is_word(at, length, "__user"))
			spelling.name = at, spelling.length = length;
	}
	return spelling;
}

/* To add a name, libbpf would move all those of the kernel's BTF, which others point to. */
static int integer(struct signatures *signatures, unsigned int size, bool is_signed)
{
	const char *name = size == sizeof(char) ? (is_signed ? "char" : "unsigned char") :
			   size == sizeof(int)	? (is_signed ? "int" : "unsigned int") :
						  (is_signed ? "long int" : "long unsigned int");
	struct btf *btf = signatures->converter.btf;

	if (btf__base_btf(btf))
		return (int)(size_t)map_get_name(&signatures->named_types, name, strlen(name));
	return btf__add_int(btf, name, size, is_signed ? BTF_INT_SIGNED : 0);
}

/* A 32-bit task has other longs, and so other structs. Only its strings are the same. */
static int add_type(struct signatures *signatures, struct spelling spelling, bool is_ia32)
{
	struct btf *btf = signatures->converter.btf;
	int id = 0;

	if (spelling.name)
		id = (int)(size_t)map_get_name(&signatures->named_types, spelling.name,
					       spelling.length);
	else if (!spelling.is_void)
		id = integer(signatures, spelling.size, !spelling.is_unsigned);
	if (!id && !spelling.stars)
		id = integer(signatures, sizeof(long), true);

	if (is_ia32 && spelling.stars &&
	    (spelling.stars > 1 || spelling.name || spelling.size == sizeof(long)))
		return btf__add_ptr(btf, 0);
	if (is_ia32 && !spelling.stars && btf__resolve_size(btf, id) == sizeof(long)) {
		const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

		return integer(signatures, sizeof(int),
			       btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED);
	}
	if (spelling.is_const && spelling.stars)
		id = btf__add_const(btf, id);
	while (spelling.stars--)
		id = btf__add_ptr(btf, id);
	return id;
}

static bool find_text(const struct device *device, const char *symbol,
		      struct fbtrace_signature *signature)
{
	const char *name = name_in_group(symbol);

	for (size_t i = 0; name != symbol && i < ARRAY_SIZE(differ_on_ia32); i++) {
		if (!strcmp(name, differ_on_ia32[i]))
			return false;
	}
	snprintf(signature->text, sizeof(signature->text), "%s", name);
	return device_signature(device, signature);
}

/* One that the kernel does not describe gets six longs, so that its result at least has a type. */
static const struct type *make_prototype(struct signatures *signatures, const struct device *device,
					 const char *symbol)
{
	struct btf *btf = signatures->converter.btf;
	const char *names[FBTRACE_MAX_ARGS] = {};
	struct fbtrace_signature signature;
	bool is_known = find_text(device, symbol, &signature);
	int types[FBTRACE_MAX_ARGS], result = integer(signatures, sizeof(long), true), id,
				     count = 0;
	const struct type *prototype;

	for (const char *at = signature.text; count < FBTRACE_MAX_ARGS && (!is_known || *at);
	     count++) {
		const char *space = is_known ? strrchr(at, ' ') : NULL;

		names[count] = space ? space + 1 : NULL;
		types[count] = space ? add_type(signatures, read_spelling(at, space),
						name_in_group(symbol) != symbol) :
				       integer(signatures, sizeof(long), false);
		at += is_known ? strlen(at) + 1 : 0;
	}
	id = btf__add_func_proto(btf, result);
	for (int i = 0; i < count; i++)
		btf__add_func_param(btf, NULL, types[i]);
	prototype = id > 0 ? btf_convert_prototype(&signatures->converter, id) : NULL;
	for (size_t i = 0; prototype && i < prototype->members.count && names[i]; i++) {
		free(prototype->members.items[i].name);
		prototype->members.items[i].name = xstrdup(names[i]);
	}
	return prototype;
}

const struct type *signature_of(struct signatures *signatures, const struct device *device,
				const char *symbol)
{
	size_t length = strlen(symbol);
	struct known *known = map_get_name(&signatures->known, symbol, length);

	if (!known) {
		known = xzalloc(sizeof(*known) + length + 1);
		known->prototype = signatures->converter.btf ?
					   make_prototype(signatures, device, symbol) :
					   NULL;
		map_set_name(&signatures->known, memcpy(known->symbol, symbol, length + 1), length,
			     known);
	}
	return known->prototype;
}
