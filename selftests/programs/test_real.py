# SPDX-License-Identifier: GPL-2.0
"""Debian's own programs, on real work."""
import os
import shutil
import subprocess

import callgrind
from harness import contains, same, wait_until
from tracing import TOOL, background, calls_recorded, fbtrace, info, objects, record, run

LIBRARIES = "/usr/lib/x86_64-linux-gnu"
SQL = """create table t(a integer primary key, b text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000)
insert into t select i, printf('%x', i * 7919 % 1009) from n;
create index by_b on t(b);
select b, count(*), avg(a) from t group by b having count(*) > 1 order by 2, 3 limit 20;
select count(*) from t x join t y on x.b = y.b;"""
LUA = """local words = {}
for i = 1, 3000 do words[i] = string.format("%x", i * 7919 % 1009) end
table.sort(words)
local squares = coroutine.wrap(function() for i = 1, 100 do coroutine.yield(i * i) end end)
for i = 1, 100 do print(words[i * 30], squares(), pcall(error, i)) end"""
PYTHON = """import json, re, threading, zlib
def work():
    text = json.dumps({str(i): dir(i) for i in range(100)})
    print(zlib.crc32(re.sub("[aeiou]", "_", text).encode()))
thread = threading.Thread(target=work)
thread.start()
thread.join()"""
REDIS = "".join(f"lpush list {i}\nzadd set {i * 7 % 31} m{i}\neval 'return {i}' 0\n"
                for i in range(200)) + "zrange set 0 -1\nsort list\n"


def disagreements(path, counted):
    """The share of functions whose calls in the trace are not valgrind's, and those."""
    summary, recorded = info(), calls_recorded(f"user:{os.path.basename(os.path.realpath(path))}:*")
    same((summary["lost"], summary["damage"]), (0, 0))
    wanted = callgrind.entries(path, counted)
    odd = {
        name: (recorded[name], wanted[name])
        for name in recorded | wanted if recorded[name] != wanted[name]}
    print(f"{path}: {len(wanted) - len(odd)} of {len(wanted)} functions agree")
    assert len(wanted) > 100
    return len(odd) / len(wanted), odd


def check(path, *command, unsteady=0.0, **options):
    """Some calls depend on addresses, the time or chance, and so differ between any two runs.

    Valgrind's count also has each turn of a loop that goes back to a function's first instruction.
    """
    same(record("user:*:*", *command, **options).stdout, run(*command, **options).stdout)
    share, odd = disagreements(path, callgrind.profile(path, *command, **options))
    assert share <= unsteady, odd


def test_sqlite():
    check(f"{LIBRARIES}/libsqlite3.so.0", "/usr/bin/sqlite3", input=SQL, unsteady=0.002)


def test_lua():
    check("/usr/bin/lua5.4", "/usr/bin/lua5.4", "-e", LUA, unsteady=0.05)


def test_branches_of_sqlite():
    library = f"{LIBRARIES}/libsqlite3.so.0"
    same(record("user:*:*:branch", "sqlite3", input=SQL).stdout, run("sqlite3", input=SQL).stdout)
    sites = objects("report", "--edges", "-f", "user:libsqlite3:*", "-x", "_init,_fini")
    counted = [row for row in sites if row["taken"] is not None]
    odd = callgrind.odd_branches(counted, callgrind.profile(library, "sqlite3", input=SQL))
    print(f"{len(counted)} of {len(sites)} sites are counted, and {len(odd)} of those disagree")
    assert len(counted) > 0.999 * len(sites)
    same(odd, [])


def test_interpreters_run_with_every_branch_counted():
    for command in ("lua5.4", "-e", LUA), ("/usr/bin/python3", "-S", "-c", PYTHON):
        same(record("user:*:*:branch", *command).stdout, run(*command).stdout)
        assert any(row.get("targets") for row in objects("report", "--edges"))


def test_python():
    check("/usr/bin/python3", "/usr/bin/python3", "-S", "-c", PYTHON, env={"PYTHONHASHSEED": "0"},
          unsteady=0.05)


def test_git():
    run(
        "sh", "-ec", """git init -q .; git config user.name A; git config user.email a@example.org
        for i in $(seq 20); do seq $i 3 900 >file$((i % 4)); git add file*; git commit -qm $i
        done; git gc -q"""
    )
    check("/usr/bin/git", "/usr/bin/git", "log", "-p", "--stat", "-M", unsteady=0.02)


def redis(*prefix):
    with background(*prefix, "redis-server", "--port", 0, "--unixsocket", "socket", "--save",
                    "") as server:
        wait_until(lambda: os.path.exists("socket") or server.poll() is not None, "redis")
        answers = run("redis-cli", "-s", "socket", input=REDIS + "shutdown\n").stdout
        errors = server.communicate()[1]
        same(server.returncode, 0, errors)
    return answers


def test_redis():
    same(redis(TOOL, "record", "-p", "user:*:*", "--"), redis())
    same(calls_recorded("lpushCommand", "zaddCommand", "evalCommand", "sortCommand"),
         {"lpushCommand": 200, "zaddCommand": 200, "evalCommand": 200, "sortCommand": 1})
    redis(*callgrind.COMMAND)
    # Its timers run for as long as it does.
    share, odd = disagreements("/usr/bin/redis-server",
                               callgrind.read_profile("/usr/bin/redis-server"))
    assert share < 0.4 and not any(name.endswith("Command") for name in odd), odd


def test_attaching_to_redis_under_load():
    with background("redis-server", "--port", 0, "--unixsocket", "socket", "--save", "") as server:
        wait_until(lambda: os.path.exists("socket"), "redis")
        with background("redis-benchmark", "-s", "socket", "-t", "incr", "-n", 400000,
                        "-q") as load:
            for _ in range(3):
                fbtrace("record", "-p", "user:*", "--pid", server.pid, "-d", "100ms")
            output, errors = load.communicate()
        same((load.returncode, errors), (0, ""))
        contains(output, "requests per second")
        same(run("redis-cli", "-s", "socket", "get", "counter:__rand_int__").stdout, "400000\n")


def test_most_functions_can_be_probed():
    for path in (f"{LIBRARIES}/libsqlite3.so.0",
                 *map(shutil.which, ("lua5.4", "git", "redis-server")), "/usr/bin/python3"):
        assert len(objects("list", "--refused",
                           f"user:{path}:*")) < len(objects("list", f"user:{path}:*")) / 20


def test_generated_programs():
    seeds = [int(seed) for seed in os.environ.get("CSMITH_SEEDS", "1 4").split()]
    for seed in seeds:
        run("csmith", "--seed", seed, "--output", "made.c")
        for compiler in "gcc", "clang":
            for level in "0123s":
                run(compiler, f"-O{level}", "-g", "-gdwarf-4", "-fno-inline", "-w",
                    "-I/usr/include/csmith", "made.c")
                try:
                    alone = run("./a.out", timeout=5).stdout
                except subprocess.TimeoutExpired:
                    assert "CSMITH_SEEDS" in os.environ, "it may never end"
                    break
                same(record("user:*", "./a.out").stdout, alone)
                recorded = calls_recorded("user:*")
                wanted = callgrind.entries("./a.out", callgrind.profile("a.out", "./a.out"))
                # Valgrind takes these two for no part of the file.
                same(recorded - calls_recorded("_init", "_fini"), wanted,
                     f"{seed} {compiler} -O{level}")
