"""SWO through emulated USB probes at a 250 µs round trip, and the reading of raw captures."""
import os
import struct
import sys
import tempfile
import time
from pathlib import Path

from bench.scoreboard import Scoreboard
from harness.gprof import flat_profile
from harness.ocdprof import run
from harness.probe_runs import serve
from harness.sampling import errors
from harness.usb import Bus

SECONDS = 10
CORE_HERTZ = 4_000_000
BITS_PER_SAMPLE = 50
PROBES = {"cmsis-dap": 2_000_000, "stlink-v2": 2_000_000, "cmsis-dap-hid": 500_000}


def score_probe(board: Scoreboard, model: str, baud: int) -> None:
    with Bus() as usb:
        probe = usb.attach(model, "mix", lockstep=False, latency=250)
        setting = f"stm32f4x.tpiu configure -traceclk {CORE_HERTZ} -pin-freq {baud}"
        with probe.sim, serve(usb, probe, None, setting) as server:
            probe.sim.clear()
            server.rpc(f"profile {SECONDS} gmon.out -method swo")
            status, halts = server.status(), probe.sim.truth()["halts"]
            truth = probe.sim.shares()
    worst = max(errors(flat_profile(probe.sim.elf, "gmon.out").percents, truth).values())
    rate = status["samples"] / status["elapsed"]
    board.heading(f"{model}, {baud / 1e6:g} Mbaud")
    board.show("rate", rate, "samples/s")
    board.at_least("of what the line carries", 100 * rate * BITS_PER_SAMPLE / baud, 50, "%")
    board.at_most("lost", 100 * status["lost"] / status["samples"], 0.1, "%")
    board.at_most("worst error of a share", worst, 1, "points")
    board.at_most("halts", halts, 0)


def seconds_to_convert(samples: int) -> float:
    block = b"".join(struct.pack("<BI", 0x17, 0x08000000 + 2 * index) for index in range(1000))
    Path("trace.swo").write_bytes(block * (samples // 1000))
    start = time.monotonic()
    run("convert", "trace.swo", "--swo-rate", "100000", "-o", "trace.pb.gz")
    return time.monotonic() - start


def main() -> int:
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for model, baud in PROBES.items():
            score_probe(board, model, baud)
        board.heading("a raw capture")
        small, large = seconds_to_convert(1_000_000), seconds_to_convert(10_000_000)
        board.show("convert", 10_000_000 / large, "samples/s")
        board.at_most("time for ten times the samples", large / small, 13, "x")
    return board.exit_status()


if __name__ == "__main__":
    sys.exit(main())
