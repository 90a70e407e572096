// SPDX-License-Identifier: GPL-2.0
#include "browse/browser.h"
#include "browse/callers_pane.h"
#include "browse/paint.h"
#include "browse/summary_pane.h"
#include "browse/text_pane.h"
#include "browse/tree_pane.h"

#define MAX_PATTERN 256

static const char help[] =
	"Moving                               Screens\n"
	"  j k Down Up        a line            t Tab    the tree, or the summary\n"
	"  Space b PgDn PgUp  a page            s        this function's slowest call\n"
	"  d u                half a page       c        this function's callers\n"
	"  g G Home End       to either end     l        this call's source lines\n"
	"  Left Right         sideways          ? h F1   this help\n"
	"                                       q Esc    back; q on the first quits\n"
	"Finding                                Q Ctrl-C quit\n"
	"  / \\    forward, backward\n"
	"  n N    again, the other way        Summary and callers\n"
	"  x X    next, previous failed call    Enter    the slowest call\n"
	"  Esc    stop a search                 < >      sort by another column\n"
	"\n"
	"Tree\n"
	"  Enter +  open or close; Enter on [irq] goes to the interrupt\n"
	"  e        the same, with all the calls within\n"
	"  -        close this, or the call around it\n"
	"  E C      open, close everything\n"
	"  z        show loops call by call, or fold them again\n"
	"  p %      to the call around this one, to this call's other end\n"
	"\n"
	"A pattern is an extended regular expression. Only capitals make case matter.\n";

struct browser {
	struct index *index;
	const struct browser_options *options;
	struct line_table *lines;
	struct pane *summary, *tree, *help; /* these last, on the stack or off it */
	VEC(struct pane *) stack;
	struct pattern pattern;
	enum direction direction; /* of the last search */
};

static struct pane *current(const struct browser *browser)
{
	return browser->stack.items[browser->stack.count - 1];
}

static void push(struct browser *browser, struct pane *pane)
{
	if (!browser->stack.count || current(browser) != pane)
		*vec_add(&browser->stack) = pane;
}

static void pop(struct browser *browser)
{
	struct pane *pane = browser->stack.items[--browser->stack.count];

	if (pane != browser->summary && pane != browser->tree && pane != browser->help)
		pane_free(pane);
}

/* Whatever makes the figures less than the whole truth stays in sight. */
static void add_caveats(struct text *text, const struct index *index)
{
	const struct trace *trace = index->trace;

	if (index->profile->lost)
		text_addf(text, "  [%llu event%s lost]", index->profile->lost,
			  plural(index->profile->lost));
	else if (index->profile->gaps)
		text_add(text, "  [events lost]");
	if (trace->damage)
		text_add(text, "  [corrupt]");
	if (!trace->complete || trace->outgrown || trace->failed)
		text_add(text, "  [incomplete]");
	if (trace->filter)
		text_add(text, "  [filtered]");
}

static void draw_title(const struct browser *browser)
{
	const char *title = current(browser)->title, *name = browser->index->trace->name;
	struct line line = {};

	text_add_char(&line.text, ' ');
	text_add_printable(&line.text, title, strlen(title));
	text_add(&line.text, ": ");
	line.spare = line.text.length;
	text_add_printable(&line.text, name, strlen(name));
	line.spare_end = line.text.length;
	add_caveats(&line.text, browser->index);
	text_add(&line.text, "  (? for help)");
	paint_line(0, &line, (struct brush){ A_REVERSE | A_BOLD });
	text_free(&line.text);
}

/* With no @status, the last line is the pane's. */
static void draw(struct browser *browser, const char *status)
{
	struct pane *pane = current(browser);
	struct line line = {};
	size_t width;

	erase();
	pane_draw(pane, &browser->pattern);
	draw_title(browser);
	if (status || pane->message.length)
		text_add(&line.text, status ?: text_string(&pane->message));
	else if (pane->ops->add_status)
		pane->ops->add_status(pane, &line.text);
	width = paint_line(LINES - 1, &line, (struct brush){ A_BOLD });
	/* What is being typed is at the end. */
	if (status && width >= (size_t)COLS)
		paint_line(LINES - 1, &line, (struct brush){ A_BOLD, width - COLS + 1 });
	move(LINES - 1, width < (size_t)COLS ? (int)width : COLS - 1);
	refresh();
	text_free(&line.text);
}

static void erase_character(struct text *text)
{
	while (text->length && (text->data[--text->length] & 0xc0) == 0x80)
		;
}

/* @typed starts as the prompt, which is one character. Returns false if the user gives up. */
static bool read_pattern(struct browser *browser, struct text *typed)
{
	while (typed->length) {
		int key;

		draw(browser, text_string(typed));
		key = display_key();
		if (key == '\r' || key == '\n' || key == KEY_ENTER)
			return true;
		/* Ctrl-C gives up only the prompt. */
		if (key == KEY_QUIT)
			display_is_interrupted();
		if (key == KEY_QUIT || key == KEY_ESCAPE)
			break;
		if (key == KEY_BACKSPACE || key == CONTROL('H') || key == 0x7f)
			erase_character(typed);
		else if (key == CONTROL('U'))
			typed->length = 1;
		else if (key >= ' ' && key <= 0xff && typed->length <= MAX_PATTERN)
			text_add_char(typed, (char)key);
	}
	return false;
}

