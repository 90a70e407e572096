#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that kmalloc() gave out and that were not freed, by caller. Trace every task. */
#pragma D option quiet

tracepoint:kmem:kmalloc /ptr/
{
	owner[ptr] = call_site;
	size[ptr] = bytes_req;
	@bytes[func(call_site)] = sum(bytes_req);
}

tracepoint:kmem:kfree, tracepoint:kmem:kmem_cache_free /owner[ptr]/
{
	@bytes[func(owner[ptr])] = sum(-(long)size[ptr]);
	owner[ptr] = 0;
	size[ptr] = 0;
}

END
{
	trunc(@bytes, 30);
	printf("%-48s %12s\n", "CALLER", "BYTES");
	printa("%-48a %@12d\n", @bytes);
}
