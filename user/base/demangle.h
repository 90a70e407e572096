/* SPDX-License-Identifier: GPL-2.0 */
/* The names of C++ and Rust functions. */
#ifndef BASE_DEMANGLE_H
#define BASE_DEMANGLE_H

#include "base/text.h"

/* Adds "ns::f", with no parameters and with any clone's suffix; or else the symbol as it is. */
void text_add_demangled(struct text *text, const char *symbol);

#endif
