// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/elf_file.h"
#include "base/debug_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct wanted {
	const void *id;
	ssize_t id_size;
	GElf_Word crc;
};

static bool has_crc(int fd, GElf_Word wanted)
{
	u8 block[BUFSIZ];
	uLong crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		crc = crc32(crc, block, size);
	return crc == wanted;
}

static bool is_wanted(int fd, const struct wanted *wanted)
{
	const void *id;
	bool same;
	Elf *elf;

	if (wanted->id_size <= 0)
		return has_crc(fd, wanted->crc);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	same = dwelf_elf_gnu_build_id(elf, &id) == wanted->id_size &&
	       !memcmp(id, wanted->id, wanted->id_size);
	elf_end(elf);
	return same;
}

/* Frees @path. */
static int try_path(char *path, const struct wanted *wanted)
{
	struct stat status;
	int fd = stat(path, &status) || !S_ISREG(status.st_mode) ?
			 -1 :
			 open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	free(path);
	if (fd < 0 || is_wanted(fd, wanted))
		return fd;
	close(fd);
	return -1;
}

static int open_by_id(const struct wanted *wanted, const char *root)
{
	struct text id = {};
	int fd;

	if (wanted->id_size < 2)
		return -1;
	text_add_build_id(&id, wanted->id, wanted->id_size);
	fd = try_path(xasprintf("%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", root,
				text_string(&id), text_string(&id) + 2),
		      wanted);
	text_free(&id);
	return fd < 0 && *root ? open_by_id(wanted, "") : fd;
}

int debug_file_open(Elf *elf, const char *path, const char *root)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_DIRECTORY, "" } };
	struct wanted wanted = {};
	const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.crc);
	int directory = (int)(basename(path) - path), fd;

	wanted.id_size = dwelf_elf_gnu_build_id(elf, &wanted.id);
	fd = open_by_id(&wanted, root);
	for (size_t i = 0; fd < 0 && link && i < ARRAY_SIZE(places); i++) {
		if (i || strcmp(link, basename(path)) != 0)
			fd = try_path(xasprintf("%s%s%.*s%s%s", root, places[i][0], directory, path,
						places[i][1], link),
				      &wanted);
	}
	return fd;
}
