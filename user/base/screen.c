// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/screen.h"
#include "base/terminal.h"

static struct termios old_modes;
static bool reads_keys;

bool screen_begin(void)
{
	struct termios modes;

	if (!is_capable_terminal(STDOUT_FILENO))
		return false;
	/* A job in the background would be stopped for touching the terminal. */
	reads_keys = tcgetpgrp(STDIN_FILENO) == getpgrp() && !tcgetattr(STDIN_FILENO, &old_modes);
	if (reads_keys) {
		modes = old_modes;
		modes.c_lflag &= ~(ICANON | ECHO);
		modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	/* The alternate screen, with no cursor. */
	fputs("\033[?1049h\033[?25l", stdout);
	return true;
}

void screen_end(void)
{
	fputs("\033[?25h\033[?1049l", stdout);
	fflush(stdout);
	if (reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &old_modes);
}

struct screen_size screen_size(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct screen_size){ size.ws_col ?: 80, size.ws_row > 1 ? size.ws_row : 24 };
}

/* Erases after each line and not beforehand, which would flicker. */
void screen_draw(struct text *lines)
{
	fputs("\033[H", stdout);
	for (const char *line = text_string(lines); *line;) {
		size_t length = strcspn(line, "\n");

		printf("%.*s\033[K%s", (int)length, line, line[length] ? "\n" : "");
		line += length + (line[length] != '\0');
	}
	fputs("\033[J", stdout);
	fflush(stdout);
}

int screen_key(void)
{
	u8 key;

	return reads_keys && read(STDIN_FILENO, &key, 1) == 1 ? key : 0;
}
