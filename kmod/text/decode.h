/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a function's sites. */
#ifndef FBT_TEXT_DECODE_H
#define FBT_TEXT_DECODE_H

#include "text/func.h"

enum fbtrace_refusal fbt_decode(struct fbt_func *func);
enum fbtrace_refusal fbt_decode_first(struct fbt_func *func);

#endif
