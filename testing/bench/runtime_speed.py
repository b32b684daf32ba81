"""What contrib/runtime costs the firmware, with GCC -O2. A simulated instruction is one cycle."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Sequence

from bench.scoreboard import Scoreboard
from harness.firmware import RISCV_FLAGS, RUNTIME, compiler_for, symbols
from harness.runtime import attach, capture, column, instrumented, run_job
from harness.sim import Simulator, Truth

CALLS = 10000
CORES = {"rp2040": "Cortex-M0+", "stm32f4": "Cortex-M4", "rp2350": "Cortex-M33",
         "rv32": "RV32", "rv64": "RV64"}


def truth_of(elf: Path, board: str, job: str) -> Truth:
    """Of its second run, when all its rows are in the tables."""
    with Simulator(elf, board=board) as sim, attach(sim, board) as server:
        run_job(sim, server, job)
        sim.clear()
        run_job(sim, server, job)
        return sim.truth()


def cycles_in(truth: Truth, names: Sequence[str]) -> int:
    return sum(truth["functions"].get(name, 0) for name in names)


def score_calls(scores: Scoreboard, board: str) -> None:
    plain, hooked = (truth_of(instrumented("counted", parts=["calls"], board=board, flags=flags,
                                           compiler="gcc"), board, "work")
                     for flags in ([], ["-pg"]))
    hooks = [name for name in hooked["functions"] if "mcount" in name or "ocdprof" in name]
    calls = sum(count for name, count in hooked["calls"].items() if "mcount" in name)
    own = [cycles_in(truth, ["shared"]) / truth["calls"]["shared"] for truth in (plain, hooked)]
    in_hook = cycles_in(hooked, hooks) / calls
    scores.at_most("-pg: in the hook, for a known arc", in_hook, 40, "cycles")
    scores.show("-pg: with what the compiler adds to a leaf", in_hook + own[1] - own[0], "cycles")


def score_sampling(scores: Scoreboard, board: str) -> None:
    elf = instrumented("alone", parts=["calls", "gmon", "semihosting"], board=board)
    with Simulator(elf, board=board) as sim:
        sim.run(0.05)
        sim.clear()
        ticks = symbols(elf)["ticks"].start
        before = sim.peek(ticks)
        sim.run(0.15)
        cycles = sum(context["cycles"] for context in sim.truth()["contexts"]
                     if context["exception"]) - cycles_in(sim.truth(), ["systick_handler_body"])
        scores.show("a sample of the histogram", cycles / (sim.peek(ticks) - before), "cycles")


def time_parent(board: str, compiler: str, child: str) -> tuple[int, int, int]:
    """Its cycles without the hooks, with them, and as ocdprof reports them."""
    parent = f"parent_of_{child}"
    plain, hooked = (instrumented("timed", parts=["timing"], board=board, flags=flags,
                                  compiler=compiler)
                     for flags in ([], ["-finstrument-functions"]))
    truth = cycles_in(truth_of(plain, board, parent), [parent, child])
    with Simulator(hooked, board=board) as sim, attach(sim, board) as server:
        rows = column(capture(sim, server, "-timing", parent), "timing")
        raw = sum(context["cycles"] for context in sim.truth()["contexts"]
                  if not context["exception"]) - cycles_in(sim.truth(), ["main"])
    return truth, raw, rows[parent]["total"]


def score_timing(scores: Scoreboard, board: str, compiler: str = "gcc") -> None:
    for child in ("small", "tiny"):
        truth, raw, reported = (cycles / CALLS for cycles in time_parent(board, compiler, child))
        scores.show(f"each of {CALLS:,} {child} calls, without hooks", truth, "cycles")
        scores.show("  added by -finstrument-functions", raw - truth, "cycles")
        scores.show("  left after compensation", reported - truth, "cycles")
        scores.at_least("  error, uncompensated", 100 * (raw / truth - 1), 100, "%")
        error = 100 * abs(reported / truth - 1)
        if (compiler, child) == ("gcc", "small"):
            scores.at_most("  error, compensated", error, 2, "%")
        else:
            scores.show("  error, compensated", error, "%")


def score_size(scores: Scoreboard, board: str, part: str) -> None:
    subprocess.run([*compiler_for(board, "gcc"), "-O2", "-ffreestanding", "-c", "-o", "part.o",
                    RUNTIME / f"ocdprof_{part}.c"], check=True)
    sizes = subprocess.check_output(["llvm-size", "part.o"], text=True).splitlines()[1]
    text, data, bss = map(int, sizes.split()[:3])
    scores.show(f"ocdprof_{part}.c: flash", text + data, "bytes")
    scores.show(f"ocdprof_{part}.c: RAM", data + bss, "bytes")


def main() -> int:
    scores = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for board, core in CORES.items():
            scores.heading(core)
            score_calls(scores, board)
            score_size(scores, board, "calls")
            if board not in RISCV_FLAGS:
                score_sampling(scores, board)
                score_timing(scores, board)
                for part in ("gmon", "semihosting", "timing"):
                    score_size(scores, board, part)
        scores.heading("Cortex-M33, with Clang")
        score_timing(scores, "rp2350", "clang")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
