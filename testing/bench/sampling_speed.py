"""Both methods on a Cortex-M over CMSIS-DAP, in real time: 4 MHz SWD and a 250 µs round trip."""
import os
import sys
import tempfile
from dataclasses import dataclass

from bench.scoreboard import Scoreboard
from harness.gprof import flat_profile
from harness.sampling import errors, serve, standard_errors
from harness.sim import Simulator

SECONDS = 10
KHZ = 4000
ROUND_TRIP = 250e-6
PACKET_COUNT = 4
CLOCKS_PER_TRANSFER = 46
CORE_HERTZ = 4_000_000


@dataclass(frozen=True)
class Measurement:
    rate: float  # samples for each second of wall time
    stopped_percent: float
    stop_microseconds: float
    reported_stop_microseconds: float
    seconds_error_percent: float
    worst_error: float
    worst_standard_errors: float


def ceiling(packet_size: int) -> float:
    words = min((packet_size - 3) // 4, 255)
    # Reads are posted, so each packet ends with one more to fetch its last word.
    packet_time = (words + 1) * CLOCKS_PER_TRANSFER / (1000 * KHZ)
    return min(words / packet_time, PACKET_COUNT * words / (ROUND_TRIP + packet_time))


def measure(options: str, packet_size: int) -> Measurement:
    with Simulator("mix", lockstep=False, latency=round(ROUND_TRIP * 1e6), packet_size=packet_size,
                   packet_count=PACKET_COUNT, core_clock=CORE_HERTZ
                   ) as sim, serve(sim, khz=KHZ) as server:
        server.rpc(f"profile start {options}")
        server.rpc("profile reset")
        sim.clear()
        server.rpc(f"sleep {1000 * SECONDS}; profile stop")
        truth, shares = sim.truth(), sim.shares()
        server.rpc("profile save gmon.out")
        status = server.status()
        profile = flat_profile(sim.elf, "gmon.out")
    halts = max(truth["halts"], 1)
    running = truth["cycles"] / CORE_HERTZ
    return Measurement(
        rate=status["samples"] / status["elapsed"],
        stopped_percent=100 * truth["stopped_seconds"] / status["elapsed"],
        stop_microseconds=1e6 * truth["stopped_seconds"] / halts,
        reported_stop_microseconds=1e4 * status["stopped_percent"] * status["elapsed"] / halts,
        seconds_error_percent=100 * abs(profile.total / running - 1),
        worst_error=max(errors(profile.percents, shares).values()),
        worst_standard_errors=max(
            standard_errors(profile.percents, shares, status["samples"]).values()))


def score_pcsr(board: Scoreboard, packet_size: int) -> None:
    board.heading(f"pcsr, {packet_size}-byte packets")
    run = measure("-method pcsr", packet_size)
    board.show("rate", run.rate, "samples/s")
    board.at_least("share of the link's ceiling", 100 * run.rate / ceiling(packet_size), 95, "%")
    board.at_most("gprof's total against the true time", run.seconds_error_percent, 1, "%")
    board.at_most("worst function", run.worst_error, 0.5, "points")


def score_halting(board: Scoreboard, packet_size: int, budget: int, rate: int) -> None:
    board.heading(f"halt, {packet_size}-byte packets, budget {budget} %")
    run = measure(f"-method halt -budget {budget}", packet_size)
    board.at_least("rate", run.rate, rate, "samples/s")
    board.at_most("stopped", run.stopped_percent, budget, "%")
    board.at_most("stopped for each sample", run.stop_microseconds, 100, "µs")
    board.show("ocdprof's own estimate of that", run.reported_stop_microseconds, "µs")
    board.at_most("gprof's total against the true time", run.seconds_error_percent, 1, "%")
    board.at_most("worst function", run.worst_standard_errors, 4, "σ")


def main() -> int:
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        score_pcsr(board, 64)
        score_pcsr(board, 512)
        score_halting(board, 64, budget=5, rate=500)
        score_halting(board, 512, budget=100, rate=5000)
    return board.exit_status()


if __name__ == "__main__":
    sys.exit(main())
