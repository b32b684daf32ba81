"""Cortex-A, Cortex-R and AArch64 beside OpenOCD on one emulated USB probe: 10 MHz, 250 µs."""
import os
import re
import sys
import tempfile
from dataclasses import dataclass

from bench.scoreboard import Scoreboard
from harness.application import application, target_commands
from harness.ocdprof import Server
from harness.reports import report
from harness.usb import Bus, Probe

SECONDS = 4
KHZ = 10_000
ROUND_TRIP_MICROSECONDS = 250
PCSR_RATIO = 200
BUDGET_PERCENT = 5


@dataclass(frozen=True)
class Run:
    rate: float
    halts: int
    stop_microseconds: float
    stopped_percent: float
    worst_error_bars: float = 0


def config(probe: Probe, board: str) -> list[str]:
    return [*probe.config("swd"), f"adapter speed {KHZ}", *target_commands(board)]


def summarise(probe: Probe, samples: int, elapsed: float, worst_error_bars: float = 0) -> Run:
    truth = probe.sim.truth()
    stopped = truth["stopped_seconds"]
    return Run(samples / elapsed, truth["halts"], 1e6 * stopped / max(truth["halts"], 1),
               100 * stopped / elapsed, worst_error_bars)


def run_openocd(usb: Bus, probe: Probe, board: str) -> Run:
    probe.sim.clear()
    log = usb.openocd(*config(probe, board), "init", "set start [ms]",
                      f"profile {SECONDS} gmon.out", 'echo "took [expr {[ms] - $start}] ms"').stderr
    counts = re.search(r"(\d+) samples.*took (\d+) ms", log, re.DOTALL)
    assert counts, log
    return summarise(probe, int(counts[1]), int(counts[2]) / 1000)


def run_ocdprof(usb: Bus, probe: Probe, board: str, options: str) -> Run:
    with Server(*config(probe, board), env=usb.env) as server:
        server.rpc(f"profile start {options}; profile reset")
        probe.sim.clear()
        server.rpc(f"sleep {1000 * SECONDS}; profile stop")
        shares = probe.sim.shares()
        server.rpc("profile save out.pb.gz")
        status = server.status()
    rows = report("out.pb.gz", "--elf", probe.sim.elf)["rows"]
    worst = max(abs(row["percent"] - shares.get(row["name"], 0)) / row["error"] for row in rows)
    return summarise(probe, status["samples"], status["elapsed"], worst)


def score(scores: Scoreboard, board: str, has_pcsr: bool) -> None:
    scores.heading(board)
    with Bus() as usb:
        probe = usb.attach("cmsis-dap", application(board), board=board, lockstep=False,
                           latency=ROUND_TRIP_MICROSECONDS)
        with probe.sim:
            theirs = run_openocd(usb, probe, board)
            scores.show("OpenOCD: rate", theirs.rate, "samples/s")
            scores.show("OpenOCD: stopped for each sample", theirs.stop_microseconds, "µs")
            if has_pcsr:
                run = run_ocdprof(usb, probe, board, "-method pcsr")
                scores.show("pcsr: rate", run.rate, "samples/s")
                scores.at_least("pcsr: against OpenOCD", run.rate / theirs.rate, PCSR_RATIO, "×")
                scores.at_most("pcsr: halts", run.halts, 0)
                scores.at_most("pcsr: worst function", run.worst_error_bars, 2, "error bars")
            run = run_ocdprof(usb, probe, board, "-method halt")
            scores.show("halt: rate", run.rate, "samples/s")
            scores.at_most("halt: stopped for each sample", run.stop_microseconds,
                           round(theirs.stop_microseconds), "µs")
            scores.at_most("halt: stopped", run.stopped_percent, BUDGET_PERCENT, "%")
            run = run_ocdprof(usb, probe, board, "-method halt -budget 100")
            scores.show("halt, budget 100 %: rate", run.rate, "samples/s")
            scores.at_most("halt, budget 100 %: worst function", run.worst_error_bars, 2,
                           "error bars")


def main() -> int:
    scores = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for board in "cortex-a7", "cortex-r5", "cortex-a53", "cortex-a55":
            score(scores, board, has_pcsr=board != "cortex-r5")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