static void search_again(struct browser *browser, enum direction direction)
{
	if (browser->pattern.source)
		pane_search(current(browser), &browser->pattern, direction);
	else
		text_add(&current(browser)->message, "No pattern yet; / asks for one");
}

static void search(struct browser *browser, int key)
{
	struct text typed = {};
	bool is_entered;

	text_add_char(&typed, (char)key);
	curs_set(1);
	is_entered = read_pattern(browser, &typed);
	curs_set(0);
	if (is_entered &&
	    (typed.length == 1 ||
	     pattern_set(&browser->pattern, text_string(&typed) + 1, &current(browser)->message))) {
		browser->direction = key == '/' ? FORWARD : BACKWARD;
		search_again(browser, browser->direction);
	}
	text_free(&typed);
}

static struct subject subject_of(struct pane *pane)
{
	return pane->ops->subject ? pane->ops->subject(pane) : (struct subject){ NULL, NOWHERE };
}

/* Says so if there is none. */
static const char *chosen_function(struct browser *browser)
{
	const char *label = subject_of(current(browser)).label;

	if (!label)
		text_add(&current(browser)->message, "The cursor is on no function");
	return label;
}

static const struct caller *slowest_caller(struct browser *browser)
{
	const char *label = chosen_function(browser);
	const struct caller *caller = label ? callers_slowest(&browser->index->callers, label) :
					      NULL;

	if (label && !caller)
		text_addf(&current(browser)->message, "There is no call of %s", label);
	return caller;
}

static void show_call(struct browser *browser, u64 position)
{
	push(browser, browser->tree);
	tree_pane_show(browser->tree, position);
}

static void show_slowest(struct browser *browser)
{
	const struct caller *caller = slowest_caller(browser);

	if (!caller)
		return;
	show_call(browser, caller->slowest);
	if (!caller->timed)
		text_addf(&browser->tree->message, "No call of %s was timed",
			  caller->callee->label);
}

static void enter(struct browser *browser)
{
	struct subject subject = subject_of(current(browser));

	if (subject.position != NOWHERE)
		show_call(browser, subject.position);
	else if (subject.label)
		show_slowest(browser);
	else
		pane_take_key(current(browser), KEY_DOWN);
}

static void show_callers(struct browser *browser)
{
	const char *label = chosen_function(browser);

	if (label)
		push(browser, callers_pane(&browser->index->callers, label));
}

static void show_source(struct browser *browser)
{
	u64 position = subject_of(current(browser)).position;
	struct text text = {};

	if (position == NOWHERE) {
		const struct caller *caller = slowest_caller(browser);

		if (!caller)
			return;
		position = caller->slowest;
	}
	draw(browser, "Reading the debug info");
	text_add_source(&text, browser->index, position, browser->lines, &browser->options->places);
	text_add_char(&text, '\n');
	display_take_messages(&text);
	push(browser, text_pane("Source", text_string(&text)));
	text_free(&text);
}

/* Going to and fro does not lengthen the way back. */
static void switch_panes(struct browser *browser)
{
	struct pane *other = current(browser) == browser->tree ? browser->summary : browser->tree;

	if (browser->stack.count > 1 && browser->stack.items[browser->stack.count - 2] == other)
		pop(browser);
	else
		push(browser, other);
}

/* Returns false if it is time to leave. */
static bool take_key(struct browser *browser, int key)
{
	switch (key) {
	case 'Q':
	case KEY_QUIT:
		return false;
	case 'q':
	case KEY_ESCAPE:
		if (browser->stack.count == 1)
			return key == KEY_ESCAPE;
		pop(browser);
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		push(browser, browser->help);
		break;
	case 't':
	case '\t':
		switch_panes(browser);
		break;
	case '/':
	case '\\':
		search(browser, key);
		break;
	case 'n':
	case 'N':
		search_again(browser, key == 'n' ? browser->direction : -browser->direction);
		break;
	case 'x':
	case 'X':
		push(browser, browser->tree);
		tree_pane_show_failure(browser->tree, key == 'x' ? FORWARD : BACKWARD);
		break;
	case '\r':
		enter(browser);
		break;
	case 's':
		show_slowest(browser);
		break;
	case 'c':
		show_callers(browser);
		break;
	case 'l':
		show_source(browser);
		break;
	case CONTROL('L'):
		clearok(curscr, true);
		break;
	default:
		break;
	}
	return true;
}

void browse(struct index *index, const struct browser_options *options)
{
	struct browser browser = {
		.index = index,
		.options = options,
		.lines = line_table_open(index->trace, options->places.list.items,
					 options->places.list.count),
		.summary = summary_pane(index->profile, options->sort),
		.tree = tree_pane(index),
		.help = text_pane("Help", help),
		.direction = FORWARD,
	};
	int key;

	push(&browser, options->starts_in_tree || !index->profile->tallies.count ? browser.tree :
										   browser.summary);
	do {
		draw(&browser, NULL);
		key = display_key();
		if (key == '\n' || key == KEY_ENTER)
			key = '\r';
		if (key != KEY_RESIZE)
			current(&browser)->message.length = 0;
	} while (pane_take_key(current(&browser), key) || take_key(&browser, key));

	while (browser.stack.count)
		pop(&browser);
	free(browser.stack.items);
	pane_free(browser.summary);
	pane_free(browser.tree);
	pane_free(browser.help);
	pattern_free(&browser.pattern);
	line_table_close(browser.lines);
}
