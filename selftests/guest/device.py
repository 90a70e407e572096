# SPDX-License-Identifier: GPL-2.0
"""Using the devices directly, as <fbtrace/ioctl.h> and <fbtrace/event.h> describe them."""
import ctypes
import fcntl
import mmap
import os
import struct

LIBC = ctypes.CDLL(None, use_errno=True)
STANDING = 1
IN, OUT = 1, 2

# Formats of the struct module, in which P marks a pointer.
REQUEST = "QIIH10Bi4I8B"
PROGRAM = "IBBH"
QUERY = "P4I"
STATUS = "28Q"
EVENT_TYPE = "64s" + "28sI" * 16 + "2I"

# Each command's number, direction and argument.
COMMANDS = {
    "version": (0, OUT, "2I"),
    "symbols": (1, IN | OUT, "P2IQ2I"),
    "add": (2, IN | OUT, "P2I2P4I4P8I6HI"),
    "del": (3, IN, "P2I"),
    "probes": (4, IN | OUT, QUERY),
    "welcome": (5, IN, "Q"),
    "start": (6, IN | OUT, "4I2QP6IQ16I"),
    "stop": (7, OUT, STATUS),
    "notes": (8, IN | OUT, QUERY),
    "rows": (9, IN | OUT, QUERY),
    "counters": (10, IN | OUT, "2I" + "2IQ" * 4 + "4I"),
    "hold": (11, IN | OUT, "Q2I" + STATUS),
    "release": (12, 0, ""),
    "type": (13, IN | OUT, EVENT_TYPE),
    "counts": (14, IN | OUT, QUERY),
    "status": (15, OUT, STATUS),
    "open_calls": (16, IN | OUT, QUERY),
    "lookup": (17, IN | OUT, "3Q512s"),
    "tail_caller": (18, IN | OUT, "3Q"),
    "signature": (19, IN | OUT, "512s"),
}
EVENT_COMMANDS = {"register": (0x40, IN | OUT, EVENT_TYPE), "emit": (0x41, IN, "P4I")}


def layout(name):
    return (COMMANDS | EVENT_COMMANDS)[name][2]


def code_of(name):
    number, direction, fields = (COMMANDS | EVENT_COMMANDS)[name]
    return direction << 30 | struct.calcsize(fields) << 16 | 0xfb << 8 | number


def padded(fields, *values):
    """The values, and then zeroes for the other fields."""
    return [*values, *struct.unpack(fields, bytes(struct.calcsize(fields)))[len(values):]]


def pack(fields, *values):
    return struct.pack(fields, *padded(fields, *values))


def buffer(content):
    return ctypes.create_string_buffer(content)


def error_of(action, *arguments, **options):
    """The error number that the action fails with, or 0."""
    try:
        action(*arguments, **options)
    except OSError as error:
        return error.errno
    return 0


class Device:
    def __init__(self, path="/dev/fbtrace"):
        self.fd = os.open(path, os.O_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)

    def command(self, name, *values):
        """Returns the argument's fields as they are afterwards."""
        argument = bytearray(pack(layout(name), *values))
        fcntl.ioctl(self.fd, code_of(name), argument)
        return struct.unpack(layout(name), argument)

    def start(self, ring_size, flags=STANDING):
        self.command("start", flags, ring_size)

    def map(self, cpu, size=4096):
        return mmap.mmap(self.fd, size, offset=cpu << 32)

    def load(self, *insns, program=(), literals=b"", table_size=0):
        """Sends a script whose one program is these (op, dst, a, b, imm)."""
        parts = [buffer(b"".join(struct.pack("4Bi", *insn) for insn in insns)),
                 buffer(pack(PROGRAM, *program)), buffer(literals)]
        self.command("add", *[0] * 9, *map(ctypes.addressof, parts), 0,
                     len(insns), 1, len(literals), 0, 0, table_size)

    def add(self, addr, points=1, engine=0, registers=6, provider=0, program=0, offset=0):
        """Asks for a probe at any address, and returns the refusal."""
        names = buffer(b"vmlinux\0name")
        request = buffer(pack(REQUEST, addr, 0, 8, 0, points, engine, 0, registers, 0, 0, 0, 0,
                              provider, 0, offset, program))
        try:
            self.command("add", 0, 0, 0, ctypes.addressof(request), ctypes.addressof(names), 1,
                         len(names))
        except OSError:
            if not request.raw[23]:
                raise
        return request.raw[23]
