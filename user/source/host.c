// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "core/fence.h"
#include "core/variables.h"
#include "inject/proc.h"
#include "record/pool.h"
#include "source/host.h"

#define ZEROES_SIZE ((FBTRACE_MAX_DYNAMIC_WORDS + 1) * sizeof(u64))
#define MEMORY_SIZE (FBTRACE_GLOBALS_SIZE + ZEROES_SIZE + FBTRACE_SCRATCH_SIZE)
#define DEFAULT_VARIABLES_SIZE (1U << 30)

/* A program reads only what is its own. Like the kernel's pages, each part reads on past its end. */
static bool read_within(void *to, u64 addr, size_t size, const void *start, size_t length)
{
	u64 offset = addr - (size_t)start;

	if (offset >= length)
		return false;
	length = size < length - offset ? size : length - offset;
	memmove(to, (const u8 *)start + offset, length);
	memset((u8 *)to + length, 0, size - length);
	return true;
}

/* The machine does not say whose read it is, and the tool has one host at a time. */
static struct fbt_firing *running;

static const void *find_chunk(struct fbt_firing *host, u64 addr)
{
	while (host->chunks.count < host->pool.taken)
		map_set(&host->chunks, (size_t)host->pool.chunks[host->chunks.count],
			host->pool.chunks[host->chunks.count]);
	return map_get(&host->chunks, addr & -(u64)FBT_CHUNK_SIZE);
}

bool fbt_firing_read(void *to, u64 addr, unsigned int size)
{
	const void *chunk = find_chunk(running, addr);

	return read_within(to, addr, size, running->memory, MEMORY_SIZE) ||
	       read_within(to, addr, size, running->literals->data, running->literals->length) ||
	       read_within(to, addr, size, running->task.comm, sizeof(running->task.comm)) ||
	       (running->share && read_within(to, addr, size, running->share->start,
					      running->share->end - running->share->start)) ||
	       (chunk && read_within(to, addr, size, chunk, FBT_CHUNK_SIZE));
}

static u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

bool fbt_firing_descends_from(struct fbt_firing *host, u64 pid)
{
	u64 ancestor = host->task.pid;
	struct proc_status status;

	while (ancestor && ancestor != pid)
		ancestor = proc_status((pid_t)ancestor, &status) ? status.ppid : 0;
	return ancestor;
}

/* The tool has no files of the kernel's to name. */
int fbt_firing_path(struct fbt_firing *host, enum fbtrace_pointee kind, u64 addr, char *to)
{
	return -1;
}

static u64 steady_time(struct fbt_firing *host, int index, clockid_t clock)
{
	u64 *time = &fbt_memory_of(host, &host->machine)->times[index];

	*time = *time ?: read_clock(clock);
	return *time;
}

static u64 value_of(struct fbt_firing *host, enum fbtrace_variable variable)
{
	switch (variable) {
	case FBTRACE_VARIABLE_PID:
	case FBTRACE_VARIABLE_TID:
		return host->task.pid;
	case FBTRACE_VARIABLE_PPID:
		return getppid();
	case FBTRACE_VARIABLE_UID:
		return getuid();
	case FBTRACE_VARIABLE_GID:
		return getgid();
	case FBTRACE_VARIABLE_CPU:
		return sched_getcpu();
	case FBTRACE_VARIABLE_CGROUP:
		return proc_cgroup(getpid());
	case FBTRACE_VARIABLE_TIMESTAMP:
		return host->time;
	case FBTRACE_VARIABLE_WALL_TIME:
		return steady_time(host, 0, CLOCK_REALTIME);
	case FBTRACE_VARIABLE_TASK_TIME:
		return steady_time(host, 1, CLOCK_THREAD_CPUTIME_ID);
	default:
		return 0;
	}
}

enum fbtrace_fault fbt_firing_variable(struct fbt_firing *host, enum fbtrace_variable variable,
				       u64 *value)
{
	*value = value_of(host, variable);
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_argument(struct fbt_firing *host, unsigned int word, u64 *value)
{
	*value = 0;
	return FBTRACE_FAULT_NONE;
}

const char *fbt_firing_literal(struct fbt_firing *host, u32 offset)
{
	return host->literals->data + offset;
}

/* A timer has only the task's. */
const char *fbt_firing_name(struct fbt_firing *host, enum fbtrace_name name, u64 *bound)
{
	*bound = sizeof(host->task.comm);
	return host->task.comm;
}

/* A timer of the tool has an empty stack. */
enum fbtrace_fault fbt_firing_put(struct fbt_firing *host, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn)
{
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_OUTPUT, 0);

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	if (insn->op == FBTRACE_OP_PUT_OUTPUT)
		field->index = insn->imm;
	else
		field->kind = FBTRACE_FIELD_STACK;
	fbt_field_finish(machine, field, 0);
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *host, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value)
{
	return row_table_update(&host->rows, machine->output + machine->length - words, words,
				function, value) ?
		       FBTRACE_FAULT_NONE :
		       FBTRACE_FAULT_TABLE_FULL;
}

enum fbtrace_fault fbt_firing_update(struct fbt_firing *host, struct fbt_machine *machine,
				     const struct fbtrace_insn *insn)
{
	return fbt_machine_update(host, machine, insn);
}

void fbt_firing_lend_memory(struct fbt_firing *host, struct fbt_memory *memory)
{
	u8 *zeroes = host->memory + FBTRACE_GLOBALS_SIZE;

	memory->areas[FBTRACE_AREA_GLOBALS] =
		(struct fbt_area){ host->share ? host->share->globals : host->memory,
				   FBTRACE_GLOBALS_SIZE };
	memory->areas[FBTRACE_AREA_SCRATCH] =
		(struct fbt_area){ zeroes + ZEROES_SIZE, FBTRACE_SCRATCH_SIZE };
	memory->zeroes = zeroes;
	memory->variables = host->share && host->share->variables ? host->share->variables :
								    host->variables;
	memory->task = ~0U; /* which no agent's thread is */
}

void fbt_firing_fault(struct fbt_firing *host, enum fbtrace_fault fault)
{
	host->status->faults[fault]++;
}

void host_begin(struct fbt_firing *host, u64 variables_size)
{
	host->task.key = host->task.pid = host->task.tid = getpid();
	prctl(PR_GET_NAME, host->task.comm);
	host->memory = xzalloc(MEMORY_SIZE);
	pool_begin(&host->pool, variables_size ?: DEFAULT_VARIABLES_SIZE);
	host->variables = xzalloc(sizeof(*host->variables));
	host->variables->pool = &host->pool;
	host->variables->seed = monotonic_ns();
}

/* Between firings there is nobody to wait for. */
static void sweep(struct fbt_variables *variables)
{
	struct fbt_sweep state = {};

	fbt_sweep_condemn(variables, &state, 0, FBT_VARIABLE_BUCKETS);
	fbt_sweep_unlink(variables, &state, 0, FBT_VARIABLE_BUCKETS);
	while (fbt_sweep_recycle(variables, &state))
		;
}

void host_run(struct fbt_firing *host, const struct fbtrace_insn *start)
{
	running = host;
	fbt_machine_reset(&host->machine);
	fbt_machine_run(host, &host->machine, start);
	running = NULL;
	if (!fbt_fence.size && fbt_sweep_is_due(host->variables))
		sweep(host->variables);
}

void host_free(struct fbt_firing *host)
{
	row_table_free(&host->rows);
	pool_free(&host->pool);
	map_free(&host->chunks);
	free(host->variables);
	free(host->memory);
}
