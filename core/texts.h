/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What D's subroutines do to strings, once those have been read. They work in place. */
#ifndef FBT_CORE_TEXTS_H
#define FBT_CORE_TEXTS_H

#include "core/base.h"

struct fbt_text {
	char *bytes;
	int length;
};

/* Where @part first starts from @start on, or last starts up to it; or -1. */
s64 fbt_text_index(struct fbt_text text, struct fbt_text part, s64 start);
s64 fbt_text_rindex(struct fbt_text text, struct fbt_text part, s64 start);
/* A negative @start counts from the end, and a negative @length leaves that many off it. */
struct fbt_text fbt_text_part(struct fbt_text text, s64 start, s64 length);
/* The first run of bytes that has none of @delimiters. It has no bytes if there is none. */
struct fbt_text fbt_text_token(struct fbt_text text, struct fbt_text delimiters);
void fbt_text_set_case(struct fbt_text text, bool is_upper);

/* These need room for one byte, even if the path is empty. */
struct fbt_text fbt_text_basename(struct fbt_text path);
struct fbt_text fbt_text_dirname(struct fbt_text path);
struct fbt_text fbt_text_clean_path(struct fbt_text path);

/* Each adds at most this. A number is signed only in base 10, and has C's prefix in 8 and 16. */
#define FBT_MAX_SPELLING 64
void fbt_text_add_number(struct fbt_text *text, u64 number, unsigned int base);
void fbt_text_add_ipv4(struct fbt_text *text, const u8 *address);
void fbt_text_add_ipv6(struct fbt_text *text, const u8 *address);

#endif
