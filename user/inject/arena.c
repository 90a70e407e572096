// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap2.h>
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "inject/arena.h"

/*
 * Just below where the kernel puts a position-independent program. No heap or stack
 * grows there, and every sanitizer takes it for the application's.
 */
#define FIRST_BASE 0x550000000000ULL
#define SPAN (16ULL << 30)
#define NR_BASES 20
#define SHARED_OFFSET (4ULL << 30)

#define PAGE_SIZE 4096
#define HEADER_SIZE PAGE_SIZE
#define DEFAULT_BLOCKS_SIZE (256U << 20)
#define LEAST_BLOCKS 4
#define WARM_STEP 16
#define MAX_WARM_LEAD 512
#define DEFAULT_VARIABLES_SIZE (512U << 20)
#define MAX_VARIABLES_SIZE (4ULL << 30)
#define ROWS_SIZE (256U << 20)
#define CELLS_SIZE (256U << 20)
#define ZEROES_SIZE ((FBTRACE_MAX_DYNAMIC_WORDS + 1) * sizeof(u64))
#define CALIBRATION_NS 1000000
/* The time in which the agent's clock is to make up for its error. */
#define STEERING_NS NSEC_PER_SEC

extern const u8 agent_code[], agent_code_end[];

asm(".section .rodata\n"
    "agent_code: .incbin \"agent.bin\"\n"
    "agent_code_end:\n"
    ".previous");

static u64 whole_chunks(u64 size)
{
	return (size + FBT_CHUNK_SIZE - 1) & -(u64)FBT_CHUNK_SIZE;
}

/* Hands out the next part of a region. */
static void *carve(u8 **next, u64 size)
{
	*next += whole_chunks(size);
	return *next - whole_chunks(size);
}

void *arena_add(struct arena *arena, const void *bytes, size_t size)
{
	u8 *copy = arena->next;

	arena->is_full |= size + FBTRACE_MAX_STRING > arena_process(arena) - (u64)copy;
	if (arena->is_full)
		return (void *)arena->image->zeroes;
	arena->next += (size + 15) & -16;
	return bytes ? memcpy(copy, bytes, size) : copy;
}

const void *arena_intern(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = map_get_name(&arena->interned, bytes, size);

	if (!copy) {
		copy = arena_add(arena, bytes, size);
		map_set_name(&arena->interned, copy, size, copy);
	}
	return copy;
}

u32 arena_add_site(struct arena *arena, const struct agent_site *site)
{
	arena->is_full |= arena->nr_sites == AGENT_MAX_SITES;
	if (arena->is_full)
		return 0;
	((struct agent_site *)arena->image->sites)[arena->nr_sites] = *site;
	return arena->nr_sites++;
}

/* Native code has the addresses of the agent's functions in it, so the agent makes it, here. */
void arena_compile(struct arena *arena, struct agent_program *program)
{
	agent_compile_fn *compile = (agent_compile_fn *)(arena_base(arena) + arena->image->compile);
	u32 *places = xzalloc(FBTRACE_MAX_RUN * sizeof(u32));
	u8 *code = arena_add(arena, NULL, compile(program, places, NULL, 0));

	if (!arena->is_full)
		compile(program, places, code, (unsigned long)code);
	program->native = code;
	free(places);
}

void arena_trampolines(const struct arena *arena, u64 addrs[AGENT_TRAMPOLINES])
{
	for (int i = 0; i < AGENT_TRAMPOLINES; i++)
		addrs[i] = arena_base(arena) +
			   arena->image->trampolines[arena->image->has_rdpid][i];
}

struct fbtrace_time read_both_clocks(void)
{
	struct fbtrace_time best = {};
	u64 least = ~0ULL;
	unsigned int cpu;

	for (int tries = 0; tries < 3; tries++) {
		u64 before = __rdtscp(&cpu), ns = monotonic_ns(), gap = __rdtscp(&cpu) - before;

		if (gap < least)
			best = (struct fbtrace_time){ .ticks = before + gap / 2, .ns = ns };
		least = gap < least ? gap : least;
	}
	return best;
}

/* It never jumps, so that no difference of two timestamps is negative. */
void arena_set_clock(struct arena *arena)
{
	struct agent_header *image = arena->image;
	const struct agent_clock *old = &image->clocks[image->clock_index];
	struct agent_clock *new = &image->clocks[!image->clock_index];
	struct fbtrace_time now = read_both_clocks(), first = arena->first_reading;
	struct timespec wall;
	s64 error;

	while (now.ns < first.ns + CALIBRATION_NS)
		now = read_both_clocks();
	clock_gettime(CLOCK_REALTIME, &wall);
	*new = (struct agent_clock){ now.ticks, old->slope ? agent_ns(old, now.ticks) : now.ns,
				     (u64)(((unsigned __int128)(now.ns - first.ns) << 32) /
					   (now.ticks - first.ticks)),
				     wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec - monotonic_ns() };
	error = (s64)(now.ns - new->ns);
	if (llabs(error) < (s64)STEERING_NS / 100)
		new->slope += (s64) new->slope *error / (s64)STEERING_NS;
	else
		new->ns = now.ns;
	smp_store_release(&image->clock_index, !image->clock_index);
}

