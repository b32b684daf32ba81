"""Eight-deep stacks from a Cortex-M over CMSIS-DAP on USB: 4 MHz SWD and a 250 µs round trip."""
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from bench.scoreboard import Scoreboard
from harness.firmware import DEMO, firmware
from harness.gdb import Gdb
from harness.ocdprof import as_flags
from harness.paths import OPENOCD
from harness.probe_runs import STM32F4, serve
from harness.stacks import judge
from harness.usb import Bus, Probe

SECONDS = 10
GDB_SECONDS = 5
KHZ = 4000
DEPTH = 8


def attach(usb: Bus, elf: Path) -> Probe:
    """Its packets hold 64 bytes, as those of most probes do."""
    return usb.attach("cmsis-dap", elf, lockstep=False, latency=250)


def score(board: Scoreboard, elf: Path, budget: int) -> float:
    """Returns stacks a second."""
    with Bus() as usb:
        probe = attach(usb, elf)
        with probe.sim, serve(usb, probe, khz=KHZ) as server:
            probe.sim.clear()
            server.rpc(f"profile {SECONDS} stacks.pb.gz -stacks on -budget {budget} -elf {elf}")
            status, truth = server.status(), probe.sim.truth()
            verdict = judge(probe.sim, "stacks.pb.gz")
    board.at_least("exactly right", verdict.percent_right, 99, "%")
    board.show("mean depth", sum(map(len, verdict.right.elements())) / verdict.right.total())
    board.at_most("stopped", 100 * truth["stopped_seconds"] / status["elapsed"], budget, "%")
    board.show("ocdprof's own estimate of that", status["stopped_percent"], "%")
    board.show("stopped for each stack", 1e6 * truth["stopped_seconds"] / truth["halts"], "µs")
    return status["samples"] / status["elapsed"]


def by_interrupt(gdb: Gdb) -> None:
    gdb.start("continue")
    gdb.read_until("Continuing.")
    time.sleep(0.002)  # or the signal may come before GDB listens for it
    gdb.interrupt()


def by_monitor(gdb: Gdb) -> None:
    """Behind GDB's back, which spares it the wait for OpenOCD's next poll."""
    gdb("monitor resume; halt", "maintenance flush register-cache", "maintenance flush dcache")


def gdb_rate(elf: Path, run_and_halt: Callable[[Gdb], None]) -> float:
    with Bus() as usb:
        probe = attach(usb, elf)
        script = ["tcl_port disabled", "telnet_port disabled", "gdb_port 0", *probe.config(),
                  STM32F4, f"adapter speed {KHZ}", "gdb_memory_map disable"]
        with probe.sim, subprocess.Popen([OPENOCD, *as_flags(*script), "-l", "openocd.log"],
                                         env={**os.environ, **usb.env},
                                         stderr=subprocess.DEVNULL) as openocd:
            try:
                return loop_backtraces(elf, listening_port(Path("openocd.log")), run_and_halt)
            finally:
                openocd.kill()
                Path("openocd.log").unlink()


def listening_port(log: Path) -> int:
    for _ in range(100):
        time.sleep(0.1)
        if log.exists() and (found := re.search(r"port (\d+) for gdb conn", log.read_text())):
            return int(found[1])
    raise TimeoutError("OpenOCD did not start")


def loop_backtraces(elf: Path, port: int, run_and_halt: Callable[[Gdb], None]) -> float:
    with Gdb(elf) as gdb:
        gdb("set backtrace past-main", f"target extended-remote 127.0.0.1:{port}")
        count, start = 0, time.monotonic()
        while time.monotonic() - start < GDB_SECONDS:
            run_and_halt(gdb)
            gdb.start("backtrace")
            gdb.read_until("reset_handler")
            gdb.finish()
            count += 1
        return count / (time.monotonic() - start)


def main() -> int:
    board = Scoreboard(__doc__)
    deep = firmware("deep", flags=["-O2"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        board.heading(f"{DEPTH} deep, budget 100 %")
        rate = score(board, deep, 100)
        board.at_least("rate", rate, 400, "stacks/s")
        usual, tuned = gdb_rate(deep, by_interrupt), gdb_rate(deep, by_monitor)
        board.show("GDB and OpenOCD: continue, interrupt, bt", usual, "stacks/s")
        board.at_least("ocdprof against that", rate / usual, 20, "x")
        board.show("GDB and OpenOCD: monitor resume, monitor halt, bt", tuned, "stacks/s")
        board.show("ocdprof against that", rate / tuned, "x")

        board.heading(f"{DEPTH} deep, budget 5 %")
        board.show("rate", score(board, deep, 5), "stacks/s")

        board.heading("the demo, with its kernel, budget 100 %")
        demo = firmware(DEMO / "demo.c", DEMO / "kernel.c",
                        flags=["-O2", "-fno-tree-loop-distribute-patterns"])
        board.show("rate", score(board, demo, 100), "stacks/s")
    return board.exit_status()


if __name__ == "__main__":
    sys.exit(main())
