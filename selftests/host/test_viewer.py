# SPDX-License-Identifier: GPL-2.0
"""fbtrace view, in tmux. viewed.c writes the traces, and report says what is true of them."""
import contextlib
import os
import pathlib
import re
import shlex
import signal

from harness import BUILD, TOP, contains, run, same, wait_until

TOOL = os.environ.get("FBTRACE", f"{TOP}/fbtrace")
BUSY = f"{TOP}/selftests/samples/busy.trace"
RED = "\033[31m"


def made(name):
    return f"{BUILD}/host/{name}.trace"


def tmux(*words, **options):
    return run("tmux", "-u", "-f", os.devnull, "-S", "socket", *words, encoding="utf-8",
               **options).stdout


def screen(*options):
    return tmux("capture-pane", "-p", *options)


def selected():
    """The row, below the title, that starts in reverse video."""
    is_reversed = False
    for number, line in enumerate(screen("-e").splitlines()):
        parts = re.split(r"\033\[([\d;]*)m", line)
        text = "".join(parts[::2])
        for index, part in enumerate(parts):
            if index % 2:
                codes = part.split(";")
                is_reversed = "7" in codes or (is_reversed and "0" not in codes)
            elif part and number and is_reversed and not any(parts[:index:2]):
                return text
    return ""


def wait_for(look, parts):
    def shows_all():
        text = look()
        return all(part in text for part in parts)

    try:
        wait_until(shows_all, parts, 15)
    except AssertionError:
        print(screen())
        raise


def press(*keys, see=(), on=()):
    """Waits until the screen has all of @see, and the cursor's row all of @on."""
    if keys:
        tmux("send-keys", *keys)
    wait_for(screen, [see] if isinstance(see, str) else see)
    if on:
        wait_for(selected, [on] if isinstance(on, str) else on)


def rows():
    return [line for line in screen().splitlines()[1:-1] if line]


@contextlib.contextmanager
def terminal(*arguments, size=(80, 24), before=""):
    """When the viewer has ended, the screen has its status and whether the modes are back."""
    command = shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "-", TOOL, "view", *arguments])
    script = (f"trap : INT; unset NO_COLOR; export LC_ALL=C.UTF-8; modes=$(stty -g); "
              f"({before} {command}); status=$?; "
              '[ $modes = $(stty -g) ] && echo "status $status, restored"; read line')
    tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)
    try:
        yield
    finally:
        tmux("kill-server", status=None)
        os.unlink("socket")


@contextlib.contextmanager
def viewer(*arguments, status=0, **options):
    with terminal(*arguments, **options):
        press(see="? for help")
        yield
        press("Q", see=f"status {status}, restored")


def report(*arguments):
    return run(TOOL, "report", *arguments).stdout.splitlines()


def test_the_summary_is_reports():
    for options in ([], ["--sort", "p99", "-f", "vfs_*", "--cpu", "0-1"]):
        wanted = report("--summary", *options, BUSY)
        wanted = wanted[:[*wanted, ""].index("")][:98]
        with viewer(*options, BUSY, size=(250, 100)):
            press(see=wanted[-1])
            assert len(wanted) > 5
            same(rows(), wanted)


def test_sorting_at_80_columns():
    def first(key):
        return report("--summary", "--sort", key, BUSY)[1].split("  [")[0].split()[-1]

    with viewer(BUSY):
        press(">", see="Summary by self", on=first("self"))
        press("<", "<", see="Summary by calls", on=first("calls"))
        press("<", see="Summary by name", on=first("name"))
        press("<", see=["Summary by max", "MAX  FUNCTION"], on=first("max"))
        press(*["Left"] * 9, see="CALLS")
        press("/vfs_read", "Enter", on="vfs_read")


def test_the_tree_has_reports_lines():
    def shape(line):
        """The viewer has a sign in place of the bar, and a duration at both ends of a call."""
        match = re.fullmatch(r"(.{12}) [-|] (.*)", line)
        if not match or "lost on" in line:
            return re.sub(r"^[- |]*|  \(\d+ failed calls?\)", "", line)
        return ("" if line.endswith("{") else match[1], match[2])

    wanted = {shape(line) for line in report("--tree", made("kinds")) if line}
    with viewer("--tree", made("kinds"), size=(120, 40)):
        press("E", see=["[12 events lost]", "last("])
        contains(screen(), "[irq]", "woken by waker-9", "unmatched return", "return missed",
                 "among the lost events", "has not returned", "request(id=3)", "|     two")
        # One heading covers all that a task did, where report repeats it.
        again = {line for line in wanted if "cat-7 on CPU 0" in line and "irq" not in line}
        same({shape(line) for line in rows()} - again, wanted - again | {"lost events"})
        press("/\\[irq", "Enter", "Enter", on="timer(")


