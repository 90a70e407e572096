# SPDX-License-Identifier: GPL-2.0
"""The other tests prove little unless the trace is as awkward as it is meant to be."""
from harness import of, same
from reference import FILTER, HOSTILE_NAMES, events, timed


def test_has_everything_awkward():
    calls = timed()
    same({call["cpu"] for call in calls}, {0, 1}, "CPUs")
    same({call["context"] for call in calls}, {"task", "softirq", "irq", "nmi"}, "contexts")
    same({call["cpu"] for call in calls if not call["pid"]}, {0, 1}, "idle tasks")
    assert len({call["comm"] for call in of(calls, "return", "fx_sleeper")}) == len(HOSTILE_NAMES)
    assert sum(loss["count"] for loss in of(events(), "lost")) > 1000
    assert len({call["depth"] for call in of(calls, "return", "fx_recursive")}) > 2
    assert len(of(events(), "entry", "do_nanosleep")) > len(of(calls, "return", "do_nanosleep"))
    same([event["fields"]["id"] for event in of(events(), "event")], [-1, 2], "typed events")
    assert of(events(), "entry", "fx_mov") and of(events(), "return", "fx_sub"), "lone ends"
    assert any(call["retval"] < 0 for call in of(calls, "return", "vfs_statx")), "a failed call"
    assert 100 < len(timed(*FILTER)) < len(calls) / 2
