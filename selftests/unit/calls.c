// SPDX-License-Identifier: GPL-2.0
/* Pairing entries with returns, and repairing broken nesting. */
#include "trace/calls.h"
#include "lib/show.h"

/* One line a step: the thread, any interrupt context, and the call indented by its depth. */
static bool print_step(void *data, const struct step *step)
{
	static const char *const kinds[] = {
		[STEP_ENTER] = "enter",
		[STEP_RETURN] = "return",
		[STEP_LONE_ENTRY] = "lone entry",
		[STEP_LONE_RETURN] = "lone return",
	};
	static const char *const reasons[] = {
		[ABANDON_OPEN] = "open",
		[ABANDON_LOST] = "lost",
		[ABANDON_MISSED] = "missed",
		[ABANDON_SKIPPED] = "skipped",
	};

	if (step->kind == STEP_LOST)
		puts("gap");
	if (step->kind == STEP_LOST || step->kind == STEP_THREAD_END)
		return true;
	printf("%u ", step->thread->task.tid);
	if (step->context != FBTRACE_CONTEXT_TASK)
		printf("%s: ", context_name(step->context));
	printf("%*s%s %s", 2 * step->depth, "",
	       step->kind == STEP_ABANDON ? reasons[step->reason] : kinds[step->kind],
	       step->function->name);
	if (step->kind == STEP_RETURN || step->duration)
		printf(" %llu", step->duration);
	putchar('\n');
	return true;
}

static void print_steps(struct trace *trace)
{
	calls_walk(trace, print_step, NULL);
}

#define CHECK_STEPS(expected) CHECK_TEXT(synth_show(print_steps), expected)

TEST(recursion)
{
	synth_begin();
	enter(10, "f");
	enter(20, "f");
	enter(30, "g");
	leave_by_tail(31, "g");
	leave(40, "f");
	leave(70, "f");
	CHECK_STEPS("7 enter f\n"
		    "7   enter f\n"
		    "7     enter g\n"
		    "7     return g 1\n"
		    "7   return f 20\n"
		    "7 return f 60\n");
}

TEST(migration)
{
	synth_begin();
	enter(10, "f");
	run_task(0, 8, "other");
	enter(20, "f");
	leave(45, "f");
	run_task(1, 7, "cat");
	leave(30, "f");
	CHECK_STEPS("7 enter f\n"
		    "8 enter f\n"
		    "7 return f 20\n"
		    "8 return f 25\n");
}

TEST(idle_tasks_are_apart)
{
	synth_begin();
	run_task(0, 0, "swapper/0");
	enter(10, "f");
	leave(30, "f");
	run_task(1, 0, "swapper/1");
	enter(20, "f");
	leave(70, "f");
	CHECK_STEPS("0 enter f\n"
		    "0 enter f\n"
		    "0 return f 20\n"
		    "0 return f 50\n");
}

TEST(interrupts_count_their_own_depth)
{
	synth_begin();
	enter(10, "f");
	set_context(FBTRACE_CONTEXT_SOFTIRQ);
	enter(20, "f");
	set_context(FBTRACE_CONTEXT_IRQ);
	enter(30, "f");
	leave(31, "f");
	set_context(FBTRACE_CONTEXT_SOFTIRQ);
	leave(40, "f");
	set_context(FBTRACE_CONTEXT_TASK);
	enter(50, "g");
	leave(52, "g");
	leave(60, "f");
	CHECK_STEPS("7 enter f\n"
		    "7 softirq: enter f\n"
		    "7 irq: enter f\n"
		    "7 irq: return f 1\n"
		    "7 softirq: return f 20\n"
		    "7   enter g\n"
		    "7   return g 2\n"
		    "7 return f 50\n");
}

TEST(irq_enter_and_exit_belong_to_the_interrupt)
{
	synth_begin();
	enter(10, "f");
	enter(20, "irq_enter_rcu");
	set_context(FBTRACE_CONTEXT_IRQ);
	leave(21, "irq_enter_rcu");
	enter(30, "irq_exit_rcu");
	set_context(FBTRACE_CONTEXT_TASK);
	enter(31, "idle_cpu");
	leave(33, "idle_cpu");
	leave(35, "irq_exit_rcu");
	leave(50, "f");
	CHECK_STEPS("7 enter f\n"
		    "7 irq: enter irq_enter_rcu\n"
		    "7 irq: return irq_enter_rcu 1\n"
		    "7 irq: enter irq_exit_rcu\n"
		    "7 irq:   enter idle_cpu\n"
		    "7 irq:   return idle_cpu 2\n"
		    "7 irq: return irq_exit_rcu 5\n"
		    "7 return f 40\n");
}

TEST(nmis_and_their_losses_leave_the_task_alone)
{
	synth_begin();
	enter(10, "f");
	run_task(0, 7, "cat");
	leave(50, "f");
	on_lane(0, FBTRACE_LANE_NMI);
	put_task((struct fbtrace_task){ 7, FBTRACE_CONTEXT_NMI, 7, 7, "cat" });
	enter(20, "f");
	lose(1, 30, 30);
	CHECK_STEPS("7 enter f\n"
		    "7 nmi: enter f\n"
		    "gap\n"
		    "7 return f 40\n"
		    "7 nmi: lost f\n");
}

