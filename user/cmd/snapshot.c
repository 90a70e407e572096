// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/json.h"
#include "base/outfile.h"
#include "base/terminal.h"
#include "cmd/cmd.h"
#include "record/flight.h"

static const char help[] =
	"usage: fbtrace snapshot [-o FILE] [--pid PID] [--json]\n"
	"\n"
	"Has a running 'fbtrace record --flight' save what its rings hold, and prints\n"
	"the name of the trace. The recording goes on.\n"
	"\n"
	"  -o, --output FILE   save it here (- is standard output), and not under the\n"
	"                      recorder's next number\n"
	"  --pid PID           the recorder to ask, if there are several\n"
	"  --json              print the name and the counts as a JSON object\n"
	"\n"
	"Example:\n"
	"  fbtrace report --tree \"$(fbtrace snapshot)\"\n";

static int explain_none(void)
{
	if (geteuid())
		return fail("no flight recorder can be reached; run fbtrace as root");
	return fail("no flight recorder is running; start one with 'fbtrace record --flight'");
}

static int find_recorder(pid_t *pid)
{
	struct pids pids = channel_find();
	struct text list = {};
	int result = 0;

	vec_for_each(each, &pids.list)
		text_addf(&list, " %d", *each);
	if (pids.list.count == 1)
		*pid = pids.list.items[0];
	else if (!pids.list.count)
		result = explain_none();
	else
		result = fail("several flight recorders are running; choose with --pid among%s",
			      text_string(&list));
	text_free(&list);
	free(pids.list.items);
	return result;
}

static int ask(pid_t pid, struct message *message)
{
	int channel = channel_connect(pid), result = 0;

	if (channel < 0 && errno == EACCES)
		return explain_none();
	if (channel < 0)
		return fail("process %d is not a flight recorder", pid);
	if (channel_send(channel, message) || channel_receive(channel, message))
		result = fail("the recorder did not answer: %s", strerror(errno));
	else if (message->error)
		result = fail(
			"the recorder cannot write %s.N: %s; make room, or save it elsewhere with -o",
			message->text, strerror(message->error));
	close(channel);
	return result;
}

static void print_reply(const struct message *reply, bool json)
{
	struct text text = {};

	if (json) {
		json_begin(&text);
		json_string(&text, "file", reply->text);
		json_unsigned(&text, "events", reply->numbers[REPLY_EVENTS]);
		json_unsigned(&text, "lost", reply->numbers[REPLY_LOST]);
		json_unsigned(&text, "bytes", reply->numbers[REPLY_BYTES]);
		json_end_line(&text);
	} else {
		text_add_printable(&text, reply->text, strlen(reply->text));
		text_add_char(&text, '\n');
	}
	text_flush(&text, stdout);
	text_free(&text);
}

static int save_copy(struct message *reply, struct outfile *file)
{
	int error = copy_file(reply->fd, file->fd);

	close(reply->fd);
	snprintf(reply->text, sizeof(reply->text), "%s", file->name);
	if (error)
		return fail("cannot write %s: %s; the recorder goes on, so ask it again",
			    file->name, strerror(error));
	return outfile_publish(file);
}

static int take_snapshot(pid_t pid, const char *path, bool json)
{
	struct message message = { .fd = -1, .numbers[REQUEST_COPY] = path != NULL };
	struct outfile file = { .fd = -1 };
	int result = (pid ? 0 : find_recorder(&pid)) ?: path ? outfile_open(&file, path) : 0;

	signal(SIGXFSZ, SIG_IGN);
	result = result ?: ask(pid, &message) ?: path ? save_copy(&message, &file) : 0;
	result |= outfile_close(&file);
	if (result)
		return -1;
	if (!path || !outfile_is_stdout(path))
		print_reply(&message, json);
	if (message.numbers[REPLY_EVENTS] || message.numbers[REPLY_LOST])
		note("%llu event%s, %llu lost", message.numbers[REPLY_EVENTS],
		     plural(message.numbers[REPLY_EVENTS]), message.numbers[REPLY_LOST]);
	return output_end();
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, OPTION_PID },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{},
	};
	const char *path = NULL;
	bool json = false;
	pid_t pid = 0;
	int option;

	while ((option = next_option(&verb_snapshot, argc, argv, ":ho:", options)) != -1) {
		json |= option == OPTION_JSON;
		if (option == 'o')
			path = optarg;
		else if (option == OPTION_PID && pid)
			usage_error(&verb_snapshot, "--pid names one recorder; ask each in turn");
		else if (option == OPTION_PID)
			pid = (pid_t)number_option(&verb_snapshot, "--pid", optarg, INT_MAX);
	}
	if (optind < argc)
		usage_error(&verb_snapshot, "to save it as '%s', put -o before that", argv[optind]);
	return take_snapshot(pid, path, json) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_snapshot = { "snapshot", "Save what a flight recorder holds", help, run };
