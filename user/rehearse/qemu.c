// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rehearse/files.h"
#include "rehearse/qemu.h"

#define CPUID_VMX (1 << 5)
#define CPUID_SVM (1 << 2)
#define STATUS_CANNOT_RUN 127

/*
 * A panic ends QEMU. The watchdogs are slow enough for an emulator on a busy host, and yet
 * show where a guest hangs before the host gives up on it. The kernel hands init the
 * variables that it does not know.
 */
#define KERNEL_OPTIONS                                                               \
	"console=ttyS0 loglevel=7 oops=panic panic=-1 watchdog_thresh=60 "           \
	"rcupdate.rcu_cpu_stall_timeout=120 tsc=reliable no_timer_check "            \
	"cryptomgr.notests 8250.nr_uarts=4 printk.devkmsg=on rdinit=" GUEST_INIT " " \
	"LD_LIBRARY_PATH=" GUEST_LIBRARIES

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static char *search(const char *path, const char *name)
{
	if (strchr(name, '/'))
		return is_program(name) ? xstrdup(name) : NULL;
	for (size_t length; *path; path += length + !!path[length]) {
		char *program;

		length = strcspn(path, ":");
		program = xasprintf("%.*s/%s", (int)length, path, name);
		if (is_program(program))
			return program;
		free(program);
	}
	return NULL;
}

char *qemu_find(const char *named)
{
	const char *path = getenv("PATH") ?: "/usr/bin";

	if (named)
		return search(path, named);
	/* RHEL keeps its only one off the PATH. */
	return search(path, "qemu-system-x86_64") ?: search("/usr/libexec", "qemu-kvm");
}

static pid_t spawn(const char *const *words, int output)
{
	pid_t parent = getpid(), pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	if (getppid() == parent)
		execv(words[0], (char *const *)words);
	perror(words[0]);
	_exit(STATUS_CANNOT_RUN);
}

void qemu_version(const char *program, struct text *version)
{
	int output = memory_file(&(struct text){});
	pid_t pid;

	if (output < 0)
		return;
	pid = spawn((const char *[]){ program, "--version", NULL }, output);
	if (pid > 0 && waitpid(pid, NULL, 0) > 0)
		read_more(output, version);
	close(output);
}

/* /dev/kvm can be there on a CPU that has nothing behind it. */
bool kvm_seems_usable(void)
{
	unsigned int a, b, c, d;

	return !access("/dev/kvm", R_OK | W_OK) &&
	       ((__get_cpuid(1, &a, &b, &c, &d) && c & CPUID_VMX) ||
		(__get_cpuid(0x80000001, &a, &b, &c, &d) && c & CPUID_SVM));
}

static int launch(struct qemu *qemu, const char *program, const char *image, int initramfs,
		  bool kvm)
{
	char initrd[32], ports[PORTS][32];
	/*
	 * With a thread for each CPU, the emulator can keep running code that the guest has
	 * overwritten. Some distributions' libraries need all the instructions that it has.
	 */
	/* clang-format off */
	const char *words[] = {
		program, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
		"-accel", kvm ? "kvm" : "tcg,thread=single", "-cpu", kvm ? "host" : "max,la57=off",
		"-smp", "2", "-m", "2G", "-kernel", image, "-initrd", initrd, "-append", KERNEL_OPTIONS,
		"-serial", ports[0], "-serial", ports[1], "-serial", ports[2], "-serial", ports[3],
		NULL
	};
	/* clang-format on */
	pid_t pid;

	snprintf(initrd, sizeof(initrd), "/proc/self/fd/%d", initramfs);
	for (int i = 0; i < PORTS; i++)
		snprintf(ports[i], sizeof(ports[i]), "file:/proc/self/fd/%d", qemu->ports[i].fd);
	for (const char **word = words; *word; word++)
		text_addf(&qemu->command, strchr(*word, ' ') ? "'%s'%c" : "%s%c", *word,
			  word[1] ? ' ' : '\n');
	pid = spawn(words, qemu->messages.fd);
	if (pid < 0)
		return errno;
	qemu->pid = pid;
	return 0;
}

static bool capture_open(struct capture *capture)
{
	capture->fd = memory_file(&capture->text);
	return capture->fd >= 0;
}

int qemu_start(struct qemu *qemu, const char *program, const char *image,
	       const struct text *initramfs, bool kvm)
{
	int fd, error;

	for (int i = 0; i < PORTS; i++) {
		if (!capture_open(&qemu->ports[i]))
			return errno;
	}
	fd = capture_open(&qemu->messages) ? memory_file(initramfs) : -1;
	if (fd < 0)
		return errno;
	error = launch(qemu, program, image, fd, kvm);
	close(fd);
	return error;
}

bool qemu_poll(struct qemu *qemu)
{
	if (qemu->pid && waitpid(qemu->pid, &qemu->status, WNOHANG))
		qemu->pid = 0;
	for (int i = 0; i < PORTS; i++)
		read_more(qemu->ports[i].fd, &qemu->ports[i].text);
	read_more(qemu->messages.fd, &qemu->messages.text);
	return qemu->pid;
}

void qemu_stop(struct qemu *qemu)
{
	if (!qemu->pid)
		return;
	kill(qemu->pid, SIGKILL);
	waitpid(qemu->pid, &qemu->status, 0);
	qemu->pid = 0;
	qemu_poll(qemu);
}

static void capture_free(struct capture *capture)
{
	if (capture->fd > 0)
		close(capture->fd);
	text_free(&capture->text);
}

void qemu_free(struct qemu *qemu)
{
	qemu_stop(qemu);
	for (int i = 0; i < PORTS; i++)
		capture_free(&qemu->ports[i]);
	capture_free(&qemu->messages);
	text_free(&qemu->command);
	*qemu = (struct qemu){};
}
