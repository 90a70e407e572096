// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "inject/proc.h"
#include "inject/tracee.h"

#define OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define SYSCALL_SIZE 2
#define PATIENCE_NS (2 * NSEC_PER_SEC)

/* The kernel's own errors for a system call that is to be made again. */
#define ERESTARTSYS 512
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

int tracee_seize(pid_t tid)
{
	return ptrace(PTRACE_SEIZE, tid, 0, OPTIONS) ? errno : 0;
}

void tracee_interrupt(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

/* Returns what stopped it, 0 if it runs, or -1 if it has gone. The command's end is left for its parent. */
static int next_stop(pid_t tid, int flags)
{
	struct proc_status status;
	siginfo_t info = {};

	if (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | __WALL | WNOWAIT | flags))
		return -1;
	if (!info.si_pid)
		return 0;
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		return info.si_status;
	if (!proc_status(tid, &status) || status.ppid != (u32)getpid() || status.pid != (u32)tid)
		waitid(P_PID, tid, &info, WEXITED | __WALL | WNOHANG);
	return -1;
}

/* Our stop has made epoll_wait() or the like fail. It is to go on, unless a handler runs after all. */
static bool take_registers(struct tracee *tracee)
{
	struct user_regs_struct *regs = &tracee->regs;

	if (ptrace(PTRACE_GETREGS, tracee->tid, 0, regs))
		return false;
	if ((s64)regs->orig_rax < 0 || (s64)regs->rax != -EINTR || regs->orig_rax == SYS_close)
		return true;
	regs->rax = -ERESTARTNOHAND;
	return !ptrace(PTRACE_SETREGS, tracee->tid, 0, regs);
}

enum stop tracee_poll(struct tracee *tracee, bool is_interrupted)
{
	int stop = next_stop(tracee->tid, WNOHANG), event = stop >> 8;

	if (stop <= 0)
		return stop ? STOP_GONE : STOP_NONE;
	/* A thread that has taken its leader's id heeds no request until this has been collected. */
	if (event == PTRACE_EVENT_EXEC) {
		waitid(P_PID, tracee->tid, &(siginfo_t){}, WSTOPPED | WNOHANG | __WALL);
		return STOP_EXEC;
	}
	if (event && is_interrupted)
		return take_registers(tracee) ? STOP_HELD : STOP_NONE;
	if (event && (stop & 0xff) != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tracee->tid, 0, 0);
		return STOP_NONE;
	}
	/* Any stop uses up an interrupt. */
	if (is_interrupted)
		tracee_interrupt(tracee->tid);
	ptrace(PTRACE_CONT, tracee->tid, 0, event ? 0 : stop);
	return STOP_NONE;
}

enum stop tracee_await(struct tracee *tracee)
{
	u64 start = monotonic_ns();
	enum stop stop;

	while (!(stop = tracee_poll(tracee, true)) && monotonic_ns() - start < PATIENCE_NS)
		usleep((monotonic_ns() - start) / 10000);
	return stop;
}

/* Only SIGSTOP can come meanwhile. It takes effect once we let go. */
static bool run_to_syscall_stop(struct tracee *tracee)
{
	for (int signal = 0, stop;; signal = stop >> 8 ? 0 : stop) {
		if (ptrace(PTRACE_SYSCALL, tracee->tid, 0, signal))
			return false;
		stop = next_stop(tracee->tid, 0);
		if (stop < 0 || stop == SYSCALL_STOP)
			return stop > 0;
	}
}

bool tracee_finish_exec(struct tracee *tracee)
{
	return run_to_syscall_stop(tracee) &&
	       !ptrace(PTRACE_GETREGS, tracee->tid, 0, &tracee->regs);
}

static void put_load(struct text *code, const char *opcode, u64 value)
{
	text_add(code, opcode);
	text_add_bytes(code, &value, sizeof(value));
}

