// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/elf_file.h"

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

/* Gives a copy in memory if it is packed with zstd, which elfutils may not know. */
static int open_unpacked(const char *path)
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

struct adopted {
	Elf *elf;
	int debug_fd;
};

static int take_adopted(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			char **path, Elf **elf)
{
	*elf = ((struct adopted *)*data)->elf;
	return -1;
}

/* libdw's own callback would ask debuginfod. It asks this a second time, for dwz's shared file. */
static int take_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **found)
{
	struct adopted *adopted = *data;
	int fd = adopted ? adopted->debug_fd : -1;

	if (adopted)
		adopted->debug_fd = -1;
	return fd;
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = take_adopted,
	.find_debuginfo = take_debug_file,
	.section_address = dwfl_offline_section_address,
};

struct elf_file elf_file_open(const char *path)
{
	struct elf_file file = { dwfl_begin(&callbacks) };
	int fd = file.session ? open_unpacked(path) : -1;

	if (fd < 0)
		return file;
	file.module = dwfl_report_offline(file.session, path, path, fd);
	if (!file.module)
		close(fd);
	dwfl_report_end(file.session, NULL, NULL);
	return file;
}

struct elf_file elf_file_adopt(Elf *elf, int debug_fd)
{
	struct elf_file file = { dwfl_begin(&callbacks) };
	struct adopted adopted = { elf, debug_fd };
	void **data;

	file.module = file.session ? dwfl_report_module(file.session, "", 0, 0) : NULL;
	if (dwfl_module_info(file.module, &data, NULL, NULL, NULL, NULL, NULL, NULL)) {
		*data = &adopted;
		dwfl_module_getsymtab(file.module);
		/* With symbols of its own, it has not asked yet. */
		if (adopted.debug_fd >= 0)
			dwfl_module_getdwarf(file.module, &(Dwarf_Addr){ 0 });
		*data = NULL;
	}
	if (adopted.debug_fd >= 0)
		close(adopted.debug_fd);
	return file;
}

void text_add_build_id(struct text *text, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		text_addf(text, "%02x", bytes[i]);
}

bool elf_file_build_id(struct elf_file file, struct text *id)
{
	const unsigned char *bytes = NULL;
	GElf_Addr addr;
	int size = dwfl_module_build_id(file.module, &bytes, &addr);

	text_add_build_id(id, bytes, size > 0 ? size : 0);
	return size > 0;
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, &header))
		return "";
	return elf_strptr(elf, names, header.sh_name) ?: "";
}