static struct fbt_pool fill_pool(struct arena *arena, u8 *start, u64 size)
{
	u32 count = size / FBT_CHUNK_SIZE;
	struct fbt_pool pool = { .ready = count,
				 .capacity = count,
				 .chunks = arena_add(arena, NULL, count * sizeof(void *)) };

	for (u32 i = 0; i < count; i++)
		pool.chunks[i] = start + (size_t)i * FBT_CHUNK_SIZE;
	return pool;
}

static void lay_out_private(struct arena *arena)
{
	struct agent_header *image = arena->image;
	u8 *next = (u8 *)arena_process(arena) + AGENT_PROCESS_SIZE;
	u64 cells_size = image->has_programs ? CELLS_SIZE : 0;

	image->bytes_per_thread =
		((agent_thread_size_fn *)(arena_base(arena) + image->thread_size))(
			image->has_programs);
	image->is_same_process = carve(&next, PAGE_SIZE);
	image->ways_back = carve(&next, AGENT_WAYS_BACK_SIZE);
	image->threads = carve(&next, AGENT_SLOTS * image->bytes_per_thread);
	arena->cell_pool = fill_pool(arena, carve(&next, cells_size), cells_size);
	image->private_end = next;
}

static void lay_out_shared(struct arena *arena, const struct arena_options *options)
{
	u64 blocks = (options->blocks_size ?: DEFAULT_BLOCKS_SIZE) /
		     (AGENT_BLOCK_WORDS * sizeof(u64));
	u64 variables_size = options->variables_size ?: DEFAULT_VARIABLES_SIZE;
	struct agent_header *image = arena->image;
	u8 *next = (u8 *)arena_base(arena) + SHARED_OFFSET;

	image->nr_blocks = blocks < LEAST_BLOCKS     ? LEAST_BLOCKS :
			   blocks < AGENT_MAX_BLOCKS ? blocks :
						       AGENT_MAX_BLOCKS;
	image->shared = arena->shared = carve(&next, sizeof(struct agent_shared));
	image->blocks = carve(&next, (u64)image->nr_blocks * AGENT_BLOCK_WORDS * sizeof(u64));
	image->globals = carve(&next, FBTRACE_GLOBALS_SIZE);
	if (options->has_variables) {
		image->variables = carve(&next, sizeof(struct fbt_variables));
		image->fence.size = whole_chunks(
			variables_size < MAX_VARIABLES_SIZE ? variables_size : MAX_VARIABLES_SIZE);
		image->fence.start = carve(&next, image->fence.size + FBT_FENCE_SLACK);
	}
	arena->nr_row_chunks = options->aggregates ? ROWS_SIZE / FBT_CHUNK_SIZE : 0;
	for (size_t i = 0; i < ARRAY_SIZE(arena->row_chunks); i++)
		arena->row_chunks[i] = carve(&next, (u64)arena->nr_row_chunks * FBT_CHUNK_SIZE);
	if (options->counts_branches)
		image->counts = carve(&next, (AGENT_COUNTING_SLOTS + 1) * sizeof(*image->counts));
	image->shared_end = next;
}

static void fill_shared(struct arena *arena, const struct arena_options *options)
{
	struct agent_header *image = arena->image;
	struct agent_shared *shared = arena->shared;

	shared->canary = arena->canary;
	memset(shared->free_slots, 0xff, sizeof(shared->free_slots));
	for (u32 i = 0; i < image->nr_blocks; i++)
		shared->free_blocks[i / 64] |= 1ULL << i % 64;
	for (size_t i = 0; i < ARRAY_SIZE(image->tables); i++) {
		shared->row_pools[i] = fill_pool(arena, arena->row_chunks[i],
						 (u64)arena->nr_row_chunks * FBT_CHUNK_SIZE);
		image->tables[i] = (struct fbt_tables){ &shared->row_pools[i],
							options->table_size ?: ROWS_SIZE,
							(arena->canary << 2 | 1) + 2 * i };
	}
	if (image->variables)
		image->variables->seed = arena->canary;
}