def test_a_real_task_line_by_line():
    options = ("--tid", "198", "--graph", "vfs_write", "--depth", "3", BUSY)
    wanted = [line[15:] for line in report("--tree", *options) if line[13:14] == "|"]
    with viewer("--tree", *options, size=(250, 400)):
        press("E", "z", "G", on="}")
        shown = [line[15:] for line in rows() if line[13:14] in ("|", "-")]
        assert len(wanted) > 20
        same(sorted(shown), sorted(wanted))


def test_loops_fold_and_failures_stay_out():
    with viewer("--tree", made("loops")):
        press("Enter", "j", on="+ serve(n=1) {...} = -EINVAL")
        press("+", see="/* serve */")
        same([line.strip() for line in rows()[2:7]], [
            "2.000 ms +   20000 calls of poll  [1 interrupt between]",
            "0.100 us |   poll(n=20000) = -EIO",
            "1.504 ms +   14999 calls of poll",
            "0.600 us +   40 calls of get, put in turn",
            "0.500 us +   50 calls of probe, each = -ENOENT"])
        press("j", "Enter", "j", "j", on="poll(n=1)")
        press("-", on="+   20000 calls")
        press("Enter", "%", on="poll(n=19999)")
        press("p", "p", on="serve(n=1) {")
        press("e", on="{...}")
        press("e", "j", "z", on="poll(n=0)")
        press("z", on="20000 calls")
        press("C", on="+ cat-7")


def test_moving():
    with viewer("--tree", made("loops")):
        press("E", "z", "j", "j", on="poll(n=0)")
        for key, number in (("Space", 22), ("NPage", 44), ("d", 55), ("b", 33), ("k", 32),
                            ("u", 21), ("Down", 22), ("PPage", 0)):
            press(key, on=f"poll(n={number})")
        press("G", on="timer(")
        press("Up", "Up", on="poll(n=77)")
        press("z", "k", "k", on="50 calls")
        press("g", on="cat-7")


def test_next_error():
    with viewer(made("loops")):
        press("x", on="poll(n=20000) = -EIO")
        press("x", on="50 calls of probe")
        press("x", on="} = -EINVAL")
        press("x", see="No failed call after")
        press("X", on="50 calls of probe")
        press("X", on="-EIO")
        press("X", see="No failed call before")


def test_search():
    with viewer("--tree", made("loops")):
        press("/poll.n=3499[89]", "Enter", on="poll(n=34998)")
        press("n", on="poll(n=34999)")
        press("n", see="Pattern not found")
        press("N", on="poll(n=34998)")
        press("\\= -eix", "BSpace", "o", "Enter", on="poll(n=20000)")
        press("/POLL", "Enter", see="Pattern not found")
        press("/(", "Enter", see="Bad pattern")
        press("/abandoned", see="/abandoned")
        press("C-c", see="depth 1")


def test_a_search_can_be_stopped():
    with viewer("--tree", made("long")):
        # Back-references make it last for minutes.
        for start, key in ((["/(.*)(.*)\\2\\1z", "Enter"], "Escape"), (["n"], "C-c")):
            press(*start, see="Searching")
            press(key, see="Search stopped")


def test_slowest_call_and_callers():
    with viewer(made("loops")):
        press("/poll", "Enter", "Enter", see="Tree", on=["5.000 us", "poll(n=30000)"])
        press("c", see=["Callers of poll", "[outermost]"])
        same([line.split() for line in rows()[1:]], [
            "35000 3.504 ms 100.0% 5.000 us serve".split(),
            "1 0.400 us 0.0% 0.400 us [outermost]".split()])
        press("j", "Enter", on="poll(n=77)")
        press("s", on="poll(n=30000)")
        press("q", "k", "c", see="Callers of serve")
        press("Escape", see="Callers of poll")
        press("q", "q", see="Summary")
        press("?", see="previous failed call")
        press("q", see="Summary")


