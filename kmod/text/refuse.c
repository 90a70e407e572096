// SPDX-License-Identifier: GPL-2.0
/*
 * Functions that no engine may touch. The jump engine is held to the same list
 * as the traps, because a jump goes into the text by way of an int3.
 */
#include <linux/string.h>

#include "compat/compat.h"
#include "text/insn.h"
#include "text/refuse.h"
#include "text/unsafe.h"

static bool in_section(unsigned long addr, const char *start, const char *end)
{
	return addr >= (unsigned long)start && addr < (unsigned long)end;
}

bool fbt_is_cold_part(const char *name)
{
	const char *suffix = strstr(name, ".cold");

	return suffix && (suffix[5] == '\0' || suffix[5] == '.');
}

enum fbtrace_refusal fbt_vet_function(struct fbt_object *object, unsigned long addr,
				      unsigned long *end, unsigned long *fentry)
{
	enum fbtrace_refusal refusal;
	unsigned long size, offset;
	char name[KSYM_NAME_LEN];
	char *module, *suffix;

	if (object->module == THIS_MODULE)
		return FBTRACE_REFUSE_SELF;
	if (!fbt_object_contains(object, addr) ||
	    !kernel_call(kallsyms_lookup)(addr, &size, &offset, &module, name) || offset)
		return FBTRACE_REFUSE_NOT_FUNCTION;
	if (str_has_prefix(name, "__pfx_") || str_has_prefix(name, "__cfi_"))
		return FBTRACE_REFUSE_PADDING;
	if (fbt_is_cold_part(name))
		return FBTRACE_REFUSE_COLD;
	if (in_section(addr, fbt_kernel.noinstr_text, fbt_kernel.noinstr_text_end) ||
	    in_section(addr, fbt_kernel.entry_text, fbt_kernel.entry_text_end))
		return FBTRACE_REFUSE_NOINSTR;

	suffix = strchr(name, '.');
	if (suffix)
		*suffix = '\0';
	refusal = fbt_unsafe_reason(object, addr, name);
	if (refusal)
		return refusal;

	if (fbt_object_index(object))
		return FBTRACE_REFUSE_NO_MEMORY;
	/* The blacklist names a function as the source does, and so misses its clones. */
	if (fbt_object_blacklists(object, addr) ||
	    (suffix && fbt_object_blacklists_name(object, name)))
		return FBTRACE_REFUSE_BLACKLISTED;

	*end = fbt_object_symbol_end(object, addr, size);
	*fentry = fbt_find_fentry(addr);
	return *fentry ? FBTRACE_OK : FBTRACE_REFUSE_NOTRACE;
}
