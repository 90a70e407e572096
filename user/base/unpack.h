/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BASE_UNPACK_H
#define BASE_UNPACK_H

/* Opens a file to read, or a copy in memory if it is packed with zstd, which elfutils may not know. */
int open_unpacked(const char *path);

#endif