static bool map_at(u64 addr, u64 size, int fd)
{
	struct rlimit limit;

	/* Past it, there would be a signal. */
	errno = EFBIG;
	return !getrlimit(RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur &&
	       !ftruncate(fd, (off_t)size) &&
	       mmap((void *)addr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
		    fd, 0) == (void *)addr;
}

static bool map_image(struct arena *arena, const struct arena_options *options)
{
	u64 code_size = whole_chunks(agent_code_end - agent_code);

	for (int i = 0; i < NR_BASES && !arena->image; i++) {
		u64 base = FIRST_BASE + (getpid() + i) % NR_BASES * SPAN;

		errno = EEXIST;
		if (!(options->is_taken && options->is_taken(options->data, base, base + SPAN)) &&
		    map_at(base, AGENT_IMAGE_SIZE, arena->image_fd))
			arena->image = (struct agent_header *)base;
	}
	if (!arena->image)
		return false;
	memcpy(arena->image, agent_code, agent_code_end - agent_code);
	arena->next = (u8 *)arena->image + code_size;
	return !mprotect((u8 *)arena->image + HEADER_SIZE, code_size - HEADER_SIZE,
			 PROT_READ | PROT_EXEC);
}

static void fill_header(struct arena *arena, const struct arena_options *options)
{
	struct agent_header *image = arena->image;
	unsigned int eax, ebx, ecx = 0, edx;

	__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	image->has_rdpid = ecx & bit_RDPID;
	snprintf(image->version, sizeof(image->version), "%s", ARENA_VERSION);
	image->tool_pid = getpid();
	image->mutes_children = options->mutes_children;
	image->has_programs = options->has_programs;
	image->has_roots = options->has_roots;
	image->tells_kernel = options->tells_kernel;
	image->has_epochs = options->has_variables || options->aggregates;
	image->max_depth = options->max_depth;
	image->string_size = options->string_size;
	image->slower_than = options->slower_than;
	image->zeroes = arena_add(arena, NULL, ZEROES_SIZE);
	image->sites = arena_add(arena, NULL, AGENT_MAX_SITES * sizeof(struct agent_site));
	image->is_on = true;
	image->epoch = 1;
	arena->nr_sites = FBTRACE_FIRST_SITE;
}

/* Its seat lies among the code, which our own mapping cannot write. */
static bool give_nobody_counts(const struct arena *arena)
{
	const struct agent_counts *unread = agent_counts_of(arena->image, AGENT_SLOTS);

	return pwrite(arena->image_fd, &unread, sizeof(void *),
		      arena->image->nobody + SEAT_COUNTS) > 0;
}

/* No process can resize either file under us, or get at the image to write it. */
static bool seal(const struct arena *arena)
{
	const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

	return !fcntl(arena->image_fd, F_ADD_SEALS, seals | F_SEAL_FUTURE_WRITE) &&
	       !fcntl(arena->shared_fd, F_ADD_SEALS, seals);
}

static int fail_to_map(void)
{
	return fail("cannot make the agent's memory: %s",
		    errno == EFBIG ? "it counts as a file, and is over ulimit -f" :
				     strerror(errno));
}

int arena_open(struct arena *arena, const struct arena_options *options)
{
	unsigned int eax, ebx, ecx, edx = 0;

	*arena = (struct arena){ .image_fd = -1, .shared_fd = -1 };
	__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx);
	if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) || !(edx & 1U << 27))
		return fail(
			"tracing a process takes Linux 5.9 or later, and a CPU with FSGSBASE and RDTSCP");
	arena->first_reading = read_both_clocks();
	arena->image_fd = memfd_create(ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	arena->shared_fd = memfd_create("fbtrace-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (arena->image_fd < 0 || arena->shared_fd < 0 || !map_image(arena, options) ||
	    getrandom(&arena->image->cookie, sizeof(u64), 0) < 0 ||
	    getrandom(&arena->canary, sizeof(u64), 0) < 0)
		return fail_to_map();
	fill_header(arena, options);
	lay_out_private(arena);
	lay_out_shared(arena, options);
	if (!map_at((u64)arena->shared, arena->image->shared_end - (u8 *)arena->shared,
		    arena->shared_fd) ||
	    !give_nobody_counts(arena) || !seal(arena))
		return fail_to_map();
	fill_shared(arena, options);
	return 0;
}

/* The lowest free block is always taken, so the lead is over the highest that has been. */
bool arena_warm_blocks(struct arena *arena)
{
	const size_t size = AGENT_BLOCK_WORDS * sizeof(u64);
	u32 warm = arena->nr_warm_blocks,
	    lead = warm / 2 < MAX_WARM_LEAD ? warm / 2 : MAX_WARM_LEAD;
	u32 left = arena->image->nr_blocks - warm, count = left < WARM_STEP ? left : WARM_STEP;

	if (!count ||
	    (warm &&
	     READ_ONCE(arena->shared->free_blocks[(warm - lead) / 64]) >> (warm - lead) % 64 & 1))
		return false;
	madvise((u8 *)arena->image->blocks + warm * size, count * size, MADV_POPULATE_READ);
	arena->nr_warm_blocks += count;
	return true;
}

void arena_close(struct arena *arena)
{
	if (arena->image && arena->shared)
		munmap(arena->shared, arena->image->shared_end - (u8 *)arena->shared);
	if (arena->image)
		munmap(arena->image, AGENT_IMAGE_SIZE);
	close(arena->image_fd);
	close(arena->shared_fd);
	map_free(&arena->interned);
}
