/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The commands of /dev/fbtrace.
 *
 * A recording is a set of probes and, while it runs, a filter and rings. Every
 * open file has a private recording that vanishes with it. FBTRACE_STANDING
 * selects instead the one recording whose probes stay until they are removed.
 *
 * Unknown flags are EINVAL, and reserved fields must be zero.
 */
#ifndef FBTRACE_IOCTL_H
#define FBTRACE_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <fbtrace/event.h>
#include <fbtrace/field.h>
#include <fbtrace/probe.h>
#include <fbtrace/program.h>
#include <fbtrace/ring.h>
#include <fbtrace/row.h>

#define FBTRACE_DEVICE "fbtrace"
#define FBTRACE_ABI 6

#define FBTRACE_MAX_PROBES (1U << 19) /* functions in one recording */
#define FBTRACE_MAX_BRANCHES 2048 /* in one function */
#define FBTRACE_MAX_MODULE 64 /* a name, with the final NUL */
#define FBTRACE_MAX_NAME 512 /* with the final NUL */
#define FBTRACE_MAX_NAMES (64U << 20)
#define FBTRACE_MAX_DEPTH 1024
#define FBTRACE_MAX_IGNORED 16
#define FBTRACE_MAX_PIDS 4096
#define FBTRACE_MAX_OUTPUTS 0x10000 /* of all the scripts of a recording */
#define FBTRACE_MAX_TEXT (4U << 20) /* of a script's literals, and of its description */
#define FBTRACE_MIN_TABLE (4U << 10)
#define FBTRACE_MAX_TABLE (256U << 20)

/* The first flag of every command that has flags. */
#define FBTRACE_STANDING (1U << 0)

/* This structure and its command never change, so that any tool can tell any module's ABI. */
struct fbtrace_version {
	__u32 abi;
	__u32 oldest_abi; /* the same: a module serves no other */
};

/*
 * Room for a reply: a run of items, each starting with its 32-bit size, a
 * multiple of eight. If it does not fit, the command fails with EMSGSIZE and
 * has no effect, and @size says how much is needed.
 */
struct fbtrace_reply {
	__u64 data;
	__u32 capacity;
	__u32 size;
};

struct fbtrace_query {
	struct fbtrace_reply reply;
	__u32 flags;
	__u32 position; /* in and out, for a reply that comes in parts; 0 at both ends */
};

/* Each load of a module gets a number, above those of all earlier loads. */
struct fbtrace_symbols {
	struct fbtrace_reply reply;
	__u64 load; /* the one that is wanted, or 0 for the kernel and all that are there */
	__u32 provider; /* whose names are wanted */
	__u32 reserved;
};

/* An item of FBTRACE_IOC_SYMBOLS. An object precedes the text symbols in it. */
struct fbtrace_symbol {
	__u32 size;
	__u32 length; /* of a module's function, if its file says; FBTRACE_OBJECT for an object */
	__u64 addr; /* of a module, its load; of the kernel, the end of its text */
	char name[];
};

#define FBTRACE_OBJECT 0xffffffffU

/*
 * Names any address that the kernel has a symbol for, data included; or, given an
 * address of 0, finds [MODULE:]NAME. ENOENT if there is none.
 */
struct fbtrace_lookup {
	__u64 addr;
	__u64 start; /* out */
	__u64 size; /* out: up to the next symbol */
	char name[FBTRACE_MAX_NAME];
};

/* The parameters of a system call, as "int fd\0const char * buf\0\0". ENOENT if they are not known. */
struct fbtrace_signature {
	char text[FBTRACE_MAX_NAME]; /* comes with the call's name */
};

/* Finds out from the code whether the call before a return address led straight to the callee. */
struct fbtrace_tail_caller {
	__u64 return_address;
	__u64 callee;
	__u64 caller; /* out: what jumped to it; 0 if nothing did, or FBTRACE_SOMEWHERE */
};

