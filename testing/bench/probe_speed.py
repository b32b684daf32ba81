"""Each probe and method beside OpenOCD, on a Cortex-M with a 30 % load on a 1 kHz tick."""
import sys

from bench.contest import Board, Contest, Link, Result, print_header, print_result
from bench.scoreboard import Scoreboard
from harness.sampling import standard_error

SECONDS = 10
BUDGET_PERCENT = 5

# With how many times OpenOCD's rate `pcsr` must reach.
LINKS = {
    Link("cmsis-dap"): 1, Link("cmsis-dap", "jtag"): 1, Link("cmsis-dap-hs"): 1,
    Link("cmsis-dap-hid"): 1, Link("edbg"): 1, Link("debugprobe"): 1,
    Link("stlink-v2", "hla_swd"): 10, Link("stlink-v2", "dapdirect_swd"): 1,
    Link("stlink-v3", "hla_swd", 8000): 10, Link("stlink-v3", "dapdirect_swd", 8000): 1,
    Link("stlink-v2-old", "hla_swd"): 1,
    Link("ft2232h", "jtag", 3750): 1.4, Link("ft2232h-swd", khz=3750): 1,
    Link("jlink"): 1, Link("jlink", "jtag"): 1,
}
HID = ["cmsis-dap-hid", "edbg"]


def score_host(scores: Scoreboard, ours: Result, theirs: Result) -> None:
    scores.at_most("CPU for a sample, against OpenOCD's",
                   ours.cpu_microseconds / theirs.cpu_microseconds, 1, "×")
    scores.at_most("memory", ours.megabytes, 40, "MB")
    scores.at_most("seconds against the true time", ours.seconds_error_percent, 1, "%")


def score_pcsr(scores: Scoreboard, link: Link) -> None:
    scores.heading(f"pcsr: {link}")
    with Contest(link) as contest:
        theirs, ours = contest.openocd(), contest.ocdprof("-method pcsr", SECONDS)
        ceiling = contest.ceiling()
    print_result("OpenOCD", theirs, ceiling)
    print_result("ocdprof", ours, ceiling)
    is_hid = link.model in HID
    scores.at_least("share of the ceiling", 100 * ours.rate / ceiling, 90 if is_hid else 95, "%")
    scores.at_least("rate against OpenOCD's", ours.rate / theirs.rate, LINKS[link], "×")
    scores.at_most("worst function", ours.worst_error, 1 if is_hid else 0.5, "points")
    scores.at_most("halts", ours.halts, 0)
    score_host(scores, ours, theirs)


def score_halting(scores: Scoreboard, link: Link) -> None:
    scores.heading(f"halt: {link}")
    # OpenOCD halts only where there is no PCSR.
    with Contest(link, Board(options={"pcsr": "absent"})) as contest:
        theirs, ours = contest.openocd(), contest.ocdprof("-method halt", SECONDS)
    print_result("OpenOCD", theirs)
    print_result("ocdprof", ours)
    if link.model != "stlink-v2-old":  # which has no batches
        scores.at_least("rate against OpenOCD's", ours.rate / theirs.rate, 7, "×")
        scores.at_least("OpenOCD's stop against ours",
                        theirs.stop_microseconds / ours.stop_microseconds, 30, "×")
    scores.at_most("stopped", ours.stopped_percent, BUDGET_PERCENT, "%")
    scores.at_most("worst function", ours.worst_error / standard_error(30, ours.samples), 4, "σ")
    score_host(scores, ours, theirs)


def main(models: list[str]) -> int:
    scores = Scoreboard(__doc__, only_misses=True)
    print_header()
    for score in score_pcsr, score_halting:
        for link in LINKS:
            if not models or link.model in models:
                score(scores, link)
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
