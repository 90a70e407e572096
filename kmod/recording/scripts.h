/* SPDX-License-Identifier: GPL-2.0 */
/* Taking scripts from user space, and keeping a recording's. */
#ifndef FBT_RECORDING_SCRIPTS_H
#define FBT_RECORDING_SCRIPTS_H

#include "fire/script.h"
#include "recording/recording.h"

/* Returns a verified script, NULL if there is none, or an error. Takes no lock. */
struct fbt_script *fbt_script_load(const struct fbtrace_script *source);
bool fbt_script_can_run(const struct fbt_script *script, const struct fbtrace_request *request);

/* The rest need fbt_lock, unless the script is in no recording. These accept a NULL script. */
int fbt_scripts_add(struct fbt_recording *recording, struct fbt_script *script);
void fbt_scripts_take_back(struct fbt_recording *recording, struct fbt_script *script);
void fbt_scripts_drop(struct fbt_script *script);

/* Of all a recording's scripts together. */
struct fbt_needs {
	u32 flags;
	u64 table_size;
	u32 variables_size;
};

struct fbt_needs fbt_scripts_needs(const struct fbt_recording *recording);
int fbt_scripts_describe(struct fbt_recording *recording);
void fbt_scripts_sweep(struct fbt_recording *recording);
void fbt_scripts_clear(struct fbt_recording *recording);

#endif
