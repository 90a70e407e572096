/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The only writer of kernel text.
 *
 * Callers say what they want, and a commit makes the text match:
 *
 *	fbt_text_begin();
 *	fbt_text_open(...);
 *	fbt_text_claim(...);	decodes, checks and plans; writes nothing
 *	fbt_text_end();
 *	fbt_text_commit();	on failure, release the claims and commit again
 *
 * A patched site that nobody listens to just passes control on, so no event
 * depends on the order in which the bytes change. Callers hold fbt_lock.
 */
#ifndef FBT_TEXT_TEXT_H
#define FBT_TEXT_TEXT_H

#include "text/func.h"

int fbt_text_init(void);
void fbt_text_exit(void);

struct fbt_func *fbt_text_find(unsigned long addr);

void fbt_text_begin(void);
/* Vets the function, and has the next commit look at it. */
enum fbtrace_refusal fbt_text_open(struct fbt_object *object, unsigned long addr,
				   struct fbt_func **func);
enum fbtrace_refusal fbt_text_claim(struct fbt_func *func, enum fbtrace_point point,
				    enum fbtrace_engine engine);
/* Takes one that has been planned, with its user. */
void fbt_text_add_inner(struct fbt_func *func, struct fbt_inner *inner);
void fbt_text_end(void);
void fbt_text_release(struct fbt_func *func, enum fbtrace_point point);
void fbt_text_release_inner(struct fbt_inner *inner);
int fbt_text_commit(void);

void fbt_text_forget(const struct fbt_object *object, bool init_only);
bool fbt_text_is_restored(void);

#endif
