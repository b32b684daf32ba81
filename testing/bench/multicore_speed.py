"""Two cores in one capture, over CMSIS-DAP on USB: 4 MHz SWD and a 250 µs round trip."""
import os
import sys
import tempfile

from bench.contest import CORE_HERTZ, Board, Contest, Link, print_header, print_result
from bench.scoreboard import Scoreboard
from harness.gprof import flat_profile
from harness.paths import OCDPROF
from harness.reports import report

SECONDS = 5
LINK = Link("cmsis-dap", round_trip=250)
CORES = {"rp2040": ["rp2040.core0", "rp2040.core1"], "rp2350": ["rp2350.cm0", "rp2350.cm1"]}


def score(scores: Scoreboard, chip: str) -> None:
    scores.heading(chip)
    board = Board("dual", [f"source [find target/{chip}.cfg]"], {"board": chip})
    with Contest(LINK, board) as contest:
        alone = contest.ocdprof(f"-targets {CORES[chip][0]}", SECONDS)
        print_header()
        print_result("one core", alone, contest.ceiling())
        with contest.serve(OCDPROF) as server:
            server.rpc("profile start -targets all; profile reset")
            contest.sim.clear()
            server.rpc(f"sleep {1000 * SECONDS}; profile stop")
            truths, status = contest.sim.truth()["cores"], server.status()
            server.rpc("profile save gmon.out; profile save both.pb.gz")

    rate = status["samples"] / status["elapsed"]
    scores.show("both cores together", rate, "samples/s")
    scores.at_least("against one core alone", rate / alone.rate, 0.85, "x")
    cycles = sum(truth["cycles"] for truth in truths)
    worst = max(abs(row["percent"] - 100 / cycles * sum(truth["functions"].get(row["name"], 0)
                                                        for truth in truths)) / row["error"]
                for row in report("both.pb.gz", "--elf", contest.sim.elf, "--by", "symbol")["rows"])
    scores.at_most("worst function", worst, 2, "error bars")
    for name, truth in zip(CORES[chip], truths):
        seconds = flat_profile(contest.sim.elf, f"gmon.out.{name}").total
        scores.at_most(f"{name}: error of gprof's seconds",
                       100 * abs(seconds * CORE_HERTZ / truth["cycles"] - 1), 1, "%")


def main() -> int:
    scores = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for chip in CORES:
            score(scores, chip)
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