def test_source_lines():
    lines = pathlib.Path(TOP, "selftests/host/viewed.c").read_text().splitlines()
    brace = lines.index("TEST(source)") + 2
    with viewer("--debug-dir", f"{BUILD}/host/viewed", "--debug-dir", TOP, made("source")):
        press("l", see=[f"selftests/host/viewed.c:{brace}", "TEST(source)", f"> {brace:5}  {{",
                        "Return at test_source+0x20"])
    with viewer("--debug-dir", ".", made("source")):
        press("l", see=["no line is known", "warning"])


def test_deep_and_long_lines():
    with viewer(made("deep")):
        press("x", see="depth 300", on=["wordy(arg0", "...) = 0xfffffffffffffffb"])
        press(*["Right"] * 9, on="arg5=0xabcdef)")
        press(*["Left"] * 9, on="wordy(")


def test_hostile_names():
    headings = [line for line in report("--tree", made("hostile")) if " on CPU " in line]
    same(len(headings), 6)
    with viewer("--tree", made("hostile")):
        press("E", see=["漢字漢字漢-23 on", "e\u0301e\u0301-24 on", "f\\x1b[31m(", *headings])
        same(len(rows()), 12)
        press("/字", "Enter", on="漢字")
        assert tmux("display", "-p", "#{pane_title}") != "x\n"
    with viewer("--tree", made("hostile"), before="LC_ALL=C"):
        press(see="\\xe6\\xbc\\xa2")


def test_going_up_retraces_going_down():
    with viewer("--tree", BUSY):
        press("E", "/pipe_read", "Enter", "x", "-", "-", "?", see="Help")
        press("q", see="Tree")
        start = selected()
        press(*["Space"] * 150, "?", see="Help")
        press("q", see="Tree")
        assert selected() != start
        press(*["b"] * 150, "?", see="Help")
        press("q", see="Tree", on=start)


def test_resizing():
    with viewer(made("loops")):
        press("x", on="-EIO")
        for width, height in ((1, 1), (7, 3), (200, 60), (40, 5), (80, 24)):
            tmux("resize-window", "-x", width, "-y", height)
            press("t", "t", "?", "q", "c", "q", "l", "q")
            if width >= 40:
                wait_until(lambda: "cat-7" in screen().splitlines()[height - 1], "the status", 15)
                press(on="poll(")
        press("t", see="CALLS")
        tmux("resize-window", "-x", 160, "-y", 24)
        press(see="MAX  FUNCTION")


def test_colour():
    for before, has_colour in (("", True), ("NO_COLOR=1", False)):
        with viewer("--tree", made("loops"), before=before):
            press("Enter", see="-EINVAL")
            same(RED in screen("-e"), has_colour)
            contains(selected(), "cat-7")


def test_every_way_out_restores_the_terminal():
    for way, status in (("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)):
        with terminal(made("kinds")):
            press(see="Summary")
            if isinstance(way, str):
                press(way)
            else:
                os.kill(int(pathlib.Path("pid").read_text()), way)
            press(see=f"status {status}, restored")
            same(tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")


def test_a_trace_from_a_pipe():
    with viewer("-", before=f"cat {shlex.quote(made('loops'))} |"):
        press("x", see="standard input", on="-EIO")


def test_a_damaged_trace():
    whole = pathlib.Path(BUSY).read_bytes()
    middle = len(whole) * 3 // 4
    for data, mark in ((whole[:middle], "incomplete"),
                       (whole[:middle] + b"rubbish!" + whole[middle + 8:], "corrupt")):
        pathlib.Path("bad.trace").write_bytes(data)
        with terminal("bad.trace"):
            press("t", "E", "G", see=["Tree", f"[{mark}]"])
            press("Q", see=[f"bad.trace is {mark}", "status 1, restored"])


def test_refusals():
    contains(run(TOOL, "view", BUSY, status=1).stderr, "needs a terminal")
    for before, arguments, message in (
            ("", [made("empty")], "has no events"),
            ("", ["--tid", "1", BUSY], "the filters keep no event"),
            ("", [__file__], "is not"),
            ("TERM=dumb", [BUSY], "set TERM"),
            ("TERM=unheard-of", [BUSY], "unheard-of"),
            ("TMPDIR=absent", [BUSY], "cannot make the index in absent"),
            ("ulimit -f 8;", [made("long")], "cannot write the index")):
        with terminal(*arguments, before=before, size=(200, 24)):
            press(see=[message, "status 1, restored"])