/* A system call, and for if we should die then, all that it takes to go on as if nothing had been. */
static bool write_gadget(const struct tracee *tracee)
{
	const struct user_regs_struct *regs = &tracee->regs;
	s64 error = (s64)regs->orig_rax < 0 ? 0 : -(s64)regs->rax;
	bool restarts = error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK;
	struct text code = {};
	bool is_written;

	text_add(&code, "\x0f\x05");
	put_load(&code, "\x48\xb8", SYS_rt_sigprocmask);
	text_add_bytes(&code, "\xbf\x02\0\0\0\xba\0\0\0\0\x41\xba\x08\0\0\0",
		       16); /* SIG_SETMASK, NULL, 8 */
	put_load(&code, "\x48\xbe", tracee->gadget + GADGET_SIZE - sizeof(u64));
	text_add(&code, "\x0f\x05");
	put_load(&code, "\x48\xb8",
		 !restarts			? regs->rax :
		 error == ERESTART_RESTARTBLOCK ? SYS_restart_syscall :
						  regs->orig_rax);
	put_load(&code, "\x48\xb9", regs->rcx);
	put_load(&code, "\x48\xba", regs->rdx);
	put_load(&code, "\x48\xbe", regs->rsi);
	put_load(&code, "\x48\xbf", regs->rdi);
	put_load(&code, "\x49\xb8", regs->r8);
	put_load(&code, "\x49\xb9", regs->r9);
	put_load(&code, "\x49\xba", regs->r10);
	put_load(&code, "\x49\xbb", regs->r11);
	text_add_bytes(&code, "\xff\x25\0\0\0\0", 6); /* jmp *0(%rip) */
	put_load(&code, "", regs->rip - (restarts ? SYSCALL_SIZE : 0));
	text_add_spaces(&code, GADGET_SIZE - sizeof(u64) - code.length);
	put_load(&code, "", tracee->signal_mask);
	is_written = memory_write(tracee->memory, tracee->gadget, code.data, code.length);
	text_free(&code);
	return is_written;
}

static const u8 zeroes[GADGET_SIZE];

/* Code seldom fills its last page. One gadget may have been left there, by a tool that was killed. */
static u64 find_gadget_room(int memory, const struct maps *maps)
{
	u8 tail[2 * GADGET_SIZE];

	for (size_t i = maps->list.count; i--;) {
		const struct region *region = &maps->list.items[i];

		if (!region->is_code || region->is_shared ||
		    (!region->code.inode && strcmp(region->code.path, "[vdso]") != 0) ||
		    !memory_read(memory, region->code.end - sizeof(tail), tail, sizeof(tail)))
			continue;
		if (!memcmp(tail, zeroes, GADGET_SIZE) &&
		    !memcmp(tail + GADGET_SIZE, zeroes, GADGET_SIZE))
			return region->code.end - GADGET_SIZE;
	}
	return 0;
}

/* A filter that we have too is a container's, and lets us do as much ourselves. */
static bool may_make_calls(const struct tracee *tracee)
{
	struct proc_status own, other;

	return (proc_status(getpid(), &own) && proc_status(tracee->tid, &other) &&
		other.filters <= own.filters) ||
	       !ptrace(PTRACE_SETOPTIONS, tracee->tid, 0, OPTIONS | PTRACE_O_SUSPEND_SECCOMP);
}

const char *tracee_begin_calls(struct tracee *tracee, int memory, const struct maps *maps)
{
	if (!may_make_calls(tracee))
		return "it has a seccomp filter, which could kill it for the agent's sake";
	tracee->memory = memory;
	tracee->gadget = find_gadget_room(memory, maps);
	if (tracee->gadget &&
	    !ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(u64), &tracee->signal_mask) &&
	    write_gadget(tracee))
		return NULL;
	tracee->gadget = 0;
	return "its code cannot be written through /proc/PID/mem, which proc_mem.force_override=never forbids";
}

long tracee_call(struct tracee *tracee, long number, const u64 operands[6])
{
	struct user_regs_struct regs = tracee->regs;

	regs.rip = tracee->gadget;
	regs.orig_rax = -1;
	regs.rax = number;
	regs.rdi = operands[0];
	regs.rsi = operands[1];
	regs.rdx = operands[2];
	regs.r10 = operands[3];
	regs.r8 = operands[4];
	regs.r9 = operands[5];
	if (ptrace(PTRACE_SETREGS, tracee->tid, 0, &regs) ||
	    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof(u64), &(u64){ ~0ULL }) ||
	    !run_to_syscall_stop(tracee) || !run_to_syscall_stop(tracee) ||
	    ptrace(PTRACE_GETREGS, tracee->tid, 0, &regs))
		return -ESRCH;
	return (long)regs.rax;
}

/* The interrupt makes it pass through the kernel's code for signals, which restarts a system call. */
void tracee_end_calls(struct tracee *tracee)
{
	if (!tracee->gadget)
		return;
	ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof(u64), &tracee->signal_mask);
	tracee_interrupt(tracee->tid);
	ptrace(PTRACE_SETREGS, tracee->tid, 0, &tracee->regs);
	memory_write(tracee->memory, tracee->gadget, zeroes, GADGET_SIZE);
	tracee->gadget = 0;
}

void tracee_release(struct tracee *tracee)
{
	tracee_end_calls(tracee);
	ptrace(PTRACE_SETREGS, tracee->tid, 0, &tracee->regs);
	/* It fails for one that has just been killed, whose parent would then wait for us. */
	if (ptrace(PTRACE_DETACH, tracee->tid, 0, 0))
		tracee_await(tracee);
}
