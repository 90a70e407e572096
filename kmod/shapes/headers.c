// SPDX-License-Identifier: GPL-2.0
/* Compiled only for its debug info, from which list.awk takes the shapes of arrays. */
#include <linux/blk-mq.h>
#include <linux/bpf.h>
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/pci.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/tty.h>
#include <net/sock.h>
#include <net/tcp.h>
