# SPDX-License-Identifier: GPL-2.0
"""stack() and ustack()."""
from harness import ENGINES, WORKLOAD, contains, fbtrace, objects, of, report, same
from inside import code_up_to, start_of
from kernel import dispatcher, makes_tail_calls

SCRIPT = ("\ufeff#!/usr/sbin/dtrace -s\r\nfbt::vfs_read:entry\r\n/1/\r\n{\r\n"
          "    stack();\r\n    ustack();\r\n}")


def names(frames):
    return [frame.split("+")[0] for frame in frames]


def test_a_dtrace_script():
    with open("reads.d", "w") as file:
        file.write(SCRIPT)
    contains(fbtrace("trace", "-s", "reads.d", "--", WORKLOAD, "read", 1).stdout,
             "vfs_read+0x0\n", "ksys_read+0x", " read+0x", " main+0x")


def test_kernel_stacks_hold_no_frame_of_ours():
    """ksys_read is reached by a tail call, so its return address has been replaced."""
    clause = "vfs_read:entry, vfs_read:return, __x64_sys_read:return { stack(); trace(caller); }"
    for engine in ENGINES:
        fbtrace("record", "--engine", engine, "-p", clause, "--", WORKLOAD, "read", 1)
        entry, leave, hooked = report()[-3:]
        callers = dispatcher() + ["entry_SYSCALL_64_after_hwframe"]
        handler = [] if makes_tail_calls() else ["__x64_sys_read"]
        same(names(entry["stack"]), ["vfs_read", "ksys_read"] + handler + callers, engine)
        same(leave["stack"], [f"vfs_read+{leave['offset']:#x}"] + entry["stack"][1:], engine)
        same(names(hooked["stack"]), ["__x64_sys_read"] + callers, engine)
        same(entry["trace"], entry["stack"][1:2], "caller")
        assert "stack_truncated" not in entry


def test_kernel_stacks_leave_the_interrupt_stack():
    for engine in ENGINES:
        fbtrace("record", "--engine", engine, "-a", "-p", "__sysvec_apic_timer_interrupt "
                "{ stack(); }", "--", "sleep", 0.2)
        stacks = [e for e in report() if "stack" in e]
        same({tuple(names(e["stack"][:3])) for e in stacks},
             {("__sysvec_apic_timer_interrupt", "sysvec_apic_timer_interrupt",
               "asm_sysvec_apic_timer_interrupt")}, engine)
        # A few of the kernel's instructions have no unwind data, and a tick may land on one.
        assert sum("stack_truncated" in e for e in stacks) < len(stacks) / 4, stacks


def test_kernel_stacks_from_a_prologue_and_an_epilogue():
    entry, leave = objects("list", "--sites", "ksys_read")[:2]
    offsets = [i.offset for i in code_up_to(start_of(entry), leave["offset"])
               if i.offset > entry["offset"]]
    probes = ",".join(f"ksys_read+{offset}" for offset in offsets[:6] + offsets[-10:])
    fbtrace("record", "-p", f"ksys_read:entry,{probes} {{ stack(); }}", "--", WORKLOAD, "read", 1)
    events = report()
    assert {e["offset"] for e in of(events, "instruction")} >= {offsets[0], offsets[-1]}
    same({tuple(e["stack"][1:]) for e in events}, {tuple(events[0]["stack"][1:])})


def test_user_stacks_are_named_after_the_process_has_gone():
    fbtrace("record", "-p", "__x64_sys_getppid:entry { ustack(); }", "--", WORKLOAD, "nested", 1)
    event = report()[0]
    same(names(event["ustack"])[-7:-3], ["innermost", "middle", "do_nested", "main"])
    assert "ustack_truncated" not in event


def test_stacks_as_keys():
    found = of(objects("trace", "__x64_sys_getppid:entry { @[stack(2), ustack(2)] = count(); }",
                       "--", WORKLOAD, "nested", 50), "aggregation")
    same([([names(key) for key in row["keys"]], row["value"]) for row in found],
         [([["__x64_sys_getppid", dispatcher()[0]], ["innermost", "middle"]], 50)])
