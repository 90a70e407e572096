#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Each TCP connection that a program starts. */
#pragma D option quiet

BEGIN { printf("%7s %-16s %5s %s\n", "PID", "COMM", "PORT", "ADDRESS"); }

tcp_connect:entry
{
	this->c = &sk->__sk_common;
	printf("%7d %-16s %5d %s\n", pid, execname, ntohs(this->c->skc_dport),
	       this->c->skc_family == AF_INET ? inet_ntoa(&this->c->skc_daddr) :
						inet_ntoa6(&this->c->skc_v6_daddr));
}
