// SPDX-License-Identifier: GPL-2.0
/* An exit() on another CPU, at each point of a grant that it can come. */
#include "lib/harness.h"

static long permit;
static int exit_status, steps_left;

static void step(void)
{
	if (--steps_left)
		return;
	exit_status = 0;
	permit = 0;
}

#define READ_ONCE(place) (step(), (place))
#define WRITE_ONCE(place, value) (step(), (place) = (value))
#define smp_mb() step()

#include "fire/permit.h"

TEST(no_permit_outlasts_an_exit)
{
	for (int moment = 1; moment <= 5; moment++) {
		trying("an exit before step %d", moment);
		steps_left = moment;
		exit_status = -1;
		permit = 0;
		fbt_grant(permit, 1, exit_status);
		CHECK_EQUAL(permit, exit_status < 0);
	}
}
