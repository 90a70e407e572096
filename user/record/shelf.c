// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/temporary.h"
#include "record/shelf.h"

void shelved_free(struct shelved *item)
{
	close(item->fd);
	free(item->description);
}

/* Leaves no file unless it is whole. Returns 0 or an errno. */
static int write_temporary(struct outfile *file, const char *near, int trace)
{
	*file = (struct outfile){ .name = near, .temporary = xasprintf("%s.XXXXXX", near) };
	file->fd = mkostemp(file->temporary, O_CLOEXEC);
	if (file->fd < 0)
		return errno;
	/* A network file system may report a full disk only then. */
	return copy_file(trace, file->fd) ?: fdatasync(file->fd) && errno != EINVAL ? errno : 0;
}

/* Other runs' snapshots are kept, so numbering goes on after them. */
static char *save_numbered(struct shelf *shelf, struct shelved *item)
{
	struct outfile file;
	char *name = NULL;
	int error = write_temporary(&file, shelf->path, item->fd);

	while (!error || error == EEXIST) {
		name = xasprintf("%s.%u", shelf->path, shelf->number + 1);
		error = outfile_claim(&file, name);
		shelf->number += !error || error == EEXIST;
		if (!error)
			break;
		free(name);
		name = NULL;
	}
	outfile_close(&file);
	item->error = error;
	return name;
}

/* If the name cannot be had, as when a recording has taken it since, a number will do. */
static char *save_last(struct shelf *shelf, struct shelved *item)
{
	struct outfile file;
	bool refused = outfile_open(&file, shelf->path);

	item->error = refused ? 0 : copy_file(item->fd, file.fd);
	refused = refused || (!item->error && outfile_publish(&file));
	if (outfile_close(&file) && !item->error)
		item->error = EIO;
	if (!refused)
		return item->error ? NULL : xstrdup(shelf->path);
	item->takes_number = true;
	return save_numbered(shelf, item);
}

char *shelf_save(struct shelf *shelf, struct shelved *item)
{
	char *name = (item->takes_number ? save_numbered : save_last)(shelf, item);

	if (name)
		note("%s, %llu bytes in %s", item->description, item->bytes, name);
	return name;
}

void shelf_keep(struct shelf *shelf, struct shelved item)
{
	if (shelf->list.count >= SHELF_SIZE && !item.is_last) {
		fail("cannot save a snapshot as %s.N: %s; it is dropped, as %d are waiting already",
		     shelf->path, strerror(item.error), SHELF_SIZE);
		shelved_free(&item);
		return;
	}
	warning("cannot save a snapshot as %s%s: %s; it is kept in memory, and saved once that works",
		shelf->path, item.takes_number ? ".N" : "", strerror(item.error));
	*vec_add(&shelf->list) = item;
}

void shelf_retry(struct shelf *shelf)
{
	size_t kept = 0;

	vec_for_each(item, &shelf->list) {
		char *name = kept ? NULL : shelf_save(shelf, item);

		if (name)
			shelved_free(item);
		else
			shelf->list.items[kept++] = *item;
		free(name);
	}
	shelf->list.count = kept;
}

static void rescue(const struct shelf *shelf, const struct shelved *item)
{
	char *near = xasprintf("%s/%s", temporary_directory(), basename(shelf->path));
	struct outfile file;
	int error = write_temporary(&file, near, item->fd);

	if (error) {
		fail("cannot write %s: %s; nor can %s take the snapshot, so it is lost",
		     shelf->path, strerror(item->error), temporary_directory());
	} else {
		fail("cannot write %s: %s; the snapshot is in %s instead", shelf->path,
		     strerror(item->error), file.temporary);
		free(file.temporary);
		file.temporary = NULL;
	}
	outfile_close(&file);
	free(near);
}

int shelf_clear(struct shelf *shelf)
{
	int result = shelf->list.count ? -1 : 0;

	vec_for_each(item, &shelf->list) {
		rescue(shelf, item);
		shelved_free(item);
	}
	free(shelf->list.items);
	return result;
}
