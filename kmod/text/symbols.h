/* SPDX-License-Identifier: GPL-2.0 */
/* The names in an object's text. These need fbt_lock. */
#ifndef FBT_TEXT_SYMBOLS_H
#define FBT_TEXT_SYMBOLS_H

#include "text/object.h"

/* A result other than 0 ends the walk and is passed on. @length is 0 if it is not known. */
typedef int fbt_symbol_fn(void *data, const char *symbol, unsigned long addr, size_t length);

int fbt_symbols_walk(const struct fbt_object *object, fbt_symbol_fn *visit, void *data);
bool fbt_symbols_confirm(const struct fbt_object *object, const char *name, unsigned long addr);

#endif
