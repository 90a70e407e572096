// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fts.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "rehearse/cpio.h"
#include "rehearse/files.h"
#include "rehearse/initramfs.h"
#include "rehearse/protocol.h"

#define CONSOLE_MAJOR 5
#define CONSOLE_MINOR 1

struct packing {
	struct cpio cpio;
	char *complaint;
};

static void complain(struct packing *packing, const char *path, int error)
{
	if (error && !packing->complaint)
		packing->complaint = xasprintf("cannot read %s: %s", path, strerror(error));
}

static void add_file(struct packing *packing, const char *from, const char *to)
{
	struct text contents = {};

	complain(packing, from, read_whole(from, &contents));
	cpio_add(&packing->cpio, to, S_IFREG | 0755, contents.data, contents.length);
	text_free(&contents);
}

/*
 * What is mapped includes what was opened later, such as the library with which libkmod has
 * unpacked the module. Only the loader must keep its path.
 */
static int add_library(struct dl_phdr_info *library, size_t size, void *packing)
{
	const char *path = library->dlpi_name, *name = strrchr(path, '/');
	char *to;

	if (!name)
		return 0;
	to = library->dlpi_addr == getauxval(AT_BASE) ? xstrdup(path) :
							xasprintf(GUEST_LIBRARIES "%s", name);
	add_file(packing, path, to);
	free(to);
	return 0;
}

static void add_tree(struct packing *packing, const char *directory)
{
	char *top = xasprintf("%s/.", directory), *program = xasprintf("%s" GUEST_JOB, directory);
	FTS *tree = fts_open((char *[]){ top, NULL }, FTS_LOGICAL, NULL);

	if (!tree)
		complain(packing, directory, errno);
	if (access(program, R_OK))
		complain(packing, program, errno);
	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_F)
			add_file(packing, entry->fts_path, entry->fts_path + strlen(top));
		else
			complain(packing, entry->fts_path, entry->fts_errno);
	}
	if (tree)
		fts_close(tree);
	free(program);
	free(top);
}

char *initramfs_make(struct text *archive, const char *module, const char *job)
{
	struct packing packing = {};

	cpio_add_device(&packing.cpio, "/dev/console", CONSOLE_MAJOR, CONSOLE_MINOR);
	add_file(&packing, "/proc/self/exe", GUEST_TOOL);
	cpio_add(&packing.cpio, GUEST_INIT, S_IFLNK | 0777, GUEST_TOOL, strlen(GUEST_TOOL));
	dl_iterate_phdr(add_library, &packing);
	add_file(&packing, module, GUEST_MODULE);
	if (job)
		add_tree(&packing, job);
	*archive = cpio_end(&packing.cpio);
	return packing.complaint;
}
