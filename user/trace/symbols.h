/* SPDX-License-Identifier: GPL-2.0 */
/* The names of functions in the kernel and its modules. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "base/map.h"

struct symbol {
	struct object *object;
	u64 addr; /* if it is waiting, only a number that its aliases share */
	size_t order;
	u32 length; /* 0 if it is not known */
	bool waiting; /* known from the module's file, and not in memory now */
	u16 nth; /* among the object's symbols of this name, from 1; 0 if it is alone */
	struct symbol *namesake; /* the next with the same plain name, in any object */
	struct symbol *first_alias; /* stands for the function; often the symbol itself */
	struct symbol *next_alias;
	char name[];
};

struct object {
	char *name;
	u8 provider;
	bool loaded;
	bool file_read;
	bool is_replaced; /* by a later load of that module, so that only its addresses still matter */
	u64 load; /* of a module: the number that fbtrace.ko gave it */
	u64 text_end; /* of the kernel */
	u64 since, until; /* in ticks: when it came and went while recording; or 0 */
	VEC(struct symbol *) symbols;
	struct map by_addr;
};

/* Every start of the tool adds some 50,000, so they share blocks. */
struct symbols {
	u8 provider; /* whose names they are */
	VEC(struct object *) objects;
	struct map by_plain_name; /* the first of the namesakes */
	VEC(u8 *) blocks;
	size_t room; /* at the start of the last block */
	size_t count;
};

struct object *symbols_object(const struct symbols *symbols, const char *name);
/* It replaces any other of that name. */
struct object *symbols_add_object(struct symbols *symbols, const char *name, bool loaded);
struct symbol *symbols_add(struct symbols *symbols, struct object *object, const char *name,
			   u64 addr, bool waiting);
void symbols_free(struct symbols *symbols);

/* The first of the symbols whose plain name is that of @name. */
struct symbol *symbols_named(const struct symbols *symbols, const char *name);
struct symbol *symbols_find(const struct symbols *symbols, const struct object *object,
			    const char *name, unsigned int nth);

bool symbol_is_cold(const struct symbol *symbol);
int symbol_rank(const struct symbol *symbol);
const struct symbol *symbol_best_alias(const struct symbol *symbol);

#endif