#define FBTRACE_PROBE_OPTIONAL (1U << 0) /* a refusal skips it and fails nothing */
#define FBTRACE_PROBE_GRAPH (1U << 1) /* other probes record only inside this one */
#define FBTRACE_PROBE_PLAIN_NAME (1U << 2) /* only echoed: a clone was named without its suffix */
#define FBTRACE_PROBE_CALL_SITE (1U << 3) /* an entry's last value is its return address */

/*
 * A compiler may split a function into a head and a part, and inline the head
 * into some callers. A call of the part that its head made is no new call.
 */
#define FBTRACE_PROBE_HEAD (1U << 4)
#define FBTRACE_PROBE_PART (1U << 5) /* its programs can tell the two; it needs its entry */
#define FBTRACE_PROBE_FOLDS (1U << 6) /* of a part: it fires for new calls only */

/*
 * The probes of one name to enable. One in a module follows the module by name
 * through unloads and loads, and may be added with no address to wait for it.
 */
struct fbtrace_request {
	__u64 addr;
	__u32 module; /* offsets into the names */
	__u32 symbol;
	__u16 nth; /* among symbols of this name, from 1; 0 if there is only one */
	__u8 points;
	__u8 engine;
	__u8 flags;
	__u8 registers[FBTRACE_POINTS]; /* how many words to record; see FBTRACE_MAX_ARG_WORDS */

	__u8 refusal; /* out */
	__u8 refused_point; /* out */
	__u8 added; /* out: the points that the recording did not have yet */

	__u8 provider;
	__u8 reserved;
	__s32 offset; /* of an instruction, from the symbol */
	__u32 programs[FBTRACE_POINTS]; /* of the script, from 1; 0 just records */
	__u32 root_program; /* if there is one, a call opens the graph only if that would record it */
	__u32 family; /* any number that a head shares with its parts */
	__u8 pointees[8]; /* an enum fbtrace_pointee for each argument register */
};

/* What the recording must be equipped with. A program that goes without only meets faults. */
#define FBTRACE_SCRIPT_AGGREGATES (1U << 0)
#define FBTRACE_SCRIPT_USER_STACKS (1U << 1)
#define FBTRACE_SCRIPT_USER_KEYS (1U << 2)
/* Its programs show times, which must be those of the events to the nanosecond. */
#define FBTRACE_SCRIPT_EXACT_TIME (1U << 3)
/* More programs for the recording's first script, whose outputs and variables they use. */
#define FBTRACE_SCRIPT_SEQUEL (1U << 4)
#define FBTRACE_SCRIPT_SCRATCH (1U << 5)
#define FBTRACE_SCRIPT_VARIABLES \
	(1U << 6) /* which are the recording's, so none that stands has any */
#define FBTRACE_SCRIPT_TASK_TIME (1U << 7)

/* The programs of one request. They run, and aggregate, only while somebody records. */
struct fbtrace_script {
	__u64 code; /* struct fbtrace_insn */
	__u64 programs; /* struct fbtrace_program */
	__u64 literals;
	__u64 description; /* only passed on, to the recorder */
	__u32 nr_insns;
	__u32 nr_programs; /* there is no script if this and @nr_outputs are 0 */
	__u32 literals_size;
	__u32 description_size;
	__u32 nr_outputs;
	__u32 table_size; /* to set aside for each CPU, and never to pass; or 0 */
	__u32 flags;
	__u32 variables_size; /* for the dynamic ones never to pass; or 0 */
};

/* The kernel keeps struct mount to itself, so these offsets in it come from BTF. */
struct fbtrace_mounts {
	__u16 vfsmount; /* 0 if they are not known */
	__u16 parent;
	__u16 mountpoint;
	__u16 namespace;
	__u16 next; /* of the link to the next mount of the same superblock */
	__u16 linked; /* of what that link points to */
	__u32 reserved;
};

