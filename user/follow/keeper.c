// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "follow/detach.h"
#include "follow/keeper.h"
#include "follow/loads.h"
#include "inject/force.h"
#include "inject/proc.h"
#include "inject/slots.h"

#define IDLE_WAIT_NS (200 * NSEC_PER_MSEC)
#define SPINNER_WAIT_NS NSEC_PER_MSEC
/* While an exec is under way, or a thread that cannot ring may have more to ask. */
#define BUSY_WAIT_NS 20000
#define BUSY_NS (2 * NSEC_PER_MSEC)

#define TICK_US 2000
#define IDLE_TICK_US 20000
#define TICKS_TO_IDLE 500
#define CLOCK_INTERVAL (200 * NSEC_PER_MSEC)
/* Of blocks or slots: few enough that the next are still in the cache. */
#define WAKE_AFTER 32

struct asker {
	struct agent_slot *slot;
	u32 pid, tid;
	int memory;
	u64 operands[2];
};

static void futex(u32 *word, int operation, u32 value, u64 timeout)
{
	syscall(SYS_futex, word, operation, value, &(struct timespec){ 0, (long)timeout }, NULL, 0);
}

static s64 leave(struct keeper *keeper, const struct asker *asker)
{
	unpatch_for_asker((pid_t)asker->pid, arena_base(&keeper->shop->arena), (pid_t)asker->tid);
	return AGENT_UNSAFE;
}

/* A key has only the low bits of its target. */
static bool may_be_mapped(const struct maps *maps, u64 key)
{
	const u64 step = 1ULL << AGENT_KEY_SHIFT;

	for (u64 addr = key % step; addr < 1ULL << 47; addr += step) {
		if (maps_find(maps, addr))
			return true;
	}
	return false;
}

/* Another library may come to the address of one that has gone, and must not add to its counts. */
static void retire_targets(const struct arena *arena, const struct asker *asker,
			   const struct maps *maps)
{
	for (u32 slot = 0; arena->image->counts && maps->list.count && slot < AGENT_COUNTING_SLOTS;
	     slot++) {
		struct agent_target *targets = arena->image->counts[slot].targets;

		for (u32 i = 0;
		     i < AGENT_TARGETS && arena->shared->slots[slot].pid == asker->slot->pid; i++) {
			if (targets[i].key > AGENT_NO_KEY && !may_be_mapped(maps, targets[i].key))
				WRITE_ONCE(targets[i].key, AGENT_NO_KEY);
		}
	}
}

static s64 answer_load(struct keeper *keeper, const struct asker *asker)
{
	struct loading loading = { keeper->shop, (pid_t)asker->tid, asker->memory };
	const struct patching *executable;
	bool is_done;

	pthread_mutex_lock(keeper->script_lock);
	executable = loading_begin(&loading);
	is_done = executable && loading_patch(&loading, executable) && !loading.has_failed;
	pthread_mutex_unlock(keeper->script_lock);
	workshop_tell_maps(keeper->shop, asker->pid, &loading.maps);
	retire_targets(&keeper->shop->arena, asker, &loading.maps);
	loading_end(&loading);
	return loading.is_unsafe ? leave(keeper, asker) : is_done ? 0 : AGENT_NO;
}

static s64 answer_exec(struct keeper *keeper, const struct asker *asker)
{
	char path[PATH_MAX] = {};
	int result;

	if (pread(asker->memory, path, sizeof(path) - 1, (off_t)asker->operands[1]) <= 0)
		return 0;
	result = execs_expect(&keeper->execs, keeper->shop, (pid_t)asker->tid,
			      (int)asker->operands[0], path);
	if (result == -EPERM)
		newsdesk_warn(&keeper->shop->desk,
			      "%s was not traced: a debugger or another tracer has its process",
			      path);
	return result > 0;
}

static s64 answer_leave(struct keeper *keeper, const struct asker *asker)
{
	static const char *const reasons[AGENT_REASONS] = {
		[AGENT_FOR_GS] = "sets the GS register",
		[AGENT_FOR_MEMORY] = "limits or locks its memory",
		[AGENT_FOR_PATCHER] =
			"patches XRay's sleds with clang's runtime, and not with libfbtrace.a",
	};

	newsdesk_warn(&keeper->shop->desk, "%.16s %s, and is not traced from there on",
		      asker->slot->comm, reasons[asker->operands[0] % AGENT_REASONS]);
	detach_for_asker((pid_t)asker->pid, arena_base(&keeper->shop->arena), (pid_t)asker->tid,
			 asker->operands[1]);
	return AGENT_UNSAFE;
}

