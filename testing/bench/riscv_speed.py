"""RISC-V beside OpenOCD on one emulated USB probe, with a round trip of 250 µs."""
import sys

from bench.contest import Board, Contest, Link, Result, print_header, print_result
from bench.scoreboard import Scoreboard
from harness import riscv

SECONDS = 5
BUDGET_PERCENT = 5
ROUND_TRIP = 250
ROUND_TRIPS_PER_STOP = 2.4  # 600 µs
FAST = Link("cmsis-dap", "jtag", 10_000, round_trip=ROUND_TRIP)
SLOW = Link("cmsis-dap", "jtag", 4000, round_trip=ROUND_TRIP)


def board(name: str, module: str) -> Board:
    return Board("mix", riscv.board_commands(name), {"board": name, "riscv": module})


def measure(scores: Scoreboard, link: Link, name: str, module: str, *budgets: int) -> list[Result]:
    """OpenOCD's result, then ours for each budget."""
    way = "abstract CSR access" if module == riscv.FULL else "program buffer only"
    scores.heading(f"{name}, {way}: {link}")
    with Contest(link, board(name, module)) as contest:
        theirs = contest.openocd()
        ours = {budget: contest.ocdprof(f"-budget {budget}", SECONDS) for budget in budgets}
    print_header()
    print_result("OpenOCD", theirs)
    for budget, result in ours.items():
        print_result(f"{budget} %", result)
    for budget, result in ours.items():
        scores.at_most(f"budget {budget} %: stopped", result.stopped_percent, budget, "%")
        scores.at_most(f"budget {budget} %: worst function", result.worst_error_bars, 2,
                       "error bars")
    return [theirs, *ours.values()]


def score_stop(scores: Scoreboard, theirs: Result, ours: Result, least_ratio: int) -> None:
    scores.at_least("OpenOCD's stop against ours",
                    theirs.stop_microseconds / ours.stop_microseconds, least_ratio, "×")


def main() -> int:
    scores = Scoreboard(__doc__)
    for name in "rv32", "rv64":
        theirs, gentle, greedy = measure(scores, FAST, name, riscv.FULL, BUDGET_PERCENT, 100)
        scores.at_least("default budget: rate against OpenOCD's", gentle.rate / theirs.rate, 7, "×")
        scores.at_least("budget 100 %: rate against OpenOCD's", greedy.rate / theirs.rate, 40, "×")
        score_stop(scores, *measure(scores, SLOW, name, riscv.FULL, BUDGET_PERCENT), 10)
        theirs, ours = measure(scores, FAST, name, riscv.PROGRAM_ONLY, BUDGET_PERCENT)
        scores.at_most("stop against the round trip", ours.stop_microseconds / ROUND_TRIP,
                       ROUND_TRIPS_PER_STOP, "×")
        scores.at_least("default budget: rate against OpenOCD's", ours.rate / theirs.rate, 2, "×")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
