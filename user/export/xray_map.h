/* SPDX-License-Identifier: GPL-2.0 */
/* What XRay's function ids mean. LLVM finds names only in a program, so the map poses as one. */
#ifndef EXPORT_XRAY_MAP_H
#define EXPORT_XRAY_MAP_H

#include "export/sink.h"
#include "trace/catalog.h"

/* All zeroes is an empty one. */
struct xray_map {
	struct text names;
	VEC(u32) offsets; /* in the names, by id - 1; 0 if it has none */
	u32 nr_reserved;
};

/* Keeps the first ids for the functions that have them in their own program. */
void xray_map_reserve(struct xray_map *map, u32 count);
/* Returns a new id, for the function's name after @prefix. */
u32 xray_map_add(struct xray_map *map, const struct function *function, const char *prefix);
/* @out must be an empty file. */
int xray_map_write(struct xray_map *map, struct sink *out);
void xray_map_free(struct xray_map *map);

#endif
