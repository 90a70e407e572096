/* SPDX-License-Identifier: GPL-2.0 */
/* Watching modules come and go. */
#ifndef FBT_MODULES_H
#define FBT_MODULES_H

int fbt_modules_init(void);
void fbt_modules_exit(void);

#endif
