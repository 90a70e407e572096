// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/terminal.h"
#include "browse/display.h"

#define ESCAPE_DELAY_MS 50

static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static volatile sig_atomic_t ending;

static SCREEN *screen;
static FILE *keyboard;
static int real_stderr = -1;
static off_t messages_taken;

/* Keys that came during long work. */
static int typed_ahead[64];
static size_t nr_typed_ahead;

int display_check(void)
{
	if (!isatty(STDOUT_FILENO))
		return fail(
			"view needs a terminal; 'fbtrace report --tree' writes to a file or a pipe");
	if (!is_capable_terminal(STDOUT_FILENO))
		return fail("view needs a terminal that can move its cursor; set TERM");
	/* Standard input may be the trace. */
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	return keyboard ? 0 : fail("view needs a keyboard: /dev/tty: %s", strerror(errno));
}

static void note_ending(int number)
{
	if (!ending || ending == SIGINT)
		ending = number;
}

static void catch_endings(void)
{
	struct sigaction action = { .sa_handler = note_ending };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaction(endings[i], &action, NULL);
}

static void hold_messages(void)
{
	int fd = memfd_create("messages", MFD_CLOEXEC);

	if (fd < 0)
		return;
	real_stderr = dup(STDERR_FILENO);
	if (real_stderr >= 0)
		dup2(fd, STDERR_FILENO);
	close(fd);
}

void display_take_messages(struct text *text)
{
	char bytes[BUFSIZ];
	ssize_t size;

	while (real_stderr >= 0 &&
	       (size = pread(STDERR_FILENO, bytes, sizeof(bytes), messages_taken)) > 0) {
		text_add_bytes(text, bytes, size);
		messages_taken += size;
	}
}

static void release_messages(void)
{
	struct text messages = {};

	if (real_stderr < 0)
		return;
	display_take_messages(&messages);
	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	real_stderr = -1;
	text_flush(&messages, stderr);
	text_free(&messages);
}

int display_begin(void)
{
	setlocale(LC_CTYPE, "");
	catch_endings();
	screen = newterm(NULL, stdout, keyboard);
	if (!screen || !tigetstr("cup")) {
		display_end();
		return fail("view cannot draw on a terminal of the type '%s'; set TERM",
			    getenv("TERM"));
	}
	atexit(display_end);
	hold_messages();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	colour_begin();
	if (has_colors() && start_color() == OK && use_default_colors() == OK)
		init_pair(PAIR_TROUBLE, COLOR_RED, -1);
	return 0;
}

void display_end(void)
{
	if (screen) {
		endwin();
		delscreen(screen);
		screen = NULL;
	}
	release_messages();
}

void display_pass_signal_on(void)
{
	if (!ending)
		return;
	signal(ending, SIG_DFL);
	raise(ending);
}

/* Signals are blocked from the last look to the wait, so that none is slept through. */
static int wait_for_key(void)
{
	struct pollfd input = { .fd = fileno(keyboard), .events = POLLIN };
	sigset_t blocked, usual;
	int key = ERR;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaddset(&blocked, endings[i]);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	while (!ending && !(input.revents & ~POLLIN) && (key = getch()) == ERR)
		ppoll(&input, 1, NULL, &usual);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return key == ERR ? KEY_QUIT : key;
}

int display_key(void)
{
	int key = typed_ahead[0];

	if (ending || !nr_typed_ahead)
		return wait_for_key();
	memmove(typed_ahead, typed_ahead + 1, --nr_typed_ahead * sizeof(key));
	return key;
}

bool display_is_interrupted(void)
{
	int key;

	while ((key = getch()) != ERR && key != KEY_ESCAPE && key != 'q' && key != 'Q') {
		if (nr_typed_ahead < ARRAY_SIZE(typed_ahead))
			typed_ahead[nr_typed_ahead++] = key;
	}
	if (key == ERR && !ending)
		return false;
	/* Ctrl-C has done its job. */
	if (ending == SIGINT)
		ending = 0;
	/* Of the keys, only the one that quits has more to do. */
	typed_ahead[0] = key;
	nr_typed_ahead = key == 'Q';
	return true;
}
