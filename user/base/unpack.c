// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/base.h"
#include "base/unpack.h"

#define BLOCK_SIZE (64U << 10)
#define MAX_UNPACKED (8ULL << 30)

static bool unpack(int from, int to, ZSTD_DCtx *zstd)
{
	u8 packed[BLOCK_SIZE], plain[BLOCK_SIZE];
	size_t left = 1;
	ssize_t size;

	for (u64 total = 0; (size = read(from, packed, sizeof(packed))) > 0;) {
		ZSTD_inBuffer in = { packed, size, 0 };

		while (in.pos < in.size) {
			ZSTD_outBuffer out = { plain, sizeof(plain), 0 };

			left = ZSTD_decompressStream(zstd, &out, &in);
			total += out.pos;
			if (ZSTD_isError(left) || total > MAX_UNPACKED ||
			    write(to, plain, out.pos) != (ssize_t)out.pos)
				return false;
		}
	}
	return !size && !left;
}

int open_unpacked(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), copy;
	ZSTD_DCtx *zstd;
	u32 magic = 0;

	if (fd < 0 || pread(fd, &magic, sizeof(magic), 0) < 0 || magic != ZSTD_MAGICNUMBER)
		return fd;
	zstd = ZSTD_createDCtx();
	copy = zstd ? memfd_create("unpacked", MFD_CLOEXEC) : -1;
	if (copy >= 0 && !unpack(fd, copy, zstd)) {
		close(copy);
		copy = -1;
	}
	ZSTD_freeDCtx(zstd);
	close(fd);
	return copy;
}
