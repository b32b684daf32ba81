"""Eight-deep stacks from a Cortex-M over CMSIS-DAP on USB: 4 MHz SWD and a 250 µs round trip."""
import sys
import time

from bench.contest import SAVED_PROFILE, Board, Contest, Link
from bench.scoreboard import Scoreboard
from harness.firmware import DEMO, firmware
from harness.gdb import Gdb
from harness.stacks import judge

SECONDS = 10
LINK = Link("cmsis-dap", round_trip=250)  # its packets hold 64 bytes, as those of most probes do


def score(scores: Scoreboard, contest: Contest, budget: int) -> float:
    """Returns stacks a second."""
    result = contest.ocdprof(f"-stacks on -budget {budget} -elf {contest.sim.elf}", SECONDS)
    verdict = judge(contest.sim, SAVED_PROFILE)
    scores.at_least("exactly right", verdict.percent_right, 99, "%")
    scores.show("mean depth", sum(map(len, verdict.right.elements())) / verdict.right.total())
    scores.at_most("stopped", result.stopped_percent, budget, "%")
    scores.show("stopped for each stack", result.stop_microseconds, "µs")
    return result.rate


def backtrace(gdb: Gdb) -> None:
    gdb.start("backtrace -past-main")
    gdb.read_until("reset_handler")
    gdb.finish()


def by_interrupt(gdb: Gdb) -> None:
    gdb.start("continue")
    gdb.read_until("Continuing.")
    time.sleep(0.002)  # or the signal may come before GDB listens for it
    gdb.interrupt()
    backtrace(gdb)


def by_monitor(gdb: Gdb) -> None:
    """Behind GDB's back, which spares it the wait for OpenOCD's next poll."""
    gdb("monitor resume; halt", "maintenance flush register-cache", "maintenance flush dcache")
    backtrace(gdb)


def main() -> int:
    scores = Scoreboard(__doc__)
    with Contest(LINK, Board(firmware("deep", flags=["-O2"]))) as contest:
        scores.heading("budget 5 %")
        scores.show("rate", score(scores, contest, 5), "stacks/s")

        scores.heading("budget 100 %")
        rate = score(scores, contest, 100)
        scores.at_least("rate", rate, 400, "stacks/s")
        usual, tuned = contest.gdb_loop(by_interrupt), contest.gdb_loop(by_monitor)
    scores.show("GDB and OpenOCD: continue, interrupt, bt", usual, "stacks/s")
    scores.at_least("ocdprof against that", rate / usual, 20, "×")
    scores.show("GDB and OpenOCD: monitor resume, monitor halt, bt", tuned, "stacks/s")
    scores.show("ocdprof against that", rate / tuned, "×")

    scores.heading("the demo, with its kernel, budget 100 %")
    demo = firmware(DEMO / "demo.c", DEMO / "kernel.c",
                    flags=["-O2", "-fno-tree-loop-distribute-patterns"])
    with Contest(LINK, Board(demo)) as contest:
        scores.show("rate", score(scores, contest, 100), "stacks/s")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
