# SPDX-License-Identifier: GPL-2.0
"""Writes random integer expressions as C, for the C compiler to say what they mean."""

import random

COUNT = 1500
NAMES = "abcdefgh"
TYPES = [
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
]
CASTS = [*TYPES, "char", "_Bool", "long long", "uint32_t", "int16_t"]
BINARY = ["+", "-", "*", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||"]
# The same text declares them in C and in D.
DECLARATIONS = ("".join(f"{ctype} v{index}, w{index}[3]; " for index, ctype in enumerate(TYPES)) +
                "struct { char first; int low:5; unsigned mid:11; int high:16; short s; } r;")
PLACES = [*(f"v{index}" for index in range(len(TYPES))),
          *(f"w{index}[b % 3]" for index in range(len(TYPES))),
          "r.first", "r.low", "r.mid", "r.high", "r.s"]
CHARACTERS = ["'a'", r"'\n'", r"'\377'", r"'\x80'", r"'\0'"]


def literal():
    if random.random() < 0.1:
        return random.choice(CHARACTERS)
    value = max(0, 2 ** random.choice([0, 2, 7, 8, 16, 31, 32, 63]) + random.randint(-2, 1))
    # Such a decimal number has no standard type.
    forms = ["0x%x", "0%o"] + (["%d"] if value < 2**63 else [])
    return random.choice(forms) % value + random.choice(["", "", "", "u", "L", "UL", "ll", "LLu"])


def expression(depth):
    """Leaves out parentheses at random, to test precedence. Nothing in it is undefined."""
    if depth == 0 or random.random() < 0.1:
        return random.choice(NAMES) if random.random() < 0.6 else literal()
    left, right = expression(depth - 1), expression(depth - 1)
    kind = random.randrange(10)
    if kind == 0:
        return f"{random.choice('+-~!')} {left}"
    if kind == 1:
        return f"({random.choice(CASTS)}){left}"
    if kind == 2:
        return f"({expression(depth - 1)} ? {left} : {right})"
    if kind == 3:
        return f"(({left}) {random.choice(['<<', '>>'])} (({right}) & 31))"
    if kind == 4:
        # Neither 0 nor -1.
        return f"({left} {random.choice('/%')} (({right}) & ~1 | 2))"
    operator = random.choice(BINARY)
    # A product of constants that overflows an int is a long in D.
    text = f"{left} {operator} " + (f"(a * 0 + ({right}))" if operator == "*" else right)
    return f"({text})" if random.random() < 0.5 else text


def with_variable(depth):
    """Changes one variable, in an order that C defines, and gives what that made of it."""
    place, operand = random.choice(PLACES), expression(depth)
    operator = random.choice(["", "+", "-", "*", "&", "|", "^", "/", "%", "<<", ">>"])
    if operator in ("/", "%"):
        operand = f"({operand}) & ~1 | 2"
    elif operator in ("<<", ">>"):
        operand = f"({operand}) & 15"
    change = random.choice([f"{place} {operator}= {operand}"] * 6 +
                           [f"{place}++", f"++{place}", f"{place}--", f"--{place}"])
    first = f"{place} = {expression(depth)}"
    return random.choice([f"({first}, {change}, +{place})", f"({first}, (long)({change}))"])


def main():
    random.seed(1)
    texts = [expression(random.randint(1, 4)) for _ in range(COUNT)]
    texts += [with_variable(random.randint(0, 2)) for _ in range(COUNT // 3)]
    print('#include <stdint.h>\n#include "expressions.h"')
    print("static const unsigned long long *w;")
    print(f'{DECLARATIONS}\nconst char declarations[] = "{DECLARATIONS}";')
    for index, (name, ctype) in enumerate(zip(NAMES, TYPES)):
        print(f"#define {name} (({ctype})w[{index}])")
    for index, text in enumerate(texts):
        print(f"static unsigned long e{index}(const unsigned long long *words)")
        print(f"{{ w = words; return {text}; }}")
    print("const struct expression expressions[] = {")
    for index, text in enumerate(texts):
        quoted = text.replace("\\", "\\\\")
        print(f'{{ "{quoted}", e{index}, sizeof({text}), (__typeof__({text}))-1 < 0 }},')
    print("{ 0 } };")


main()
