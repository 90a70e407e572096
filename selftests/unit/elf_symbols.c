// SPDX-License-Identifier: GPL-2.0
/* The functions of a program's file, with a copy of libc as the program. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/harness.h"
#include "process/elf_symbols.h"

static u64 function_offset;

static int copy_libc(void)
{
	int copy = memfd_create("libc", MFD_CLOEXEC), fd;
	Dl_info info;

	/* In libc, code lies as far into the file as into memory. */
	CHECK(dladdr(dlsym(RTLD_DEFAULT, "getppid"), &info));
	function_offset = (char *)info.dli_saddr - (char *)info.dli_fbase;
	fd = open(info.dli_fname, O_RDONLY | O_CLOEXEC);
	CHECK(sendfile(copy, fd, NULL, 1 << 30) > 0);
	close(fd);
	return copy;
}

TEST(they_outlive_their_file)
{
	int fd = copy_libc();
	struct elf_symbols *symbols = elf_symbols_read(fd);
	u64 distance;

	CHECK(!ftruncate(fd, 0) && !close(fd));
	CHECK_TEXT(elf_symbols_find(symbols, function_offset + 1, &distance), "getppid");
	CHECK_EQUAL(distance, 1);
	CHECK(elf_symbols_frame(symbols, function_offset));
	CHECK(!elf_symbols_find(symbols, 0, &distance));
	elf_symbols_free(symbols);
}

TEST(damaged_headers_do_no_harm)
{
	/* libelf leaks a string table that it finds damaged. */
	__lsan_disable();
	for (int round = 0; round < 300; round++) {
		int fd = copy_libc();
		off_t size = lseek(fd, 0, SEEK_END);
		struct elf_symbols *symbols;
		u64 distance;

		trying("round %d", round);
		for (int i = 0; i < 20; i++) {
			off_t at = round % 2 ? random_below(1024) : size - 1 - random_below(4096);

			CHECK(pwrite(fd, &(u8){ random_word() }, 1, at) == 1);
		}
		if (round % 5 == 0)
			CHECK(!ftruncate(fd, round ? random_below(size) : 0));
		symbols = elf_symbols_read(fd);
		close(fd);
		elf_symbols_find(symbols, function_offset, &distance);
		elf_symbols_frame(symbols, function_offset);
		elf_symbols_free(symbols);
	}
}
