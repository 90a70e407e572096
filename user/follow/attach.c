// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "follow/attach.h"
#include "follow/detach.h"
#include "follow/hold.h"
#include "follow/loads.h"
#include "inject/install.h"
#include "inject/proc.h"

#define USER_CS 0x33
#define MAX_TRIES 100
#define PAUSE_US 2000
#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

struct job {
	struct workshop *shop;
	pid_t pid;
};

/* What the helper tells the tool. */
struct outcome {
	u64 held;
	char why[512];
};

static int yama_scope(void)
{
	FILE *file = fopen(YAMA_SCOPE, "re");
	int scope = file ? fgetc(file) - '0' : 0;

	if (file)
		fclose(file);
	return scope;
}

static int explain_refusal(pid_t pid, const struct proc_status *status)
{
	char tracer[16] = "another process";

	if (status->tracer) {
		proc_comm((pid_t)status->tracer, tracer);
		return fail("cannot attach to process %d: %s (%u) is debugging or tracing it", pid,
			    tracer, status->tracer);
	}
	if (status->uid != getuid())
		return fail(
			"cannot attach to process %d: it belongs to another user (uid %u); that takes root, or CAP_SYS_PTRACE",
			pid, status->uid);
	if (yama_scope() > 0)
		return fail("cannot attach to process %d: Yama forbids it (" YAMA_SCOPE
			    " is %d); be root, or have fbtrace start the program",
			    pid, yama_scope());
	return fail(
		"cannot attach to process %d: it is not dumpable, as after changing its ids, or a security policy forbids ptrace",
		pid);
}

static int remove_old_agents(pid_t pid, int memory)
{
	struct maps maps = maps_read(live_thread(pid));
	struct agent_header image;
	int result = 0, error;

	for (u64 base = 0; !result && (base = find_agent(&maps, base));) {
		if (!memory_read(memory, base, &image, sizeof(image)) ||
		    strncmp(image.version, ARENA_VERSION, sizeof(image.version)) != 0)
			result = fail(
				"cannot attach to process %d: another version of fbtrace has left its agent there",
				pid);
		else if (!(image.tool_thread & FUTEX_OWNER_DIED))
			result = fail(
				"cannot attach to process %d: fbtrace (%u) is tracing it already",
				pid, image.tool_pid);
		else if ((error = detach_agent(pid, base)))
			result = fail(
				"cannot attach to process %d: an earlier recording's agent cannot be taken out: %s",
				pid, error == EAGAIN ? "a thread stays in it" : strerror(error));
	}
	maps_free(&maps);
	return result;
}

int attach_check(pid_t pid)
{
	pid_t tid = live_thread(pid);
	struct proc_status status;
	int memory, result;

	/* The helper of a tool that has just been killed may still be at work. */
	for (int tries = 0; tid && proc_status(tid, &status) && status.tracer && tries < MAX_TRIES;
	     tries++)
		usleep(PAUSE_US);
	if (!tid || !proc_status(tid, &status))
		return fail("there is no process %d", pid);
	if (status.pid != (u32)pid || pid == getpid())
		return fail(pid == getpid() ? "process %d is fbtrace itself" :
					      "%d is a thread; give its process, %u",
			    pid, status.pid);
	memory = status.tracer ? -1 : proc_memory(tid);
	if (memory < 0)
		return explain_refusal(pid, &status);
	result = remove_old_agents(pid, memory);
	close(memory);
	return result;
}

/* Past the place of the hook before it, such a call would make a thread that the agent has not seen. */
static bool is_about_to_clone(const struct hold *hold, const struct tracee *thread)
{
	const struct user_regs_struct *regs = &thread->regs;
	u64 number = (s64)regs->orig_rax >= 0 && (s64)regs->rax < 0 ? regs->orig_rax : regs->rax;
	u8 next[2];

	if (number != SYS_clone && number != SYS_clone3 && number != SYS_fork &&
	    number != SYS_vfork)
		return false;
	return number != regs->rax || (memory_read(hold->memory, regs->rip, next, sizeof(next)) &&
				       !memcmp(next, "\x0f\x05", sizeof(next)));
}

struct moving {
	struct hold *hold;
	const struct patching *patching;
	const struct agent_load *load;
};

static u64 take_detour(void *data, u64 addr)
{
	const struct moving *moving = data;
	const struct detour *detour =
		stubs_detour_at(&moving->patching->stubs, addr - moving->load->bias);

	return detour ? moving->load->stubs + detour->stub : addr;
}

static void move_threads(void *hold, const struct patching *patching, const struct agent_load *load)
{
	hold_visit_places(hold, take_detour, &(struct moving){ hold, patching, load });
}

