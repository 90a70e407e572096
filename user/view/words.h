/* SPDX-License-Identifier: GPL-2.0 */
/* Phrases that several views share. */
#ifndef VIEW_WORDS_H
#define VIEW_WORDS_H

#include "trace/calls.h"

/* "cat-712" */
void text_add_task(struct text *text, const struct fbtrace_task *task);
/* "+0x19c" */
void text_add_offset(struct text *text, s32 offset);
/* "12 events lost on CPU 0 over 1.204 ms" */
void text_add_loss(struct text *text, const struct event *lost);
/* "asleep 3.900 ms, woken by jbd2/loop0-8-97, then runnable 12.000 us" */
void text_add_pause(struct text *text, const struct pause *pause);
/* "  (asleep 3.900 ms, runnable 12.000 us)", or nothing for a call that kept the CPU */
void text_add_time_off_cpu(struct text *text, const struct step *step);
/* A remark in brackets, coloured as a warning. */
void text_add_mark(struct text *text, const char *mark);

void json_task(struct text *text, const struct fbtrace_task *task);
void json_function(struct text *text, const struct function *function);

/* Of an event that a step has. */
const char *event_kind_name(enum event_kind kind);
const char *state_name(enum fbtrace_task_state state);
const char *abandon_mark(enum abandon_reason reason);
/* Or NULL. */
const char *lone_return_mark(const struct step *step);

#endif
