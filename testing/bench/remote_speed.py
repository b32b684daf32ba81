"""Sampling through another GDB server on loopback: QEMU's, and OpenOCD's on a USB probe."""
import os
import sys
import tempfile
import time

from bench.contest import Contest, Link, print_header, print_result
from bench.scoreboard import Scoreboard
from harness.gdb import Gdb
from harness.ocdprof import Server
from harness.paths import OPENOCD
from harness.qemu import Qemu, addresses, config, qemu

SECONDS = 5
DEFAULT_BUDGET = 5
COUNTER_HERTZ = 62_500_000


def score(board: Scoreboard, machine: Qemu, budget: int, stacks: str = "off") -> float:
    """Returns samples a second. The guest's own clock tells how long it really ran."""
    board.heading(f"QEMU, AArch64: budget {budget} %, stacks {stacks}")
    clock = f"[read_memory {addresses(machine.elf)['ticks']} 64 1]"
    with Server(*config(machine.port)) as server:
        server.rpc(f"sleep 200; halt; set before {clock}")
        server.rpc(f"profile {SECONDS} run.pb.gz -budget {budget} -stacks {stacks} "
                   f"-elf {machine.elf}")
        ran = int(server.rpc(f"expr {{{clock} - $before}}")) / COUNTER_HERTZ
        status = server.status()
        server.rpc("resume")
    rate: float = status["samples"] / status["elapsed"]
    board.show("rate", rate, "samples/s")
    board.at_most("stopped, by the guest's clock", 100 * (1 - ran / status["elapsed"]), budget, "%")
    board.show("ocdprof's own estimate of that", status["stopped_percent"], "%")
    board.show("its seconds, against the guest's", status["seconds"] / ran, "x")
    return rate


def gdb_rate(machine: Qemu) -> float:
    with Gdb(machine.elf) as gdb:
        gdb(f"target remote 127.0.0.1:{machine.port}")
        count, start = 0, time.monotonic()
        while time.monotonic() - start < SECONDS:
            gdb("continue &")
            if "SIGINT" not in gdb("interrupt"):
                gdb.read_until("SIGINT")
            count += 1
        return count / (time.monotonic() - start)


def score_through_openocd(board: Scoreboard) -> None:
    link = Link("cmsis-dap", khz=10_000, round_trip=250)
    board.heading(f"OpenOCD, Cortex-M4, {link}")
    with Contest(link) as contest, contest.serve(OPENOCD) as openocd:
        thrifty, eager = (
            contest.ocdprof(f"-budget {budget}", 2 * SECONDS, Server(*config(openocd.port("gdb"))))
            for budget in (DEFAULT_BUDGET, 80))
    print_header()
    print_result(f"{DEFAULT_BUDGET} %", thrifty)
    print_result("80 %", eager)
    board.at_most("stopped within the default budget", thrifty.stopped_percent, DEFAULT_BUDGET, "%")
    board.at_most("worst function at 80 %", eager.worst_error_bars, 2, "error bars")


def main() -> int:
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with qemu("aarch64") as machine:
            score(board, machine, DEFAULT_BUDGET)
            score(board, machine, 50, "on")
            rate = score(board, machine, 100)
            usual = gdb_rate(machine)
            board.show("GDB: continue, interrupt", usual, "samples/s")
            board.show("ocdprof against that", rate / usual, "x")
        score_through_openocd(board)
    return board.exit_status()


if __name__ == "__main__":
    sys.exit(main())