/* Changes nothing, and replies with what the probes would be. */
#define FBTRACE_ADD_DRY_RUN (1U << 1)

/* Applies whole or not at all. ECANCELED: see the requests' refusals. */
struct fbtrace_add {
	struct fbtrace_reply reply;
	__u64 requests;
	__u64 names; /* NUL-terminated strings */
	__u32 nr_requests;
	__u32 names_size;
	__u32 flags;
	__u32 string_size; /* of arguments */
	struct fbtrace_script script;
	struct fbtrace_mounts mounts;
};

#define FBTRACE_DEL_ALL (1U << 1)

/* ENOENT if any id is unknown, and then nothing is removed. */
struct fbtrace_del {
	__u64 ids; /* of 32 bits each, ascending, as FBTRACE_IOC_PROBES lists them */
	__u32 nr_ids;
	__u32 flags;
};

#define FBTRACE_SITE_BYTES 12

struct fbtrace_site_info {
	__s32 offset; /* from the function's symbol; a cold part lies far away */
	__u8 kind;
	__u8 engine;
	__u8 length; /* of the instruction */
	__u8 skip; /* of a branch that has no engine */
	__u8 before[FBTRACE_SITE_BYTES];
	__u8 after[FBTRACE_SITE_BYTES];
};

/*
 * An item of FBTRACE_IOC_PROBES, FBTRACE_IOC_NOTES and a dry run: one
 * enabling. The sites are followed by the module's and the symbol's names.
 * Inside a function there follow, from the next multiple of eight bytes, each
 * site's 64-bit target or 0, and then the parts of the function's code.
 */
struct fbtrace_probe_info {
	__u32 size;
	__u32 id;
	__u64 addr; /* 0 while it waits for its module, or was refused there */
	__u64 hits; /* standing probes only */
	/* The record id of sites[0]; the others follow on. With no address, the request's offset. */
	__u32 first_site;
	__u16 nr_sites;
	__u16 nth;
	__u8 kind;
	__u8 engine; /* as requested */
	__u8 flags;
	__u8 registers;
	__u8 refusal;
	__u8 conditional; /* a program decides which of its events are recorded */
	__u8 nr_parts;
	__u8 provider;
	struct fbtrace_site_info sites[];
};

/* As it was before any probe. The bytes are padded to a multiple of eight. */
struct fbtrace_code {
	__s32 offset;
	__u32 size;
	__u8 bytes[];
};

/* Only a conditional branch can be not taken. */
struct fbtrace_count {
	__u64 taken;
	__u64 not_taken;
};

/* An item of FBTRACE_IOC_COUNTS: a count for each site of a branch probe. */
struct fbtrace_counts {
	__u32 size;
	__u32 first_site;
	struct fbtrace_count counts[];
};

/* The other items of FBTRACE_IOC_NOTES have one of these where a probe has its id. */
enum fbtrace_note {
	FBTRACE_NOTE_SCRIPT = -1,
	FBTRACE_NOTE_CLOCK = -2,
	FBTRACE_NOTE_ARRIVAL = -3,
	FBTRACE_NOTE_DEPARTURE = -4,
};

struct fbtrace_script_note {
	__u32 size;
	__s32 note;
	__u32 flags;
	__u32 first_output; /* is added to the number of each of its outputs */
	__u32 description_size;
	__u8 description[];
};

/* One moment, in the recording's ticks and on CLOCK_MONOTONIC in the recorder's time namespace. */
struct fbtrace_time {
	__u64 ticks;
	__u64 ns;
};

/* The recording started or stopped, or its ticks changed their rate. */
struct fbtrace_clock_note {
	__u32 size;
	__s32 note;
	struct fbtrace_time time;
};

struct fbtrace_module_note {
	__u32 size;
	__s32 note;
	__u64 load;
	__u64 ticks;
	char name[FBTRACE_MAX_MODULE];
};

