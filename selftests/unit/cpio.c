// SPDX-License-Identifier: GPL-2.0
/* The archive, read back as the kernel reads it. */
#include "rehearse/cpio.h"
#include "lib/harness.h"

#define HEADER_SIZE 110
#define PADDED(size) (((size) + 3) & ~(size_t)3)

enum field {
	MODE = 1,
	SIZE = 6,
	MAJOR = 9,
	MINOR,
	NAME_SIZE
};

static size_t field(const char *header, enum field index)
{
	char digits[9] = {};

	memcpy(digits, header + strlen("070701") + index * 8, 8);
	return strtoul(digits, NULL, 16);
}

static void check_listing(struct cpio *cpio, const char *expected)
{
	struct text archive = cpio_end(cpio), listing = {};
	size_t at = 0;

	while (at < archive.length) {
		const char *header = archive.data + at, *name = header + HEADER_SIZE;

		CHECK(!memcmp(header, "070701", 6));
		CHECK_EQUAL(field(header, NAME_SIZE), strlen(name) + 1);
		at = PADDED(at + HEADER_SIZE + field(header, NAME_SIZE));
		text_addf(&listing, "%s %zo %zu:%zu '%.*s'\n", name, field(header, MODE),
			  field(header, MAJOR), field(header, MINOR), (int)field(header, SIZE),
			  archive.data + at);
		at = PADDED(at + field(header, SIZE));
	}
	CHECK_EQUAL(at, archive.length);
	CHECK_TEXT(text_string(&listing), expected);
	text_free(&listing);
	text_free(&archive);
}

TEST(names_and_data_of_every_length_are_padded)
{
	struct cpio cpio = {};

	cpio_add(&cpio, "a", S_IFREG | 0644, NULL, 0);
	cpio_add(&cpio, "bb", S_IFREG | 0644, "123", 3);
	cpio_add(&cpio, "ccc", S_IFREG | 0755, "12", 2);
	cpio_add(&cpio, "dddd", S_IFLNK | 0777, "a", 1);
	check_listing(&cpio, "a 100644 0:0 ''\nbb 100644 0:0 '123'\nccc 100755 0:0 '12'\n"
			     "dddd 120777 0:0 'a'\nTRAILER!!! 0 0:0 ''\n");
}

TEST(directories_come_first_and_once)
{
	struct cpio cpio = {};

	cpio_add(&cpio, "/lib64/x/a", S_IFREG, "", 0);
	cpio_add(&cpio, "/lib/b", S_IFREG, "", 0);
	cpio_add_device(&cpio, "/lib64/c", 5, 1);
	check_listing(&cpio, "lib64 40755 0:0 ''\nlib64/x 40755 0:0 ''\nlib64/x/a 100000 0:0 ''\n"
			     "lib 40755 0:0 ''\nlib/b 100000 0:0 ''\nlib64/c 20600 5:1 ''\n"
			     "TRAILER!!! 0 0:0 ''\n");
}
