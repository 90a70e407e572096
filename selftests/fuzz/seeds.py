# SPDX-License-Identifier: GPL-2.0
"""usage: seeds.py DIRECTORY

Writes each fuzzer's first inputs, which the tests and samples supply, and the clauses' words."""
import ast
import glob
import os
import re
import sys


def read(pattern):
    contents = []
    for path in sorted(glob.glob(pattern)):
        with open(path, "rb") as file:
            contents.append(file.read())
    return contents


def strings(pattern):
    """The string literals of these C files."""
    return [ast.literal_eval("b" + literal.decode()) for text in read(pattern)
            for literal in re.findall(rb'(?<!\')"(?:[ !#-\[\]-~]|\\.)*"', text)]


def write(name, content):
    path = os.path.join(sys.argv[1], name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(content)


def main():
    clauses = [text for text in strings("selftests/language/test_*.c") if re.search(b"[/{]", text)]
    for text in read("selftests/scripts/*.txt"):
        clauses += re.findall(rb"(?ms)^== .*?\n(.*?)^[-=]-$", text) + re.findall(
            rb"(?m)^(.*) => ", text)
    clauses += read("tools/*.d")
    end_and_literals = bytes(8) + b"one\0x\0"
    seeds = {"clause": clauses, "verifier": [end_and_literals],
             "trace": read("selftests/samples/v*.trace")}
    for fuzzer, inputs in seeds.items():
        for number, content in enumerate(inputs):
            write(f"{fuzzer}/{number:04}", content)

    names = strings("user/lang/*.c") + strings("selftests/language/fixture.c")
    words = {word for text in names if re.fullmatch(rb"[\w ]+|[-<>=!&|]+", text)
             for word in text.split()}
    write("clause.dict", b"".join(b'"%s"\n' % word for word in sorted(words)))


main()