enum fbtrace_scope {
	FBTRACE_SCOPE_ALL, /* every task but the caller's process */
	FBTRACE_SCOPE_PROCESSES, /* the threads of @pids */
	FBTRACE_SCOPE_CHILDREN, /* what the caller forks, from its execve on, and the descendants */
	FBTRACE_SCOPE_FAMILIES, /* @pids and their descendants, those to come included */
	FBTRACE_SCOPES
};

/* Record switches and wake-ups too. Comes back cleared if no probe records whole calls. */
#define FBTRACE_START_SWITCHES (1U << 1)
#define FBTRACE_START_TYPED (1U << 2) /* record typed events too */
/* Overwrite the oldest records. Poll then says POLLPRI when a program asks for a snapshot. */
#define FBTRACE_START_FLIGHT (1U << 3)
/* A module that loads waits for FBTRACE_IOC_WELCOME, so that probes can be added to it first. */
#define FBTRACE_START_GREET (1U << 4)

#define FBTRACE_START_CGROUP (1U << 5) /* of the scope's tasks, only those in or below @cgroup */
/* With FBTRACE_START_SWITCHES: those of every task in the scope, whatever the probes. */
#define FBTRACE_START_ALL_SWITCHES (1U << 6)
/* A task is inside a root, too, if it has entered the kernel with the ID flag of RFLAGS set. */
#define FBTRACE_START_USER_ROOTS (1U << 7)

#define FBTRACE_GREETING_SECONDS 10

/* Allocates the rings and starts writing to them; once for each open file. */
struct fbtrace_start {
	__u32 flags;
	__u32 ring_size; /* bytes for each CPU, a power of two */
	__u32 scope;
	__u32 depth; /* 0 for no limit */
	__u64 slower_than; /* nanoseconds, for programs that hold their calls back */
	__u64 last_load; /* that the caller knows of; later ones get a note */
	__u64 pids; /* of 32 bits each */
	__u32 nr_pids;
	__s32 cgroup; /* a descriptor of its directory */
	__u32 launcher; /* a child that the caller has forked already, and that is yet to exec; or 0 */

	__u32 missing_pid; /* out, with ESRCH */
	__u32 by_tsc; /* out: otherwise ticks start out as nanoseconds */
	__u32 nr_cpus; /* out: mmap fails with ENXIO for numbers that are not in use */
	__s64 time_offset; /* out: of the caller's time namespace */

	__u32 ignored[FBTRACE_MAX_IGNORED]; /* processes to treat as the recorder; 0 for none */
};

/* How the recording has fared so far. */
struct fbtrace_status {
	struct fbtrace_time now;
	__u64 stray_calls; /* reached the entry trampoline from a livepatch's replacement */
	__u32 tsc_failed; /* the kernel stopped trusting it while it was in use */
	__u8 exited; /* a program ended the recording, and poll has said POLLHUP since */
	__u8 exit_status;
	__u16 reserved;
	__u64 faults[24]; /* by enum fbtrace_fault */
};

/* An item of FBTRACE_IOC_OPEN_CALLS: a call that is held back, and slow already. */
struct fbtrace_open_call {
	__u32 size;
	__u32 site; /* of its entry */
	__u64 time; /* up to which it is known to have lasted */
	struct fbtrace_task task;
	__u64 fields[]; /* as the record of an open call has them */
};

/* As in struct perf_event_attr: of the hardware, software, cache or raw type. */
struct fbtrace_counter {
	__u32 type;
	__u32 reserved;
	__u64 config;
};

#define FBTRACE_MAX_PMUS 4

/* Comes once, before the start. EPERM: hardware counters are not safe to read on this machine. */
struct fbtrace_counters {
	__u32 count;
	__u32 failed; /* out: the one that an error is about */
	struct fbtrace_counter counters[FBTRACE_MAX_COUNTERS];
	__u32 pmus[FBTRACE_MAX_PMUS]; /* of a hybrid CPU, the type of each kind of core's; then 0 */
};

