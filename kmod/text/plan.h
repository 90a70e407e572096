/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing an engine for each site. */
#ifndef FBT_TEXT_PLAN_H
#define FBT_TEXT_PLAN_H

#include "text/func.h"

enum fbtrace_refusal fbt_plan_point(struct fbt_func *func, enum fbtrace_point point,
				    enum fbtrace_engine engine);
enum fbtrace_engine fbt_plan_exit(struct fbt_site *site, enum fbtrace_engine engine);

#endif
