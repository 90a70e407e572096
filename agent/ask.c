// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/prctl.h>

#include "agent/ask.h"
#include "agent/system.h"

/* With no heartbeat for this many naps, the tool has been stopped. */
#define PATIENCE 100
/* A tool that dies while patching leaves a helper, which finishes well within this many. */
#define LAST_NAPS 20

static bool has_given_up, has_ptracer;

void ask_keep_ptracer(void)
{
	has_ptracer = true;
}

static enum agent_phase phase_of(u32 state)
{
	return state % AGENT_PHASES;
}

/* Returns the state that it ends in. */
static u32 await_answer(struct agent_mailbox *mailbox, u32 number)
{
	u32 heartbeat = READ_ONCE(image.heartbeat), patience = PATIENCE, last_naps = LAST_NAPS;

	for (;;) {
		u32 state = smp_load_acquire(&mailbox->state);

		if (state != number + AGENT_ASKED && state != number + AGENT_TAKEN)
			return state;
		if (heartbeat != READ_ONCE(image.heartbeat))
			patience = PATIENCE;
		heartbeat = READ_ONCE(image.heartbeat);
		if (phase_of(state) == AGENT_TAKEN ?
			    !tool_lives() && !last_naps-- :
			    (!recording_is_on() || !patience--) &&
				    try_cmpxchg(&mailbox->state, &state, number)) {
			has_given_up = true;
			return number;
		}
		system_nap(&mailbox->state, state);
	}
}

/* Returns false if a signal handler has used the mailbox meanwhile. */
static bool try_asking(struct thread *thread, struct agent_mailbox *letter, void *bytes)
{
	struct agent_mailbox *mailbox = &thread->slot->mailbox;
	u32 number = ++thread->nr_questions * AGENT_PHASES, state = READ_ONCE(mailbox->state);

	state = await_answer(mailbox, state - phase_of(state));
	if (!try_cmpxchg(&mailbox->state, &state, number))
		return false;
	mailbox->question = letter->question;
	mailbox->operands[0] = letter->operands[0];
	mailbox->operands[1] = letter->operands[1];
	state = number;
	if (!try_cmpxchg(&mailbox->state, &state, number + AGENT_ASKED))
		return false;
	agent_set_bit(image.shared->asking, thread->index);
	fbt_fetch_add(&image.shared->doorbell, 1);
	system_call(__NR_futex, (long)&image.shared->doorbell, FUTEX_WAKE, 1, 0, 0);

	state = await_answer(mailbox, number);
	letter->answer = state == number + AGENT_ANSWERED ? READ_ONCE(mailbox->answer) : AGENT_NO;
	if (bytes && letter->answer > (s64)letter->operands[1])
		letter->answer = AGENT_NO;
	if (bytes && letter->answer > 0)
		__builtin_memcpy(bytes, thread->slot->bytes, letter->answer);
	smp_rmb();
	return READ_ONCE(thread->nr_questions) * AGENT_PHASES == number;
}

static s64 ask_once(struct thread *thread, struct agent_mailbox letter, void *bytes)
{
	do {
		if (has_given_up || !recording_is_on())
			return AGENT_NO;
	} while (!try_asking(thread, &letter, bytes));
	return letter.answer;
}

s64 ask(struct thread *thread, enum agent_question question, u64 first, u64 second, void *bytes)
{
	struct agent_mailbox letter = { .question = question, .operands = { first, second } };
	s64 answer = ask_once(thread, letter, bytes);

	if (answer != AGENT_LET_ME_IN)
		return answer;
	if (!has_ptracer)
		system_call(__NR_prctl, PR_SET_PTRACER, image.tool_pid, 0, 0, 0);
	letter.question |= AGENT_ASKS_AGAIN;
	answer = ask_once(thread, letter, bytes);
	return answer == AGENT_LET_ME_IN ? AGENT_NO : answer;
}
