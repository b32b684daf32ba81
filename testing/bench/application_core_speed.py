"""Cortex-A, Cortex-R and AArch64 beside OpenOCD on one emulated USB probe: 10 MHz, 250 µs."""
import sys

from bench.contest import Board, Contest, Link, print_header, print_result
from bench.scoreboard import Scoreboard
from harness.application import application, target_commands

SECONDS = 4
ROUND_TRIP = 250
LINK = Link("cmsis-dap", khz=10_000, round_trip=ROUND_TRIP)
BOARDS = ["cortex-a7", "cortex-r5", "cortex-a53", "cortex-a55"]
WITHOUT_PCSR = ["cortex-r5"]
PCSR_RATIO = 200
BUDGET_PERCENT = 5
ROUND_TRIPS_PER_STOP = 2.4  # 600 µs


def score(scores: Scoreboard, name: str) -> None:
    scores.heading(name)
    board = Board(application(name), target_commands(name), {"board": name})
    with Contest(LINK, board) as contest:
        theirs = contest.openocd()
        pcsr = None if name in WITHOUT_PCSR else contest.ocdprof("-method pcsr", SECONDS)
        halting = contest.ocdprof("-method halt", SECONDS)
        flat_out = contest.ocdprof("-method halt -budget 100", SECONDS)
    print_header()
    print_result("OpenOCD", theirs)
    print_result("halt 5", halting)
    print_result("halt 100", flat_out)
    if pcsr:
        print_result("pcsr", pcsr)
        scores.at_least("pcsr: rate against OpenOCD's", pcsr.rate / theirs.rate, PCSR_RATIO, "×")
        scores.at_most("pcsr: halts", pcsr.halts, 0)
        scores.at_most("pcsr: worst function", pcsr.worst_error_bars, 2, "error bars")
    scores.at_most("halt: stop against the round trip",
                   halting.stop_microseconds / ROUND_TRIP, ROUND_TRIPS_PER_STOP, "×")
    scores.at_least("halt: rate against OpenOCD's", halting.rate / theirs.rate, 2, "×")
    scores.at_most("halt: stopped", halting.stopped_percent, BUDGET_PERCENT, "%")
    scores.at_most("halt, budget 100 %: worst function", flat_out.worst_error_bars, 2, "error bars")


def main(names: list[str]) -> int:
    scores = Scoreboard(__doc__)
    for name in names or BOARDS:
        score(scores, name)
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
