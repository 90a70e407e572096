# SPDX-License-Identifier: GPL-2.0
"""Probes on single instructions."""
from device import Device
from harness import (call, contains, fbtrace, fixture_module, number, objects, of, recording,
                     report, same)
from inside import branchy, branchy_text, code_up_to, objdump, sites, start_of
from kernel import address, fixture_text, peek

INSTRUCTION, NOT_FUNCTION = 3, 1
NOP = bytes.fromhex("0f1f440000")


def body(name, size=32):
    """The instructions that follow ftrace's nop, which may follow an endbr64."""
    return objdump(address(name), size)[1 + (peek(address(name) + 4, len(NOP)) == NOP):]


def refusal(spec, *options):
    return fbtrace("probe", "add", *options, spec, status=1).stderr


def test_refusals_name_the_nearest_instructions():
    before = fixture_text()
    _, move, add = body("fx_push")[:3]
    contains(refusal(f"fx_push+{move.offset + 1}"), f"fx_push+{move.offset + 1:#x}",
             "no instruction", f"are +{move.offset:#x} and +{add.offset:#x}")
    for name in ("fx_locked", "fx_fixup"):
        owned, following = body(name)[:2]
        contains(refusal(f"{name}+{owned.offset}"), "the kernel patches or looks up",
                 f"is +{following.offset:#x}")
    contains(refusal("fx_push+0"), "the kernel patches", "nearest")
    contains(refusal("fx_push+0x7000"), "no instruction", "none within")
    contains(refusal(f"fx_push+{move.offset}", "--engine", "jump"), "takes a trap")
    with fixture_module("branchy"):
        site, = objects("list", "--sites", "fx_fixed:entry")
        fixed, following = [i for i in objdump(start_of(site), 16) if i.offset > site["offset"]][:2]
        contains(refusal(f"fx_fixed+{fixed.offset}"), "cannot run from elsewhere",
                 f"+{following.offset:#x}")
    same(objects("probe", "list"), [])
    same(fixture_text(), before, "the text")


def test_registers_and_stacks():
    pop = body("fx_push")[3]
    same(pop.mnemonic, "pop")
    with recording("-p", f"fx_push+{pop.offset} /ebx >= 2 && rsi == 1000/ "
                         '{ printf("%d %d %a", rax, r8d, rip); stack(); }'):
        call("push", 5)
    events = report()
    same([(e["kind"], e["offset"]) for e in events], [("instruction", pop.offset)] * 3)
    same([[number(e["regs"][name]) for name in ("rbx", "rax", "rsi", "rdx", "rcx", "r8", "r9")]
          for e in events], [[i, i + 1000, 1000, 2, 3, 4, 5] for i in (2, 3, 4)])
    for event in events:
        same(event["stack"][0], f"fx_push+{pop.offset:#x}")
        contains(" ".join(event["stack"]), "vfs_write+", "do_syscall_64+")
    contains(fbtrace("report", "-f", "fx_push").stdout, f"1004 4 fx_push+{pop.offset:#x}")


def test_every_instruction_at_once():
    """Each must fire as often as branch probes say that it ran, and the sort must still sort."""
    with fixture_module("branchy"):
        before = branchy_text()
        with recording("-p", "fx_quicksort:branch"):
            branchy("sort", 1)
        rows = sites()["fx_quicksort"]
        entry, = objects("list", "--sites", "fx_quicksort:entry")
        offsets = [i.offset for i in code_up_to(start_of(entry), rows[-1]["offset"])
                   if i.offset > entry["offset"] and i.mnemonic != "int3"]
        assert len(offsets) > 50, offsets
        with recording("-p", ",".join(f"fx_quicksort+{offset}" for offset in offsets) +
                       " { @[rip] = count(); }"):
            branchy("sort", 1)
        same(branchy_text(), before, "the text")
    fired = {int(row["keys"][0].split("+")[1], 16): row["value"] for row in report()}
    for row in rows:
        same({fired.get(at, 0) for at in offsets if row["block"] <= at <= row["offset"]},
             {row["taken"] + row["not_taken"]}, row)


def test_each_kind_of_instruction():
    """Relative to %rip, a call, a return, and jumps within and out of the function."""
    places = {"rip": 0, "call": 0, "mov": 2, "branch": 0, "tail": 2, "tail_near_if": 1}
    probes = [f"fx_{shape}+{body(f'fx_{shape}')[index].offset}" for shape, index in places.items()]
    with recording("-p", ",".join(probes)):
        for shape in places:
            call(shape, 4)
            call(shape, 2, "nmi")
    same([(e["func"][3:], e["context"]) for e in report()],
         [(shape, context) for shape in places for context in ["task"] * 4 + ["nmi"] * 2])


def test_a_probed_neighbour_does_not_hide_a_legal_lock():
    with recording("-p", f"fx_push_then_add+{body('fx_push_then_add')[1].offset}"):
        probe, = objects("probe", "add", "--engine", "lock", "fx_push_then_add:entry")
    same(probe["engine"], "int3")
    with recording():
        call("push_then_add", 5)
    same(len(report()), 5)


def test_two_recordings_share_an_instruction():
    before, spec = fixture_text(), f"fx_mov+{body('fx_mov')[1].offset}"
    with recording("-p", spec):
        with recording("-p", f"{spec} /rax == 1/", "-p", "fx_mov", path="other.trace"):
            call("mov", 3)
        call("mov", 2)
    same([number(e["regs"]["rax"]) for e in report()], [0, 1, 2, 0, 1])
    other = report("other.trace")
    same([(number(e["regs"]["rax"]), e["depth"]) for e in of(other, "instruction")], [(1, 1)])
    same(len(of(other, "return")), 3)
    same(fixture_text(), before, "the text")


def test_a_modules_probe_cannot_be_shared_as_the_kernels():
    """It would outlast the module, and be taken out of freed memory."""
    offset = body("fx_push")[1].offset
    objects("probe", "add", f"fx_push+{offset}")
    with Device() as device:
        same(device.add(address("fx_push"), provider=INSTRUCTION, offset=offset), NOT_FUNCTION)
