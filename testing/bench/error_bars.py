"""How often the 95 % error bars cover the undisturbed long-run share, and how wide they are."""
import contextlib
import statistics
import sys
import tempfile
from typing import NamedTuple

from bench.scoreboard import Scoreboard
from harness.error_bars import PHASED, PHASED_ROUND, long_run_shares, repeat
from harness.lockstep import CORE_HERTZ, Bench, build
from harness.sim import Simulator

CAPTURES = 150


class Case(NamedTuple):
    program: str
    flags: str
    seconds: float
    functions: list[str]
    options: str = ""
    truths: list[float] = []  # where an undisturbed run of some seconds cannot tell them
    methods: list[str] = ["pcsr", "halt", "swo"]
    biased: bool = False  # the bar has to cover more than the spread


CASES = {
    "steady": Case("mix", "", 0.5, ["heavy", "medium", "light", "rare"]),
    "periodic": Case("shapes", "-DSHALLOW=300 -DDEEP=580", 0.5, ["shallow", "deep"]),
    "phased": Case("shapes", PHASED, 20.4 * PHASED_ROUND, ["deep"]),
    "whole-rounds": Case("shapes", PHASED, 20 * PHASED_ROUND, ["deep"]),
    # A round is eight calls of 8 ms on average.
    "erratic": Case("erratic", "", 1.32, ["alpha", "beta", "theta", "delta", "epsilon", "zeta"],
                    truths=[37.5, *[12.5] * 5]),
    "region": Case("phases", "-DOTHER_CYCLES=500", 60, ["first"],
                   "-from first -until other -passes 20", [25], ["auto", "halt"]),
    "timer": Case("timer", "", 1, ["work", "rest"], "-budget 20", methods=["halt"], biased=True),
}


def score(board: Scoreboard, name: str, case: Case) -> None:
    elf = build("stm32f4", case.program, case.flags)
    with Simulator(elf, core_clock=CORE_HERTZ) as sim:
        truths = dict(zip(case.functions, case.truths)) or long_run_shares(sim, case.functions, 20)
    for method in case.methods:
        bench = Bench(Simulator, "stm32f4", elf, khz=1000 if method == "pcsr" else 4000)
        with bench.sim:
            bars = repeat(bench, truths, CAPTURES, case.seconds,
                          f"-method {method} {case.options}").values()
        board.heading(f"{name}, {method}")
        covered = statistics.mean(hit for function in bars for hit in function.covered)
        board.at_least("cover the long-run share", 100 * covered, 93, "%")
        widest = max(bars, key=lambda function: function.width / max(3 * function.spread, 0.1))
        board.show("real 95 % spread", widest.spread, "points")
        board.show("bias", statistics.mean(widest.shares) - widest.truth, "points")
        if case.biased:
            board.show("mean bar", widest.width, "points")
        else:
            board.at_most("mean bar", widest.width, round(max(3 * widest.spread, 0.1), 2), "points")


def main() -> int:
    board = Scoreboard(__doc__)
    for name in sys.argv[1:] or CASES:
        score(board, name, CASES[name])
    return board.exit_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(main())
