"""Tasks, interrupts and sleep on a Cortex-M over USB: 4 MHz SWD and a 250 µs round trip."""
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench.scoreboard import Scoreboard
from harness.probe_runs import serve
from harness.reports import report
from harness.sampling import errors
from harness.sim import Simulator
from harness.tasks import (DEMO_KERNEL, EXCEPTIONS, HANDLER_HOMES, TASK_HOMES, asleep_percent,
                           by_exception, by_task, follow_tasks, load_percent, misplaced_percent,
                           shares_by, true_shares, with_kernel)
from harness.usb import Bus

SECONDS = 10
CYCLES_A_MICROSECOND = 4


class Run:
    """A capture in run.pb.gz, and the truth about it."""

    def __init__(self, model: str, elf: Path, options: str) -> None:
        with Bus() as usb:
            probe = usb.attach(model, elf, lockstep=False, latency=250)
            with probe.sim, serve(usb, probe, None, DEMO_KERNEL) as server:
                follow_tasks(probe.sim)
                probe.sim.clear()
                server.rpc(f"profile {SECONDS} run.pb.gz -elf {elf} {options}")
                self._take_truth(probe.sim)
                self.status: dict[str, Any] = server.status()
        self.rate = self.status["samples"] / self.status["elapsed"]

    def _take_truth(self, sim: Simulator) -> None:
        self.halts = sim.truth()["halts"]
        self.tasks, self.exceptions = true_shares(sim, by_task), true_shares(sim, by_exception)
        self.asleep, self.load = asleep_percent(sim), load_percent(sim)


def score_shares(board: Scoreboard, model: str) -> None:
    board.heading(f"{model}, -tasks on, {SECONDS} s")
    run = Run(model, with_kernel(), "-tasks on")
    board.show("rate", run.rate, "samples/s")
    board.at_most("halts", run.halts, 0)
    for view, truth in ("task", run.tasks), ("exception", run.exceptions):
        board.at_most(f"worst {view}", max(errors(shares_by(view), truth).values()), 1, "points")
    ranking = report("run.pb.gz")
    asleep = 100 * ranking["asleep"] / ranking["samples"]
    board.at_most("sleep", abs(asleep - run.asleep), 1, "points")
    board.at_most("CPU load", abs(ranking["load"]["percent"] - run.load), 1, "points")
    board.show("tasks' code under another task", misplaced_percent(TASK_HOMES), "%")
    board.show("handlers' code under another exception", misplaced_percent(HANDLER_HOMES), "%")


def score_bias(board: Scoreboard) -> None:
    """A share of 0.3 % is some 200 samples, so the shortest handler's figure is good to 15 %."""
    board.heading("cmsis-dap, -exceptions on: a handler's measured share against its true one")
    for microseconds in 2, 10, 50:
        cycles = microseconds * CYCLES_A_MICROSECOND
        run = Run("cmsis-dap", with_kernel(flags=[f"-DBRIEF_CYCLES={cycles}"]), "-exceptions on")
        true = run.exceptions[EXCEPTIONS[16]]
        board.show(f"{microseconds} µs of work, {true:.2f} % in all",
                   shares_by("exception").get(EXCEPTIONS[16], 0) / true, "x")
    board.show("rate", run.rate, "samples/s")


def score_stacks(board: Scoreboard) -> None:
    board.heading("cmsis-dap, -stacks on, budget 100 %")
    plain, with_tasks = (Run("cmsis-dap", with_kernel(), f"-stacks on -budget 100 -tasks {tasks}")
                         for tasks in ("off", "on"))
    board.show("rate with -tasks on, against without", with_tasks.rate / plain.rate, "x")


def main() -> int:
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        score_shares(board, "cmsis-dap")
        score_bias(board)
        score_stacks(board)
    return board.exit_status()


if __name__ == "__main__":
    sys.exit(main())
