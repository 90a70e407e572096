/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_DEVICE_H
#define FBT_DEVICE_H

int fbt_device_init(void);
void fbt_device_exit(void);

#endif
