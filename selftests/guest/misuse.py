# SPDX-License-Identifier: GPL-2.0
"""Commands that are right but for a few fields, which a seeded generator spoils."""
import ctypes
import mmap
import re
import struct

from device import LIBC, PROGRAM, REQUEST, code_of, layout, padded
from kernel import address

ROOM = 1 << 16

NUMBERS = (0, 1, 2, 3, 4, 7, 16, 17, 255, 4096, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63, -1)
TEXTS = (b"", b"*", b"[", b"\xff", b"a" * 512)

# @[arg0] = count(), as (op, dst, a, b, imm), and then the event is recorded.
CODE = (1, 0, 0, 0, 4, 35, 0, 0, 0, 0, 9, 1, 0, 0, 0, 36, 0, 1, 0, 8, 42, 0, 1, 0, 0,
        4, 0, 0, 0, 0, 0, 0, 0, 0, 0)


def kinds(fields):
    """One letter for each field."""
    return "".join(kind if kind == "s" else kind * int(count or 1)
                   for count, kind in re.findall(r"(\d*)(\D)", fields))


class Misuse:
    """All that a command points at lies before a guard page, so no reply can harm Python."""

    def __init__(self, random):
        self.random = random
        self.memory = mmap.mmap(-1, ROOM + mmap.PAGESIZE)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        assert not LIBC.mprotect(ctypes.c_void_p(self.base + ROOM), mmap.PAGESIZE, 0)
        self.pointers = (0, 1, self.base + ROOM - 1, self.base + ROOM, address("jiffies"), 2**63)
        self.function = address("fx_push")

    def wrong(self, kind):
        if kind in "Ps":
            return self.random.choice(self.pointers if kind == "P" else TEXTS)
        bits = 8 * struct.calcsize(kind)
        number = self.random.choice(NUMBERS) % 2**bits
        return number - 2**bits if kind == "i" and number >> bits - 1 else number

    def put(self, fields, *values):
        """Returns the address. It is the first fields that matter, where there are many."""
        letters, values, at = kinds(fields), padded(fields, *values), self.used
        while letters and self.random.random() < self.chance:
            index = self.random.randrange(min(len(letters), self.random.choice((6, 40))))
            values[index] = self.wrong(letters[index])
        struct.pack_into(fields, self.memory, at, *values)
        self.used += struct.calcsize(fields) + 8 & ~7
        return self.base + at

    def right(self, name):
        put, reply = self.put, (self.base + ROOM // 2, ROOM // 2, 0)
        if name == "add":
            request = put(REQUEST, self.function, 0, 8, 0, 3, 0, 0, 6, 1, 0, 0, 0, 0, 0, 0, 1)
            return (*reply, request, put("16s", b"fixture\0fx_push"), 1, 16, 0, 64,
                    put("4Bi" * 7, *CODE), put(PROGRAM), 0, 0, 7, 1, 0, 0, 1, 4096, 1)
        if name == "del":
            return put("2I", 1, 2), 2
        if name == "emit":
            return put("PQPQ", 7, 2**64 - 1, put("8s", b"text"), 4), 2, 0x8000
        if name == "register":
            return b"misuse", b"number", 1, b"text", 3
        if name == "type":
            return *padded(layout(name))[:-2], 0x8000
        if name in ("symbols", "probes", "notes", "rows", "counts", "open_calls"):
            return reply
        if name in ("lookup", "tail_caller"):
            return self.function + 5, self.function
        return {"start": (14, 16384), "signature": (b"read",),
                "counters": (1, 0, 1, 0, 2)}.get(name, ())

    def send(self, device, name, chance):
        """Each structure has that chance of a wrong field. Returns the error number, or 0."""
        self.used, self.chance = 0, chance
        argument = self.put(layout(name), *self.right(name))
        if self.random.random() < chance / 8:
            argument = self.random.choice(self.pointers)
        failed = LIBC.ioctl(device.fd, ctypes.c_ulong(code_of(name)), ctypes.c_ulong(argument))
        return ctypes.get_errno() if failed else 0
