// SPDX-License-Identifier: GPL-2.0
/* Signal handlers that unwind from wherever they have interrupted the program. */
#include "scene.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <unwind.h>

#define TRAP_FLAG 0x100

struct walk {
	uintptr_t saved[6]; /* the registers that a callee must keep, in the frame that is sought */
	bool has_arrived;
};

static volatile uintptr_t sought;
static struct walk first;
static long steps, astray;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
	static const int numbers[] = { 3, 6, 12, 13, 14, 15 };
	struct walk *walk = (struct walk *)data;

	if (_Unwind_GetIP(context) != sought)
		return _URC_NO_REASON;
	for (int i = 0; i < 6; i++)
		walk->saved[i] = _Unwind_GetGR(context, numbers[i]);
	walk->has_arrived = true;
	return _URC_END_OF_STACK;
}

/* The C library uses libgcc's unwinder, whichever the program has. */
static bool is_in_backtrace(void)
{
	void *frames[64];

	for (int i = backtrace(frames, 64); i--;) {
		if ((uintptr_t)frames[i] == sought)
			return true;
	}
	return false;
}

static void on_step(int, siginfo_t *, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	struct walk walk = {};

	*flags = sought ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
	if (!sought)
		return;
	if (arguments[2])
		walk.has_arrived = is_in_backtrace();
	else
		_Unwind_Backtrace(visit, &walk);
	if (!steps++)
		first = walk;
	astray += !walk.has_arrived || memcmp(walk.saved, first.saved, sizeof(walk.saved)) != 0;
}

OPAQUE int compare(const void *a, const void *b)
{
	COUNT();
	return *(const int *)a - *(const int *)b;
}

/* Its entry's patch has to take in the call, and its return's has to lie in the padding before. */
extern "C" void cramped(void);
asm(".text; .type leaf, @function; leaf: .cfi_startproc\n"
    "	nopl 0(%rax, %rax); ret; .cfi_endproc; .size leaf, . - leaf; .fill 32, 1, 0xcc\n"
    ".type cramped, @function; cramped: .cfi_startproc\n"
    "	push %rbx; .cfi_adjust_cfa_offset 8; call leaf; pop %rbx; .cfi_adjust_cfa_offset -8\n"
    "	ret; .cfi_endproc; .size cramped, . - cramped\n"
    ".type next, @function; next: .cfi_startproc\n"
    "	mov $1, %eax; ret; .cfi_endproc; .size next, . - next; .p2align 4\n");

/* These two keep their return address in a register for a while. */
OPAQUE void jump_and_fork(void)
{
	jmp_buf place;
	pid_t child;

	if (!setjmp(place))
		longjmp(place, 1);
	child = vfork();
	if (!child)
		_exit(0);
	await(child);
}

OPAQUE long work(const char *text)
{
	int numbers[] = { 3, 1, 2 };
	char *line = (char *)malloc(64);

	COUNT();
	qsort(numbers, 3, sizeof(*numbers), compare);
	/* In glibc 2.41, strdup() and strtod() run through padding that has no unwind data. */
	CHECK(snprintf(line, 64, "%s %d %ld", text, numbers[0], strtol(text, NULL, 0)) > 0);
	free(line);
	cramped();
	jump_and_fork();
	return step(numbers[2]);
}

OPAQUE void step_through(void)
{
	sought = (uintptr_t)__builtin_return_address(0);
	raise(SIGTRAP);
	work("2.5");
	sought = 0;
}

SCENE(every_instruction)
{
	struct sigaction action = {};

	/* The first call binds the library's functions. */
	work("2.5");
	action.sa_sigaction = on_step;
	action.sa_flags = SA_SIGINFO;
	CHECK(!sigaction(SIGTRAP, &action, NULL));
	step_through();
	printf("%ld astray\n", astray);
	fprintf(stderr, "%ld steps\n", steps);
}

static void on_fault(int)
{
	throw 7;
}

OPAQUE int load(const int *from)
{
	return *from;
}

OPAQUE int catch_own(const int *from)
{
	try {
		return *from;
	} catch (int number) {
		return number;
	}
}

OPAQUE int catch_callees(const int *from)
{
	COUNT();
	try {
		return load(from);
	} catch (int number) {
		return number + 1;
	}
}

static void throw_at_faults(void)
{
	struct sigaction action = {};

	action.sa_handler = on_fault;
	action.sa_flags = SA_NODEFER;
	CHECK(!sigaction(SIGSEGV, &action, NULL));
}

SCENE(faults_throw)
{
	throw_at_faults();
	for (int i = 0; i < 3; i++)
		CHECK(catch_own(NULL) == 7 && catch_callees(NULL) == 8);
}

static void *keep_faulting(void *)
{
	for (;;)
		CHECK(catch_callees(NULL) == 8);
}

SCENE(faults_go_on)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	throw_at_faults();
	start_thread(keep_faulting, NULL);
	meet_test();
	_exit(0);
}

OPAQUE void *keep_spinning(void *)
{
	static volatile long turns;

	for (;;) {
		if (++turns % 3)
			turns += 2;
	}
}

SCENE(loop_goes_on)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	start_thread(keep_spinning, NULL);
	meet_test();
	_exit(0);
}
