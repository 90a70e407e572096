# SPDX-License-Identifier: GPL-2.0
"""Programs that want for themselves what the agent uses."""
from harness import contains, of, same
from tracing import BOTH_GLOBS, build, check_unchanged, events, objects, unchanged


def test_the_agent_leaves_a_process_that_needs_its_room():
    for scene in "limits_itself", "locks_itself", "takes_gs":
        for traced in unchanged(build("demands.c"), scene, globs=[*BOTH_GLOBS, "user:*:branch"]):
            contains(traced.stderr, "not traced from there on")


def test_a_program_switches_stacks_itself():
    for _ in unchanged(build("demands.c"), "green_threads"):
        calls = events("pause_fiber")
        entries = {event["call"]: event["args"]["which"] for event in of(calls, "entry")}
        same([(entries[event["call"]], event["retval"]) for event in of(calls, "return")],
             [(0, 0), (1, 1)] * 3)
        same(of(calls, "unwound"), [])


def test_every_cancelled_thread_cleans_up():
    check_unchanged(build("demands.c", "-fexceptions"), "cancels_often",
                    globs=[*BOTH_GLOBS, "user:*:*:branch"])


def test_split_stacks_are_refused():
    program = build("demands.c", "-fsplit-stack")
    same([row["reason"] for row in objects("list", "--refused", f"user:{program}:descend")],
         ["switches-stacks"])
    check_unchanged(program, "goes_deep", globs=["user:*"], tallies=False)