static s64 answer_read(const struct asker *asker)
{
	u64 size = asker->operands[1] < AGENT_READ_SIZE ? asker->operands[1] : AGENT_READ_SIZE;
	ssize_t length = pread(asker->memory, asker->slot->bytes, size, (off_t)asker->operands[0]);

	return length > 0 ? length : 0;
}

static s64 answer(struct keeper *keeper, const struct asker *asker, enum agent_question question)
{
	switch (question) {
	case AGENT_ASK_LOAD:
		return answer_load(keeper, asker);
	case AGENT_ASK_EXEC:
		return answer_exec(keeper, asker);
	case AGENT_ASK_EXEC_FAILED:
		execs_forget(&keeper->execs, (pid_t)asker->tid);
		return 0;
	case AGENT_ASK_READ:
		return answer_read(asker);
	case AGENT_ASK_LEAVE:
		return answer_leave(keeper, asker);
	default:
		return AGENT_NO;
	}
}

/* No process may have us act on another by naming it. */
static s64 answer_if_proven(struct keeper *keeper, u32 index)
{
	const struct arena *arena = &keeper->shop->arena;
	struct asker asker = { &arena->shared->slots[index] };
	u32 question = READ_ONCE(asker.slot->mailbox.question);
	s64 result = AGENT_NO;
	enum proof proof;

	memcpy(asker.operands, asker.slot->mailbox.operands, sizeof(asker.operands));
	if (!slot_find_thread(arena, index, &asker.pid, &asker.tid))
		return AGENT_NO;
	asker.memory = proc_memory((pid_t)asker.tid);
	proof = slot_prove(arena, index, asker.memory);
	if (proof == PROOF_YES && question == AGENT_ASK_LOAD && force_is_denied((pid_t)asker.tid))
		result = AGENT_LET_ME_IN;
	else if (proof == PROOF_YES)
		result = answer(keeper, &asker, question & ~AGENT_ASKS_AGAIN);
	else if (proof == PROOF_DENIED && !(question & AGENT_ASKS_AGAIN))
		result = AGENT_LET_ME_IN;
	else if (question != AGENT_ASK_READ)
		newsdesk_warn(&keeper->shop->desk, "what %.16s loads and runs is not traced: %s",
			      asker.slot->comm,
			      proof == PROOF_DENIED ? "it is not dumpable, or ptrace is forbidden" :
						      "it has a seccomp filter");
	if (asker.memory >= 0)
		close(asker.memory);
	return result;
}

static bool answer_all(struct keeper *keeper)
{
	struct agent_shared *shared = keeper->shop->arena.shared;
	bool any = false;

	for (u32 i = 0; i < ARRAY_SIZE(shared->asking) &&
			READ_ONCE(shared->canary) == keeper->shop->arena.canary;
	     i++) {
		for (u64 bits = READ_ONCE(shared->asking[i]) ? xchg(&shared->asking[i], 0) : 0;
		     bits; bits &= bits - 1) {
			u32 index = i * 64 + __builtin_ctzll(bits);
			struct agent_mailbox *mailbox = &shared->slots[index].mailbox;
			u32 state = READ_ONCE(mailbox->state), number = state - AGENT_ASKED;

			if (number % AGENT_PHASES ||
			    !try_cmpxchg(&mailbox->state, &state, number + AGENT_TAKEN))
				continue;
			mailbox->answer = answer_if_proven(keeper, index);
			smp_store_release(&mailbox->state, number + AGENT_ANSWERED);
			futex(&mailbox->state, FUTEX_WAKE, 1, 0);
			any = true;
		}
	}
	return any;
}

static void *keep(void *data)
{
	struct keeper *keeper = data;
	struct agent_shared *shared = keeper->shop->arena.shared;
	u64 last_answer = 0;
	int result = keeper->command ? execs_expect(&keeper->execs, keeper->shop, keeper->command,
						    AT_FDCWD, keeper->program) :
				       0;

	keeper->error = result < 0 ? -result : 0;
	prctl(PR_SET_TIMERSLACK, BUSY_WAIT_NS / 2);
	sem_post(&keeper->is_ready);
	while (!READ_ONCE(keeper->stops)) {
		u32 rung = smp_load_acquire(&shared->doorbell);
		bool has_spinners = READ_ONCE(shared->has_spinners);

		execs_poll(&keeper->execs, keeper->shop);
		if (answer_all(keeper))
			last_answer = monotonic_ns();
		futex(&shared->doorbell, FUTEX_WAIT, rung,
		      (keeper->execs.list.count || has_spinners) &&
				      monotonic_ns() < last_answer + BUSY_NS ?
			      BUSY_WAIT_NS :
		      keeper->execs.list.count || has_spinners ? SPINNER_WAIT_NS :
								 IDLE_WAIT_NS);
	}
	execs_forget(&keeper->execs, 0);
	return NULL;
}