/*
 * Sets each lane's window, which stays as it is until the release. Meanwhile
 * events go to the rest of the lane, and are lost once that is full.
 */
struct fbtrace_hold {
	__u64 quiet; /* if it was triggered: for how many nanoseconds to pass over the next triggers */

	__u32 triggered; /* out: by a program */
	__u32 passed_over; /* out: triggers since the last hold */
	struct fbtrace_status status; /* out: the windows have every event up to its time */
};

#define FBTRACE_IOC_MAGIC 0xfb

#define FBTRACE_IOC_VERSION _IOR(FBTRACE_IOC_MAGIC, 0, struct fbtrace_version)
#define FBTRACE_IOC_SYMBOLS _IOWR(FBTRACE_IOC_MAGIC, 1, struct fbtrace_symbols)
#define FBTRACE_IOC_ADD _IOWR(FBTRACE_IOC_MAGIC, 2, struct fbtrace_add)
#define FBTRACE_IOC_DEL _IOW(FBTRACE_IOC_MAGIC, 3, struct fbtrace_del)
#define FBTRACE_IOC_PROBES _IOWR(FBTRACE_IOC_MAGIC, 4, struct fbtrace_query)

/* Lets the modules go on loading, up to the one with this load. */
#define FBTRACE_IOC_WELCOME _IOW(FBTRACE_IOC_MAGIC, 5, __u64)

#define FBTRACE_IOC_START _IOWR(FBTRACE_IOC_MAGIC, 6, struct fbtrace_start)

/* The rings stay mapped, and they, the rows and the open calls no longer change. */
#define FBTRACE_IOC_STOP _IOR(FBTRACE_IOC_MAGIC, 7, struct fbtrace_status)

/*
 * Takes the descriptions of the probes that were armed since the last call, and
 * the other notes. A site is described before any record can name it.
 */
#define FBTRACE_IOC_NOTES _IOWR(FBTRACE_IOC_MAGIC, 8, struct fbtrace_query)

/* The rows of the started recording's aggregations, from every CPU, in parts. */
#define FBTRACE_ROWS_TAKE (1U << 1) /* they start afresh, and no update is lost or seen twice */
#define FBTRACE_IOC_ROWS _IOWR(FBTRACE_IOC_MAGIC, 9, struct fbtrace_query)

#define FBTRACE_IOC_COUNTERS _IOWR(FBTRACE_IOC_MAGIC, 10, struct fbtrace_counters)
#define FBTRACE_IOC_HOLD _IOWR(FBTRACE_IOC_MAGIC, 11, struct fbtrace_hold)
#define FBTRACE_IOC_RELEASE _IO(FBTRACE_IOC_MAGIC, 12)

/* Fills in the type that has this id. */
#define FBTRACE_IOC_TYPE _IOWR(FBTRACE_IOC_MAGIC, 13, struct fbtrace_event_type)

/* Of the started recording's branch probes, since it started and with the CPUs added together. */
#define FBTRACE_IOC_COUNTS _IOWR(FBTRACE_IOC_MAGIC, 14, struct fbtrace_query)

#define FBTRACE_IOC_STATUS _IOR(FBTRACE_IOC_MAGIC, 15, struct fbtrace_status)
#define FBTRACE_IOC_OPEN_CALLS _IOWR(FBTRACE_IOC_MAGIC, 16, struct fbtrace_query) /* in parts */
#define FBTRACE_IOC_LOOKUP _IOWR(FBTRACE_IOC_MAGIC, 17, struct fbtrace_lookup)
#define FBTRACE_IOC_TAIL_CALLER _IOWR(FBTRACE_IOC_MAGIC, 18, struct fbtrace_tail_caller)
#define FBTRACE_IOC_SIGNATURE _IOWR(FBTRACE_IOC_MAGIC, 19, struct fbtrace_signature)

#endif
