// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "base/temporary.h"
#include "browse/spool.h"

#define QUEUE_LENGTH 32
#define COMPRESSION_LEVEL (-1)

struct spool {
	/* These are the thread's until it has ended. */
	int fd;
	off_t size;
	VEC(off_t) ends; /* of the blocks */
	struct text stored;
	ZSTD_CCtx *compressor;

	ZSTD_DCtx *decompressor;
	pthread_t thread;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed; /* only one of the two threads ever has reason to wait */
	struct text queue[QUEUE_LENGTH];
	size_t added, written;
	bool is_finished;
	int error;
};

static char *stored_room(struct spool *spool, size_t size)
{
	spool->stored.length = 0;
	return text_extend(&spool->stored, size);
}

/* Returns an errno, or 0. */
static int write_block(struct spool *spool, const struct text *block)
{
	size_t size = ZSTD_compressBound(block->length);
	char *bytes = stored_room(spool, size);

	size = ZSTD_compressCCtx(spool->compressor, bytes, size, block->data, block->length,
				 COMPRESSION_LEVEL);
	if (ZSTD_isError(size))
		return ENOMEM;
	spool->size += (off_t)size;
	*vec_add(&spool->ends) = spool->size;
	while (size) {
		ssize_t written = write(spool->fd, bytes, size);

		if (written < 0)
			return errno;
		bytes += written;
		size -= written;
	}
	return 0;
}

static void *serve(void *data)
{
	struct spool *spool = data;
	int error = 0;

	pthread_mutex_lock(&spool->lock);
	while (!spool->is_finished || spool->written < spool->added) {
		struct text *block = &spool->queue[spool->written % QUEUE_LENGTH];

		if (spool->written == spool->added) {
			pthread_cond_wait(&spool->changed, &spool->lock);
			continue;
		}
		pthread_mutex_unlock(&spool->lock);
		error = error ?: write_block(spool, block);
		pthread_mutex_lock(&spool->lock);
		spool->error = error;
		/* The other thread is woken only when it has room to get on. */
		if (spool->added - ++spool->written == QUEUE_LENGTH / 2)
			pthread_cond_signal(&spool->changed);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

static void free_spool(struct spool *spool)
{
	for (size_t i = 0; i < QUEUE_LENGTH; i++)
		text_free(&spool->queue[i]);
	ZSTD_freeCCtx(spool->compressor);
	ZSTD_freeDCtx(spool->decompressor);
	text_free(&spool->stored);
	free(spool->ends.items);
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool);
}

static int start(struct spool *spool)
{
	spool->fd = temporary_open();
	if (spool->fd < 0)
		return errno;
	if (!spool->compressor || !spool->decompressor)
		return ENOMEM;
	return pthread_create(&spool->thread, NULL, serve, spool);
}

struct spool *spool_open(void)
{
	struct spool *spool = xzalloc(sizeof(*spool));
	int error;

	*spool = (struct spool){
		.compressor = ZSTD_createCCtx(),
		.decompressor = ZSTD_createDCtx(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	error = start(spool);
	if (!error)
		return spool;
	fail("cannot make the index in %s: %s; set TMPDIR to another directory",
	     temporary_directory(), strerror(error));
	free_spool(spool);
	return NULL;
}

bool spool_add(struct spool *spool, struct text *block)
{
	struct text *slot, spare;
	bool is_well;

	pthread_mutex_lock(&spool->lock);
	while (spool->added - spool->written == QUEUE_LENGTH)
		pthread_cond_wait(&spool->changed, &spool->lock);
	slot = &spool->queue[spool->added++ % QUEUE_LENGTH];
	spare = *slot;
	*slot = *block;
	is_well = !spool->error;
	if (spool->added - spool->written == QUEUE_LENGTH / 4)
		pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);

	*block = spare;
	block->length = 0;
	return is_well;
}

int spool_finish(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->is_finished = true;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	pthread_join(spool->thread, NULL);
	if (!spool->error)
		return 0;
	return fail("cannot write the index in %s: %s; set TMPDIR, or choose less with a filter",
		    temporary_directory(), strerror(spool->error));
}

void spool_close(struct spool *spool)
{
	if (!spool->is_finished)
		spool_finish(spool);
	free_spool(spool);
}

void spool_read(struct spool *spool, size_t number, void *bytes, size_t size)
{
	off_t offset = number ? spool->ends.items[number - 1] : 0;
	size_t stored_size = spool->ends.items[number] - offset;
	char *stored = stored_room(spool, stored_size);
	ssize_t got = pread(spool->fd, stored, stored_size, offset);

	if (got >= 0 && ZSTD_decompressDCtx(spool->decompressor, bytes, size, stored, got) == size)
		return;
	fail("cannot read the index in %s: %s", temporary_directory(),
	     got < 0 ? strerror(errno) : "it has changed");
	exit(EXIT_FAILURE);
}
