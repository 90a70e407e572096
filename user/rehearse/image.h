/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel images: where distributions keep them, and what their headers say. */
#ifndef REHEARSE_IMAGE_H
#define REHEARSE_IMAGE_H

#include "base/text.h"

enum image_state {
	IMAGE_MISSING,
	IMAGE_UNREADABLE,
	IMAGE_FOREIGN, /* it is no bzImage */
	IMAGE_CUT,
	IMAGE_WHOLE,
};

struct image {
	char *path; /* NULL if the search found nothing */
	enum image_state state;
	int error; /* why it is missing or unreadable */
	char version[256], release[128]; /* empty unless it is cut or whole */
};

struct image image_open(const char *path);
/* The best image of @release. @root goes before each path. */
struct image image_find(const char *root, const char *release);
/* Adds the options that its kernel was built with, if they can be found. */
void image_config(const struct image *image, struct text *config);

#endif
