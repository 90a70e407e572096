// SPDX-License-Identifier: GPL-2.0
#include "record/windows.h"

static void copy_lane(struct window *window, const struct ring *ring)
{
	const struct fbtrace_lane_control *control = &ring->page->lanes[window->lane];
	const u64 *words = (const u64 *)((const u8 *)ring->page + control->offset);
	u64 offset = control->window_start & (control->words - 1);
	size_t first;

	window->wrapped = control->window_start;
	window->unmarked = control->unmarked;
	window->count = control->window_end - control->window_start;
	window->to_end = control->words - offset;
	window->words = xrealloc(NULL, window->count + 1, sizeof(u64));
	first = window->count < window->to_end ? window->count : window->to_end;
	memcpy(window->words, words + offset, first * sizeof(u64));
	memcpy(window->words + first, words, (window->count - first) * sizeof(u64));
}

struct windows windows_copy(const struct rings *rings)
{
	struct windows windows = {};

	vec_for_each(ring, &rings->list) {
		for (enum fbtrace_lane lane = 0; lane < FBTRACE_LANES; lane++) {
			struct window *window = vec_add(&windows.list);

			*window = (struct window){ .cpu = ring->cpu, .lane = lane };
			copy_lane(window, ring);
		}
	}
	return windows;
}

/* The records to keep lie before the pad, if there is one, and from the end of the lap on. */
struct extent {
	size_t pad, end;
	u64 first_time;
};

static int measure(const struct window *window, u64 until, struct extent *extent)
{
	struct lane_state state = {};
	size_t at = 0;

	*extent = (struct extent){ .pad = window->to_end };
	while (at < window->count) {
		const struct fbtrace_record *record = (const void *)&window->words[at];
		size_t words;

		if (record->tag == FBTRACE_TAG(FBTRACE_REC_PAD, 0) && at < window->to_end) {
			extent->pad = at;
			at = window->to_end;
			continue;
		}
		words = ring_advance(&state, record, window->count - at);
		if (!words)
			return fail("the ring of CPU %u holds a malformed record", window->cpu);
		extent->first_time = extent->first_time ?: state.time;
		if (state.time > until)
			break;
		extent->end = at += words;
	}
	return 0;
}

static void write_run(const struct window *window, struct writer *writer, size_t at, size_t end)
{
	if (at < end)
		writer_all_records(writer, window->cpu, window->lane, window->words + at, end - at);
}

int windows_write(const struct windows *windows, struct writer *writer, u64 until)
{
	vec_for_each(window, &windows->list) {
		struct extent extent;

		if (measure(window, until, &extent))
			return -1;
		if (window->wrapped)
			writer_records(writer, window->cpu, window->lane,
				       (u64[]){ FBTRACE_TAG(FBTRACE_REC_OVERWRITTEN, 2),
						extent.first_time ?: until },
				       2);
		write_run(window, writer, 0, extent.end < extent.pad ? extent.end : extent.pad);
		write_run(window, writer, window->to_end, extent.end);
		if (window->unmarked.count && window->unmarked.first <= until)
			writer_gap(writer, window->cpu, window->lane, &window->unmarked);
	}
	return writer->failed ? -1 : 0;
}

void windows_free(struct windows *windows)
{
	vec_for_each(window, &windows->list)
		free(window->words);
	free(windows->list.items);
	*windows = (struct windows){};
}
