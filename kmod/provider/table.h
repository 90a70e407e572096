/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_PROVIDER_TABLE_H
#define FBT_PROVIDER_TABLE_H

#include "provider/provider.h"

extern const struct fbt_provider *const fbt_providers[FBTRACE_PROVIDERS];

int fbt_providers_commit(void);
int fbt_providers_init(void);
void fbt_providers_exit(void);

#endif
