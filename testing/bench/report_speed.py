"""A function report against `gprof -p` on the same files, and against one of ten times the size.

Times are CPU seconds, the least of several runs, so that other work on the machine matters little.
"""
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.scoreboard import Scoreboard
from harness.gmon import ARM
from harness.paths import OCDPROF
from harness.reports import COMPILERS

FUNCTIONS = 20_000
ADDRESSES_PER_FUNCTION = 5
FUNCTIONS_PER_FILE = 500
GROWTH, MOST_GROWTH = 10, 12
RUNS = 5
BASE = 0x08000000

Case = tuple[str, str]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def make_objects(count: int) -> list[str]:
    """Each function has a call inlined. One file is compiled, and its copies are renamed."""
    lines = ["extern volatile int sink;",
             "static inline __attribute__((always_inline)) int scaled(int x) { return x * sink; }",
             *(f"int function_unitNNNN_{i}(int x) {{ return scaled(x) + {i}; }}"
               for i in range(FUNCTIONS_PER_FILE))]
    Path("unitNNNN.c").write_text("\n".join(lines))
    subprocess.run([*COMPILERS["clang"], "-g", "-fno-pic", "-w", "-c", "unitNNNN.c"], check=True)
    original = Path("unitNNNN.o").read_bytes()
    for number in range(count):
        Path(f"{number}.o").write_bytes(original.replace(b"unitNNNN", b"unit%04d" % number))
    return [f"{number}.o" for number in range(count)]


def make_case(objects: list[str]) -> Case:
    """An ELF, and a gmon file with samples all over each of its functions."""
    elf, gmon = f"{len(objects)}.elf", f"{len(objects)}.gmon"
    subprocess.run(["ld.lld", f"-Ttext={BASE:#x}", f"-e{BASE:#x}", "--defsym=sink=0x20000000",
                    "--defsym=__aeabi_unwind_cpp_pr0=0", "-o", elf, *objects], check=True)
    table = subprocess.check_output(["llvm-nm", "--print-size", elf], text=True)
    functions = [(int(start, 16) - BASE, int(size, 16))
                 for start, size in re.findall(r"^(\w+) (\w+) T function_", table, re.MULTILINE)]
    bins = [0] * (sum(max(functions)) // 2)
    for index, (start, size) in enumerate(functions):
        for step in range(ADDRESSES_PER_FUNCTION):
            bins[(start + step * size // ADDRESSES_PER_FUNCTION) // 2] = 1 + index * 7919 % 997
    assert len(bins) - bins.count(0) == len(objects) * FUNCTIONS_PER_FILE * ADDRESSES_PER_FUNCTION
    Path(gmon).write_bytes(ARM.gnu_header() + ARM.gnu_histogram(BASE, bins, 10_000))
    return elf, gmon


def run_once(command: list[str]) -> Cost:
    """time(1) is small. A child of this process would start with its memory counted."""
    process = subprocess.Popen(["time", "--format=%M", "--output=memory", *command],
                               stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(usage.ru_utime + usage.ru_stime, int(Path("memory").read_text()) / 1024)


def measure(*commands: list[str]) -> list[Cost]:
    """In turns, so that all meet the same conditions."""
    rounds = [[run_once(command) for command in commands] for _ in range(RUNS)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]


def report(elf: str, profile: str) -> list[str]:
    return [str(OCDPROF), "report", profile, "--elf", elf, "--top", "all"]


def compare(board: Scoreboard, kind: str, small_case: Case, large_case: Case) -> None:
    gprof, small, large = measure([ARM.tools + "gprof", "-p", *small_case], report(*small_case),
                                  report(*large_case))
    board.heading(f"{FUNCTIONS * ADDRESSES_PER_FUNCTION:,} addresses in {FUNCTIONS:,} functions, "
                  + kind)
    board.show("gprof -p", 1000 * gprof.seconds, "ms")
    board.show("ocdprof report", 1000 * small.seconds, "ms")
    board.show("its memory", small.mebibytes, "MiB")
    board.at_most("time against gprof's", small.seconds / gprof.seconds, 1, "times")
    board.at_most(f"time at {GROWTH} times the size", large.seconds / small.seconds,
                  MOST_GROWTH, "times")
    board.at_most(f"memory at {GROWTH} times the size", large.mebibytes / small.mebibytes,
                  MOST_GROWTH, "times")


def main() -> int:
    board = Scoreboard("Reports")
    files = FUNCTIONS // FUNCTIONS_PER_FILE
    objects = make_objects(GROWTH * files)
    small_case, large_case = make_case(objects[:files]), make_case(objects)
    compare(board, "with DWARF", small_case, large_case)
    for elf, _ in small_case, large_case:
        subprocess.run(["llvm-strip", "--strip-debug", elf], check=True)
    compare(board, "with symbols alone", small_case, large_case)
    return board.exit_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(main())