u32 count_free(const struct arena *arena)
{
	u32 count = 0;

	for (u32 i = 0; i < (arena->image->nr_blocks + 63) / 64; i++)
		count += __builtin_popcountll(READ_ONCE(arena->shared->free_blocks[i]));
	for (u32 i = 0; i < AGENT_SLOTS / 64; i++)
		count += __builtin_popcountll(READ_ONCE(arena->shared->free_slots[i]));
	return count;
}

/* However this thread ends, the kernel marks the word. */
static void watch_over(u32 *word)
{
	static struct robust_list_head head;
	static struct robust_list entry = { &head.list };

	head = (struct robust_list_head){ { &entry }, (char *)word - (char *)&entry };
	*word = gettid();
	syscall(SYS_set_robust_list, &head, sizeof(head));
}

static void *tick(void *data)
{
	struct keeper *keeper = data;
	struct arena *arena = &keeper->shop->arena;
	u32 wake_after = arena->image->nr_blocks / 4 < WAKE_AFTER ? arena->image->nr_blocks / 4 :
								    WAKE_AFTER;
	u32 quiet = 0, snapshots = 0, last_free = 0;
	u64 next_clock = 0;

	watch_over(&arena->image->tool_thread);
	sem_post(&keeper->is_ready);
	while (!READ_ONCE(keeper->stops)) {
		u32 nr_free = count_free(arena), asked = READ_ONCE(arena->shared->snapshots);

		WRITE_ONCE(arena->image->heartbeat, arena->image->heartbeat + 1);
		if (nr_free + wake_after <= READ_ONCE(keeper->free_at_look) || asked != snapshots ||
		    READ_ONCE(arena->shared->exit_status))
			eventfd_write(keeper->wake_fd, 1);
		if (monotonic_ns() >= next_clock) {
			arena_set_clock(arena);
			next_clock = monotonic_ns() + CLOCK_INTERVAL;
		}
		quiet = nr_free == last_free ? quiet + 1 : 0;
		last_free = nr_free;
		snapshots = asked;
		if (!arena_warm_blocks(arena))
			usleep(quiet < TICKS_TO_IDLE ? TICK_US : IDLE_TICK_US);
	}
	return NULL;
}

static int start_thread(struct keeper *keeper, pthread_t *thread, void *(*work)(void *))
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(thread, NULL, work, keeper);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	while (!error && sem_wait(&keeper->is_ready))
		;
	return error;
}

int keeper_start(struct keeper *keeper)
{
	int error;

	sem_init(&keeper->is_ready, 0, 0);
	arena_set_clock(&keeper->shop->arena);
	keeper->free_at_look = count_free(&keeper->shop->arena);
	keeper->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	error = keeper->wake_fd < 0 ? errno : start_thread(keeper, &keeper->ticker, tick);
	if (error)
		return fail("cannot start a thread: %s", strerror(error));
	error = start_thread(keeper, &keeper->answerer, keep);
	if (error) {
		WRITE_ONCE(keeper->stops, true);
		pthread_join(keeper->ticker, NULL);
		return fail("cannot start a thread: %s", strerror(error));
	}
	keeper->is_running = true;
	if (!keeper->error)
		return 0;
	keeper_stop(keeper);
	return fail(
		"cannot start %s under ptrace: %s; a debugger may have fbtrace's children, or a policy such as Yama's may forbid it",
		keeper->program, strerror(keeper->error));
}

void keeper_stop(struct keeper *keeper)
{
	struct agent_shared *shared = keeper->shop->arena.shared;

	if (!keeper->is_running)
		return;
	keeper->is_running = false;
	WRITE_ONCE(keeper->stops, true);
	fbt_fetch_add(&shared->doorbell, 1);
	futex(&shared->doorbell, FUTEX_WAKE, INT_MAX, 0);
	pthread_join(keeper->answerer, NULL);
	pthread_join(keeper->ticker, NULL);
	free(keeper->execs.list.items);
}
