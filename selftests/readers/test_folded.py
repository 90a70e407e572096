# SPDX-License-Identifier: GPL-2.0
from browser import browse
from harness import same
from reference import (HOSTILE_NAMES, agree, bare, export, printable, stack_totals,
                       summary, tally)


def stacks_in_speedscope(*options):
    seen = browse("speedscope", export("folded", *options))
    names = [frame["name"] for frame in seen["shared"]["frames"]]
    profile, = seen["profiles"]
    stacks, frames, last = [], [], 0
    for event in profile["events"]:
        if event["at"] > last:
            stacks.append((frames, event["at"] - last))
        frames = frames + [names[event["frame"]]] if event["type"] == "O" else frames[:-1]
        last = event["at"]
    return stacks


def test_speedscope_agrees():
    stacks = stacks_in_speedscope()
    own = tally((bare(frames[-1]), time) for frames, time in stacks)
    agree({name: time for name, (_, time) in own.items()}, summary("self"), "self")
    agree(stack_totals((frames[1:], time) for frames, time in stacks), summary("total"), "total")
    same({frames[0] for frames, _ in stacks if frames[-1] == "fixture:fx_sleeper"},
         {printable(name).replace(";", "\\x3b") for name in HOSTILE_NAMES}, "tasks")


def test_speedscope_agrees_under_a_filter():
    # A write that renames its task has no entry here, so an interrupt in it would have no caller.
    options = ("-x", "fx_tail", "-x", "do_filp_open", "-x", "hrtimer_interrupt",
               "-x", "tick_nohz_handler", "--comm", "*e*")
    agree(stack_totals((frames[1:], time) for frames, time in stacks_in_speedscope(*options)),
          summary("total", *options), "total")
