// SPDX-License-Identifier: GPL-2.0
#include "provider/table.h"
#include "text/text.h"

const struct fbt_provider *const fbt_providers[FBTRACE_PROVIDERS] = {
	[FBTRACE_PROVIDER_FUNCTION] = &fbt_function_provider,
	[FBTRACE_PROVIDER_BRANCH] = &fbt_branch_provider,
	[FBTRACE_PROVIDER_PATH] = &fbt_path_provider,
	[FBTRACE_PROVIDER_INSTRUCTION] = &fbt_instruction_provider,
	[FBTRACE_PROVIDER_TYPED] = &fbt_typed_provider,
	[FBTRACE_PROVIDER_TRACEPOINT] = &fbt_tracepoint_provider,
	[FBTRACE_PROVIDER_SYSCALL] = &fbt_syscall_provider,
	[FBTRACE_PROVIDER_TIMER] = &fbt_timer_provider,
};

/* Each gets its turn, whatever fails: a release must not wait for a claim. */
int fbt_providers_commit(void)
{
	int i, err = fbt_text_commit();

	for (i = 0; i < FBTRACE_PROVIDERS; i++) {
		int own = fbt_providers[i]->commit ? fbt_providers[i]->commit() : 0;

		err = err ?: own;
	}
	return err;
}

static void exit_first(int count)
{
	while (count--) {
		if (fbt_providers[count]->exit)
			fbt_providers[count]->exit();
	}
}

int __init fbt_providers_init(void)
{
	int i, err = 0;

	for (i = 0; !err && i < FBTRACE_PROVIDERS; i++) {
		err = fbt_providers[i]->init ? fbt_providers[i]->init() : 0;
		if (err)
			exit_first(i);
	}
	return err;
}

void fbt_providers_exit(void)
{
	exit_first(FBTRACE_PROVIDERS);
}
