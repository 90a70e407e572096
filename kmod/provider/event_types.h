/* SPDX-License-Identifier: GPL-2.0 */
/* The types of typed events. Once registered, one lasts until the module is unloaded. */
#ifndef FBT_PROVIDER_EVENT_TYPES_H
#define FBT_PROVIDER_EVENT_TYPES_H

#include <fbtrace/event.h>

/* Sets the id. With -EEXIST, a user's @type becomes the one that has the name. */
int fbt_type_register(struct fbtrace_event_type *type, bool for_user);
const struct fbtrace_event_type *fbt_type_find(unsigned int id);
void fbt_types_exit(void);

#endif