static void seat_thread(struct arena *arena, struct hold *hold, struct tracee *thread)
{
	u64 room = (u64)arena->image->is_same_process + FBT_CHUNK_SIZE / 2;
	stack_t stack = {};

	thread->memory = hold->memory;

	if (!tracee_begin_calls(thread, hold->memory, &hold->maps) &&
	    !TRACEE_CALL(thread, SYS_sigaltstack, 0, room))
		memory_read(hold->memory, room, &stack, sizeof(stack));
	install_thread(arena, thread, 0,
		       (struct agent_span){ (u64)stack.ss_sp, (u64)stack.ss_sp + stack.ss_size });
	tracee_end_calls(thread);
}

static const char *check_threads(const struct hold *hold, int *error)
{
	vec_for_each(thread, &hold->threads) {
		struct proc_status status;

		if (proc_status(thread->tid, &status) && status.is_strict)
			return "it is in seccomp's strict mode, which takes the TSC away";
		if (thread->regs.cs != USER_CS)
			return "it is a 32-bit program";
		if (thread->regs.gs_base)
			return "it uses the GS register, as the agent does";
		*error = is_about_to_clone(hold, thread) ? EAGAIN : *error;
	}
	return NULL;
}

static const char *install(struct loading *loading, struct hold *hold,
			   const struct patching *executable)
{
	struct arena *arena = &loading->shop->arena;
	const char *why = tracee_begin_calls(loading->caller, hold->memory, &hold->maps) ?:
				  install_agent(arena, loading->caller);

	tracee_end_calls(loading->caller);
	if (why)
		return why;
	vec_for_each(thread, &hold->threads)
		seat_thread(arena, hold, thread);
	why = tracee_begin_calls(loading->caller, hold->memory, &hold->maps);
	if (!why &&
	    (!loading_patch(loading, executable) || loading->is_unsafe || loading->has_failed))
		why = loading->shop->desk.news.warnings.count ?
			      loading->shop->desk.news.warnings.items[0] :
			      "its memory cannot be written";
	return why;
}

static int attach(void *data, void *result)
{
	const struct job *job = data;
	struct outcome *outcome = result;
	const struct patching *executable;
	struct loading loading = { job->shop, .on_load = move_threads };
	const char *why;
	struct hold hold;
	int error = hold_begin(&hold, job->pid);

	if (error)
		return error;
	job->shop->patchings.is_closed = true;
	job->shop->desk = (struct newsdesk){};
	loading.caller = hold.threads.items;
	loading.tid = loading.caller->tid;
	loading.memory = hold.memory;
	loading.data = &hold;
	executable = loading_begin(&loading);
	if (executable)
		loading_plan(&loading, executable);
	why = check_threads(&hold, &error);
	if (!executable || loading.is_incomplete)
		error = EAGAIN;
	if (!why && !error)
		why = install(&loading, &hold, executable);
	snprintf(outcome->why, sizeof(outcome->why), "%s", why ?: "");
	outcome->held = hold_end(&hold);
	loading_end(&loading);
	return why ? EINVAL : error;
}

/* All the planning is done while it still runs. */
static int plan(struct workshop *shop, pid_t pid)
{
	struct loading loading = { shop, live_thread(pid) };
	const struct patching *executable = loading_begin(&loading);
	int result = 0;

	if (!executable || executable->is_go)
		result = fail("cannot attach to process %d: %s", pid,
			      executable ? obstacle_text(OBSTACLE_GO) :
					   "it has ended, or its executable cannot be read");
	else
		loading_plan(&loading, executable);
	workshop_publish(shop);
	workshop_tell_maps(shop, pid, &loading.maps);
	loading_end(&loading);
	return result;
}

int attach_process(struct workshop *shop, pid_t pid, u64 *held)
{
	struct outcome outcome = {};
	struct proc_status status;
	int error = EAGAIN;

	for (int tries = 0; error == EAGAIN && tries < MAX_TRIES; tries++) {
		if (tries)
			usleep(PAUSE_US);
		if (plan(shop, pid))
			return -1;
		error = run_in_helper(attach, &(struct job){ shop, pid }, &outcome,
				      sizeof(outcome));
	}
	*held = outcome.held;
	if (!error)
		return 0;
	if (error == EPERM && proc_status(pid, &status))
		return explain_refusal(pid, &status);
	if (*outcome.why)
		detach_agent(pid, arena_base(&shop->arena));
	return fail("cannot attach to process %d: %s", pid,
		    *outcome.why       ? outcome.why :
		    error == ETIMEDOUT ? "one of its threads does not stop" :
					 strerror(error));
}