TEST(gap_invents_no_duration)
{
	synth_begin();
	enter(10, "f");
	lose(2, 20, 30);
	leave(40, "f");
	enter(50, "f");
	leave(55, "f");
	CHECK_STEPS("7 enter f\n"
		    "gap\n"
		    "7 lost f\n"
		    "7 lone return f\n"
		    "7 enter f\n"
		    "7 return f 5\n");
}

TEST(gap_elsewhere_matters_if_the_task_was_away)
{
	synth_begin();
	enter(10, "f");
	run_task(0, 7, "cat");
	leave(40, "f");
	run_task(1, 8, "steady");
	enter(11, "f");
	leave(41, "f");
	on_lane(2, FBTRACE_LANE_MAIN);
	lose(2, 20, 30);
	CHECK_STEPS("7 enter f\n"
		    "8 enter f\n"
		    "gap\n"
		    "7 lost f\n"
		    "7 lone return f\n"
		    "8 return f 30\n");
}

TEST(missed_return)
{
	synth_begin();
	miss(5, "g");
	enter(10, "f");
	enter(20, "g");
	miss(30, "g");
	leave(40, "f");
	CHECK_STEPS("7 lone return g\n"
		    "7 enter f\n"
		    "7   enter g\n"
		    "7   missed g\n"
		    "7 return f 30\n");
}

TEST(unmatched_return_closes_nothing)
{
	synth_begin();
	enter(10, "f");
	leave(20, "g");
	leave(30, "f");
	CHECK_STEPS("7 enter f\n"
		    "7   lone return g\n"
		    "7 return f 20\n");
}

TEST(caller_returns_first)
{
	synth_begin();
	enter(10, "f");
	enter(20, "g");
	enter(30, "h");
	leave(40, "f");
	CHECK_STEPS("7 enter f\n"
		    "7   enter g\n"
		    "7     enter h\n"
		    "7     skipped h\n"
		    "7   skipped g\n"
		    "7 return f 30\n");
}

TEST(one_point_opens_no_call)
{
	synth_begin();
	declare("in", .points = FBTRACE_POINT_BIT(FBTRACE_ENTRY));
	declare("out", .points = FBTRACE_POINT_BIT(FBTRACE_RETURN));
	enter(10, "in");
	enter(20, "in");
	leave(30, "out");
	CHECK_STEPS("7 lone entry in\n"
		    "7 lone entry in\n"
		    "7 lone return out\n");
}

TEST(open_calls_close_innermost_first)
{
	synth_begin();
	enter(10, "f");
	enter(20, "g");
	run_task(0, 3, "other");
	enter(30, "f");
	CHECK_STEPS("7 enter f\n"
		    "7   enter g\n"
		    "3 enter f\n"
		    "7   open g\n"
		    "7 open f\n"
		    "3 open f\n");
}

TEST(reused_id_inherits_no_calls)
{
	synth_begin();
	enter(10, "f");
	end_task(20, 7);
	run_task(0, 7, "new");
	leave(30, "f");
	CHECK_STEPS("7 enter f\n"
		    "7 open f\n"
		    "7 lone return f\n");
}

TEST(dying_task_keeps_its_number)
{
	synth_begin();
	put_task((struct fbtrace_task){ .key = 900, .pid = 2, .tid = 2 });
	enter(10, "f");
	put_task((struct fbtrace_task){ .key = 900 });
	leave(20, "f");
	CHECK_STEPS("2 enter f\n"
		    "2 return f 10\n");
}

TEST(skewed_clocks_give_no_negative_duration)
{
	synth_begin();
	enter(100, "f");
	leave(90, "f");
	CHECK_STEPS("7 enter f\n"
		    "7 return f 0\n");
}

TEST(part_folds_into_its_function)
{
	synth_begin();
	declare("f.part.0", .flags = FBTRACE_PROBE_PLAIN_NAME);
	enter(10, "f");
	enter(20, "f.part.0");
	enter(30, "g");
	leave(31, "g");
	leave(40, "f.part.0");
	leave(50, "f");
	/* The head was inlined into this caller, so the part is the call. */
	enter(60, "f.part.0");
	leave(65, "f.part.0");
	CHECK_STEPS("7 enter f\n"
		    "7   enter g\n"
		    "7   return g 1\n"
		    "7 return f 40\n"
		    "7 enter f\n"
		    "7 return f 5\n");
}

TEST(part_named_in_full_is_a_call)
{
	synth_begin();
	enter(10, "f");
	enter(20, "f.part.0");
	leave(40, "f.part.0");
	leave(50, "f");
	CHECK_STEPS("7 enter f\n"
		    "7   enter f.part.0\n"
		    "7   return f.part.0 20\n"
		    "7 return f 40\n");
}

