# SPDX-License-Identifier: GPL-2.0
"""Using /dev/fbtrace directly, as <fbtrace/ioctl.h> describes it."""
import ctypes
import fcntl
import os
import struct

STANDING = 1


class Device:
    def __enter__(self):
        self.fd = os.open("/dev/fbtrace", os.O_RDWR)
        return self

    def __exit__(self, *_):
        os.close(self.fd)

    def command(self, number, argument):
        code = 3 << 30 | len(argument) << 16 | 0xfb << 8 | number
        fcntl.ioctl(self.fd, code, bytearray(argument))

    def start(self, ring_size, flags=STANDING):
        self.command(6, struct.pack("2I88x", flags, ring_size))

    def load(self, *insns):
        """Sends a script whose one program is these (op, dst, a, b, imm)."""
        code = ctypes.create_string_buffer(b"".join(struct.pack("4Bi", *insn) for insn in insns))
        program = ctypes.create_string_buffer(32)
        self.command(2, struct.pack("48x4Q6I", ctypes.addressof(code), ctypes.addressof(program),
                                    0, 0, len(insns), 1, 0, 0, 0, 0))

    def add(self, addr, points=1, engine=0, registers=6):
        """Asks for a probe at any address, and returns the refusal."""
        names = ctypes.create_string_buffer(b"vmlinux\0name")
        request = ctypes.create_string_buffer(
            struct.pack("QIIHBBBBB17x", addr, 0, 8, 0, points, engine, 0, registers, 0))
        try:
            self.command(2, struct.pack("QIIQQ4I56x", 0, 0, 0, ctypes.addressof(request),
                                        ctypes.addressof(names), 1, len(names), 0, 0))
        except OSError:
            if not request.raw[23]:
                raise
        return request.raw[23]
