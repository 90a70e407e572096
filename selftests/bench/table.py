# SPDX-License-Identifier: GPL-2.0
"""Plain text tables."""
import textwrap


def verdict(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"


def print_table(alignments, rows):
    """`alignments` has a < or > for each column. An empty row is a blank line."""
    widths = [max(len(cell) for cell in column) for column in zip(*filter(None, rows))]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths))
        print("   ".join(cells).rstrip())


def print_note(text):
    print()
    print(textwrap.fill(" ".join(text.split()), 80))