struct tally {
	u64 kinds[STEP_THREAD_END + 1];
	unsigned int deepest;
	bool stop;
};

/* An entry and its return both carry the time of the entry, which exposes a wrong pair. */
static bool count_step(void *data, const struct step *step)
{
	static u64 values[1 << 16];
	struct tally *tally = data;

	CHECK(step->call < ARRAY_SIZE(values));
	if (step->kind == STEP_ENTER)
		values[step->call] = step->event->values[0];
	if (step->kind == STEP_RETURN) {
		CHECK_EQUAL(step->event->values[0], values[step->call]);
		CHECK_EQUAL(step->duration, step->event->time - values[step->call]);
	}
	tally->kinds[step->kind]++;
	if (tally->deepest < step->depth)
		tally->deepest = step->depth;
	return !tally->stop;
}

static struct tally count_steps(bool stop)
{
	struct trace *trace = synth_open();
	struct tally tally = { .stop = stop };

	calls_walk(trace, count_step, &tally);
	CHECK(!trace_close(trace));
	return tally;
}

TEST(depth_is_limited)
{
	struct tally tally;

	synth_begin();
	for (u64 time = 1; time <= 2 * CALLS_MAX_SKIPPED + 5; time++)
		enter(time, "f", time);
	tally = count_steps(false);
	CHECK_EQUAL(tally.deepest, CALLS_MAX_SKIPPED - 1);
	CHECK_EQUAL(tally.kinds[STEP_ENTER], 2 * CALLS_MAX_SKIPPED + 5);
	CHECK_EQUAL(tally.kinds[STEP_ABANDON], tally.kinds[STEP_ENTER]);
}

TEST(stopped_walk_still_ends_its_threads)
{
	struct tally tally;

	synth_begin();
	enter(10, "f", 10);
	enter(20, "f", 20);
	tally = count_steps(true);
	CHECK_EQUAL(tally.kinds[STEP_ENTER], 1);
	CHECK_EQUAL(tally.kinds[STEP_ABANDON], 0);
	CHECK_EQUAL(tally.kinds[STEP_THREAD_END], 1);
}

#define MODEL_CPUS 3
#define MODEL_TASKS 5
#define MODEL_DEPTH 6

struct model_task {
	u64 starts[MODEL_DEPTH];
	unsigned int depth;
	u32 cpu;
};

struct model_cpu {
	u32 tid; /* that was introduced last */
	u64 to_lose;
	struct fbtrace_gap gap;
};

/* Returns false if the event is lost. */
static bool prepare_model_cpu(struct model_cpu *cpu, u64 time)
{
	if (!cpu->to_lose && !random_below(100))
		cpu->to_lose = 1 + random_below(8);
	if (cpu->to_lose) {
		cpu->to_lose--;
		cpu->gap = (struct fbtrace_gap){ cpu->gap.count + 1, cpu->gap.first ?: time, time };
		return false;
	}
	if (cpu->gap.count) {
		lose(cpu->gap.count, cpu->gap.first, cpu->gap.last);
		*cpu = (struct model_cpu){};
	}
	return true;
}

/* One recursive function is the worst case: any return fits any entry. */
TEST(random_losses_and_migrations_never_mispair)
{
	struct model_task tasks[MODEL_TASKS] = {};
	struct model_cpu cpus[MODEL_CPUS] = {};
	struct tally tally;

	synth_begin();
	for (u64 time = 1; time <= 40000; time++) {
		u32 tid = 1 + random_below(MODEL_TASKS);
		struct model_task *task = &tasks[tid - 1];
		bool enters = !task->depth || (task->depth < MODEL_DEPTH && random_below(2));
		u64 start = enters ? (task->starts[task->depth++] = time) :
				     task->starts[--task->depth];

		if (!random_below(4)) {
			cpus[task->cpu].tid = 0;
			task->cpu = random_below(MODEL_CPUS);
		}
		on_lane(task->cpu, FBTRACE_LANE_MAIN);
		if (!prepare_model_cpu(&cpus[task->cpu], time))
			continue;
		if (cpus[task->cpu].tid != tid)
			run_task(task->cpu, tid, "task");
		cpus[task->cpu].tid = tid;
		put_record(time, site_id("f", enters ? AT_ENTRY : AT_RETURN), &start, 1);
	}
	for (u32 cpu = 0; cpu < MODEL_CPUS; cpu++) {
		on_lane(cpu, FBTRACE_LANE_MAIN);
		if (cpus[cpu].gap.count)
			lose(cpus[cpu].gap.count, cpus[cpu].gap.first, cpus[cpu].gap.last);
	}
	tally = count_steps(false);
	CHECK(tally.kinds[STEP_RETURN] > 5000 && tally.kinds[STEP_LOST] > 100);
	CHECK_EQUAL(tally.kinds[STEP_ENTER], tally.kinds[STEP_RETURN] + tally.kinds[STEP_ABANDON]);
}
