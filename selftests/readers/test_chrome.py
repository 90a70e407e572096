# SPDX-License-Identifier: GPL-2.0
import decimal
import json

from browser import browse
from harness import of, same
from reference import FILTER, agree, bare, durations, events, export, tally, timed


def slices(seen):
    """Speedscope puts an event's arguments after its name."""
    names = [frame["name"].partition(" {")[0] for frame in seen["shared"]["frames"]]
    for profile in seen["profiles"]:
        starts = []
        for event in profile["events"]:
            if event["type"] == "O":
                starts.append(event["at"])
            else:
                yield bare(names[event["frame"]]), round(1000 * (event["at"] - starts.pop()))


def check_in_speedscope(*options):
    seen = browse("speedscope", export("chrome", *options))
    found = tally(slices(seen))
    unfinished = sum(found.pop(name)[0] for name in list(found) if name.startswith("[unfinished]"))
    agree(found, durations(*options), "calls and time")
    returned = {event["call"] for event in timed(*options)}
    same(unfinished, sum(entry["call"] not in returned and entry["func"] != "fx_mov"
                         for entry in of(events(*options), "entry")), "unfinished calls")
    return [profile["name"] for profile in seen["profiles"]]


def test_speedscope_agrees():
    threads = check_in_speedscope()
    for call in of(timed(), "return", "fx_sleeper"):
        name = f"{call['comm']} (pid {call['pid']}), {call['comm']} (tid {call['tid']})"
        assert name in threads, f"no {name!r} in {threads}"
    for name in ("swapper/0", "swapper/1", "NMI in"):
        assert any(name in thread for thread in threads), name


def test_speedscope_agrees_under_a_filter():
    check_in_speedscope(*FILTER)


def test_has_what_speedscope_ignores():
    with open(export("chrome"), encoding="utf-8") as file:
        trace = json.load(file, parse_float=decimal.Decimal)

    def having(phase, category):
        return [e for e in trace["traceEvents"] if (e["ph"], e["cat"]) == (phase, category)]

    def when(event):
        return int(trace["otherData"]["start_ns"]) + round(1000 * event["ts"])

    same([(when(e), e["args"]["count"]) for e in having("i", "lost")],
         [(e["ts"], e["count"]) for e in of(events(), "lost")], "losses")
    same([(when(e), e["name"].removeprefix("user:"), e["args"]) for e in having("i", "event")],
         [(e["ts"], e["type"], e["fields"]) for e in of(events(), "event")], "typed events")
    same([when(e) for e in having("i", "entry")],
         [e["ts"] for e in of(events(), "entry", "fx_mov")], "lone entries")

    pauses = [pause for pause in of(events("--sched"), "pause") if pause["depth"]]
    same(sum(map(when, having("e", "pause"))) - sum(map(when, having("b", "pause"))),
         sum(pause["asleep"] + pause["runnable"] for pause in pauses), "time off the CPU")
    assert any("woken by" in pause["args"] for pause in having("b", "pause"))

    entries = {entry["call"]: entry["args"] for entry in of(events(), "entry")}
    same([(e["args"]["dfd"], e["args"]["retval"]) for e in having("X", "task")
          if e["name"] == "vfs_statx"],
         [(entries[e["call"]]["dfd"], e["retval"]) for e in of(timed(), "return", "vfs_statx")])
