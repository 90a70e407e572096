#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* How long each disk takes over a request, in microseconds. */
#pragma D option quiet

tracepoint:block:block_rq_issue { issued[rq] = timestamp; }

tracepoint:block:block_rq_complete /issued[rq] && rq->q->disk/
{
	@[rq->q->disk->disk_name] = quantize((timestamp - issued[rq]) / 1000);
}

tracepoint:block:block_rq_complete { issued[rq] = 0; }
