// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kernel/setting.h"
#include "rehearse/files.h"
#include "rehearse/guest.h"
#include "rehearse/guest_io.h"
#include "rehearse/steps.h"

#define TAINT_WARN (1 << 9)

static int mount_at(const char *path, const char *type)
{
	mkdir(path, 0755);
	return mount(type, path, type, 0, NULL);
}

/*
 * What follows loads a module, so it must never run on a real machine. A container's first
 * process can have any name, but only the host's half puts this on a kernel's command line.
 */
static bool is_the_guests_init(int argc, char **argv)
{
	struct text options = {};
	bool is;

	if (getpid() != 1 || !argc || strcmp(argv[0], GUEST_INIT) != 0 || !access("/proc", F_OK) ||
	    mount_at("/proc", "proc"))
		return false;
	is = !read_whole("/proc/cmdline", &options) &&
	     strstr(text_string(&options), " rdinit=" GUEST_INIT " ");
	text_free(&options);
	return is;
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	ioctl(fd, SIOCSIFFLAGS, &request);
	close(fd);
}

static void set_up(void)
{
	struct utsname system;
	char taint[32];

	if (mount_at("/dev", "devtmpfs") || mount_at("/sys", "sysfs") || report_open()) {
		fail("cannot set up the guest: %s", strerror(errno));
		exit(EXIT_FAILURE);
	}
	report_step("boot", "setting up");
	mount_at("/sys/kernel/tracing", "tracefs");
	mount_at("/tmp", "tmpfs");
	if (chdir("/tmp") || write_setting("/proc/sys/kernel/panic_on_warn", "1"))
		give_up("cannot set up the guest: %s", strerror(errno));
	setenv("PATH", "/bin", 1);
	raise_loopback();

	uname(&system);
	setting_read("/proc/sys/kernel/tainted", taint, sizeof(taint));
	report("ok", "Linux %s is up, with %ld CPUs%s", system.release,
	       sysconf(_SC_NPROCESSORS_ONLN),
	       strtoul(taint, NULL, 10) & TAINT_WARN ? ", after a warning of its own" : "");
}

static void run_job(void)
{
	int output = port_open(PORT_JOB_OUTPUT), status;
	struct text trace = {};

	report_step("job", "running the job");
	status = child_wait(child_start(WORDS(GUEST_JOB), output, output));
	port_send(output, &trace);
	if (!read_whole(JOB_TRACE, &trace))
		port_send(port_open(PORT_JOB_TRACE), &trace);
	text_free(&trace);
	if (status)
		give_up("it ended with status %d", status);
}

void guest_take_over(int argc, char **argv)
{
	if (!is_the_guests_init(argc, argv))
		return;
	set_up();
	if (access(GUEST_JOB, F_OK))
		steps_take();
	else
		run_job();
	report_end();
}
