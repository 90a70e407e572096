/* SPDX-License-Identifier: GPL-2.0 */
/* An enum's names from BTF. It is apart from types.h, so that a reader needs no libbpf. */
#ifndef TRACE_ENUMERATORS_H
#define TRACE_ENUMERATORS_H

#include <bpf/btf.h>

#include "trace/types.h"

static inline void type_add_enumerators(struct type *type, const struct btf *btf,
					const struct btf_type *from)
{
	type->is_signed = btf_kflag(from);
	for (int i = 0; i < btf_vlen(from); i++) {
		bool wide = btf_is_enum64(from);
		u64 value = wide ? btf_enum64_value(&btf_enum64(from)[i]) :
				   (u64)btf_enum(from)[i].val;
		u32 name = wide ? btf_enum64(from)[i].name_off : btf_enum(from)[i].name_off;

		type_add_member(type, btf__name_by_offset(btf, name) ?: "",
				(struct member){ .value = value });
	}
}

#endif
