// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fire/site.h"

struct fbt_site *fbt_entry_table[FBT_TABLE_SIZE];
struct fbt_site *fbt_site_table[FBT_TABLE_SIZE];

static struct fbt_site end_of_chain = { .next = &end_of_chain, .kind = FBTRACE_SITE_RETURN };

void __init fbt_sites_init(void)
{
	memset_p((void **)fbt_entry_table, &end_of_chain, FBT_TABLE_SIZE);
	memset_p((void **)fbt_site_table, &end_of_chain, FBT_TABLE_SIZE);
}

static struct fbt_site **bucket_of(const struct fbt_site *site)
{
	return site->kind == FBTRACE_SITE_FENTRY ? fbt_bucket(fbt_entry_table, site->resume) :
						   fbt_bucket(fbt_site_table, site->addr);
}

void fbt_site_publish(struct fbt_site *site)
{
	struct fbt_site **bucket = bucket_of(site);

	site->next = *bucket;
	smp_store_release(bucket, site);
}

void fbt_site_withdraw(struct fbt_site *site)
{
	struct fbt_site **link = bucket_of(site);

	while (*link != site)
		link = &(*link)->next;
	WRITE_ONCE(*link, site->next);
}
