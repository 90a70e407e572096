/* SPDX-License-Identifier: GPL-2.0 */
/* Passing a script through the system's C preprocessor. */
#ifndef LANG_PREPROCESS_H
#define LANG_PREPROCESS_H

#include "base/text.h"

struct preprocessor {
	VEC(char *) options; /* such as -DNAME */
};

/* Replaces @text, which came from @path, with up to @limit bytes of the result. */
int preprocess(const struct preprocessor *preprocessor, const char *path, struct text *text,
	       size_t limit);

#endif
