/* SPDX-License-Identifier: GPL-2.0 */
/* Freeing what probe context may still be in. */
#ifndef FBT_TEXT_REAP_H
#define FBT_TEXT_REAP_H

#include "text/func.h"

/* For one whose spots were never published. */
void fbt_inner_free(struct fbt_inner *inner);
void fbt_reap(struct fbt_func *func);
void fbt_reap_inner(struct fbt_inner *inner);
void fbt_reap_start(void);
void fbt_reap_wait(void);

#endif
