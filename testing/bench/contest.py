"""Runs ocdprof and OpenOCD in turn on one simulated link, in real time, and measures both alike."""
from __future__ import annotations

import ctypes
import json
import math
import os
import re
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, Union

from harness.gdb import Gdb
from harness.ocdprof import Server, run
from harness.paths import OCDPROF, OPENOCD
from harness.probe_runs import STM32F4, STOCK_SCRIPTS
from harness.usb import Bus

CORE_HERTZ = 4_000_000
CLOCKS_PER_SAMPLE = {"swd": 46, "jtag": 41}  # a scan of 40, and a second TAP in bypass
STLINK_STREAM = 1536
GDB_SECONDS = 5
SAVED_PROFILE = "out.pb.gz"  # ocdprof's latest
# The tool under test gets a processor to itself, and the simulator another.
TOOL_CPU, *_, SIMULATOR_CPU = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Link:
    model: str
    transport: str = "swd"
    khz: int = 4000  # a clock that the probe has
    round_trip: Optional[int] = None  # in µs; by default the model's own

    def __str__(self) -> str:
        return f"{self.model} {self.transport} {self.khz / 1000:g} MHz"


@dataclass(frozen=True)
class Board:
    firmware: Union[str, Path] = "tick"
    commands: Sequence[str] = (STM32F4,)
    options: dict[str, Any] = field(default_factory=dict)  # the simulator's
    core_hertz: int = CORE_HERTZ


@dataclass(frozen=True)
class Result:
    samples: int
    rate: float  # samples for each second of wall time
    halts: int
    stopped_percent: float
    stop_microseconds: float  # for each halt
    worst_error: float  # of a function, in percentage points
    worst_error_bars: float
    seconds_error_percent: float
    cpu_microseconds: float  # for each sample
    megabytes: float


def processor_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


class Contest(ExitStack):
    def __init__(self, link: Link, board: Board = Board()) -> None:
        super().__init__()
        os.sched_setaffinity(0, {SIMULATOR_CPU})
        self.link, self.board = link, board
        self.usb = self.enter_context(Bus())
        self.probe = self.usb.attach(link.model, board.firmware, lockstep=False,
                                     latency=link.round_trip, core_clock=board.core_hertz,
                                     **board.options)
        self.sim = self.enter_context(self.probe.sim)

    def ceiling(self) -> float:
        """Samples a second: the least that the clock, the round trip and the frames allow."""
        facts, model = self.probe.describe()["link"], self.link.model
        clocks = CLOCKS_PER_SAMPLE[self.link.transport.split("_")[-1]]
        on_wire = clocks / (1000 * self.link.khz)
        if facts["packet_count"]:
            in_packet = min((facts["packet_size"] - 3) // 4, 255)
        elif model.startswith("stlink"):
            in_packet = 1 if model.endswith("old") else STLINK_STREAM
        elif model.startswith("jlink"):
            in_packet = 8 * facts["packet_size"] // clocks
        else:
            return 1 / on_wire
        in_flight = in_packet * max(facts["packet_count"], 1)
        frame = facts["frame"]
        round_trip = max(facts["round_trip"], 2 * frame)  # a request's frame, and its reply's
        return min(1 / on_wire, in_flight / (round_trip + in_packet * on_wire),
                   in_packet / frame if frame else math.inf)

    def serve(self, program: Union[str, Path], *commands: str) -> Server:
        return Server(*self.probe.config(self.link.transport), *self.board.commands,
                      f"adapter speed {self.link.khz}", *commands, flags=["-s", STOCK_SCRIPTS],
                      program=program, env=self.usb.env,
                      preexec_fn=lambda: os.sched_setaffinity(0, {TOOL_CPU}))

    def ocdprof(self, options: str, seconds: float, server: Optional[Server] = None) -> Result:
        """`server` is one that reaches the board by another way than the probe."""
        with server or self.serve(OCDPROF) as server:
            server.rpc(f"profile start {options}")
            self.sim.clear()  # first, so that the truth has the halt of every sample
            server.rpc("profile reset")
            cpu = processor_seconds(server.process.pid)
            server.rpc(f"sleep {1000 * seconds:.0f}; profile stop")
            cpu = processor_seconds(server.process.pid) - cpu
            truth, status = self.sim.truth(), server.status()
            server.rpc(f"profile save {SAVED_PROFILE}")
            return self._judge(SAVED_PROFILE, truth, status["elapsed"], status["samples"],
                               status["samples"] / status["elapsed"], cpu / status["samples"],
                               peak_megabytes(server.process.pid))

    def openocd(self, seconds: float = 2) -> Result:
        """Its `profile` ends at 10,000 samples. It is repeated for the rate, and one is judged."""
        with self.serve(OPENOCD) as server:
            samples, elapsed, cpu = 0, 0.0, -processor_seconds(server.process.pid)
            while elapsed < 0.9 * seconds:
                self.sim.clear()
                start = time.monotonic()
                log = server.rpc(f"capture {{profile {math.ceil(seconds)} gmon.out}}")
                last_elapsed, truth = time.monotonic() - start, self.sim.truth()
                counted = re.search(r"completed\. (\d+) samples", log)
                assert counted, log
                samples += int(counted[1])
                elapsed += last_elapsed
            cpu += processor_seconds(server.process.pid)
            return self._judge("gmon.out", truth, last_elapsed, samples, samples / elapsed,
                               cpu / samples, peak_megabytes(server.process.pid))

    def gdb_loop(self, turn: Callable[[Gdb], None]) -> float:
        """Turns a second, of a GDB that is attached through OpenOCD."""
        with self.serve(OPENOCD, "gdb_memory_map disable") as server, Gdb(self.sim.elf) as gdb:
            os.sched_setaffinity(gdb.process.pid, {TOOL_CPU})
            gdb.connect(server)
            turns, start = 0, time.monotonic()
            while time.monotonic() - start < GDB_SECONDS:
                turn(gdb)
                turns += 1
            return turns / (time.monotonic() - start)

    def _judge(self, file: str, truth: dict[str, Any], elapsed: float, samples: int, rate: float,
               cpu: float, megabytes: float) -> Result:
        """A file that does not fit the firmware has no error: OpenOCD's, for a 64-bit core."""
        report = run("report", file, "--elf", self.sim.elf, "--by", "symbol", "--json", status=None)
        worst = worst_bars = seconds_error = math.nan
        if report.returncode == 0:
            profile = json.loads(report.stdout)
            cycles = sum(truth["functions"].values())
            rows = {row["name"]: row for row in profile["rows"]}
            errors = {name: abs(rows.get(name, {}).get("percent", 0) -
                                100 * truth["functions"].get(name, 0) / cycles)
                      for name in {*rows, *truth["functions"]}}
            worst = max(errors.values())
            worst_bars = max((errors[name] / row["error"] for name, row in rows.items()
                              if row.get("error")), default=math.nan)
            seconds_error = 100 * abs(profile["seconds"] * self.board.core_hertz / cycles - 1)
        stopped = truth["stopped_seconds"]
        return Result(samples, rate, truth["halts"], 100 * stopped / elapsed,
                      1e6 * stopped / max(truth["halts"], 1), worst, worst_bars, seconds_error,
                      1e6 * cpu, megabytes)


def print_header() -> None:
    print(f"  {'':<8}{'samples/s':>10}{'ceiling %':>10}{'stopped %':>10}{'µs/halt':>9}"
          f"{'worst pts':>10}{'seconds %':>10}{'CPU µs':>8}{'MB':>6}")


def print_result(name: str, result: Result, ceiling: float = math.nan) -> None:
    print(f"  {name:<8}{result.rate:>10,.0f}{100 * result.rate / ceiling:>10.1f}"
          f"{result.stopped_percent:>10.2f}{result.stop_microseconds:>9,.0f}"
          f"{result.worst_error:>10.2f}{result.seconds_error_percent:>10.2f}"
          f"{result.cpu_microseconds:>8.2f}{result.megabytes:>6.1f}".replace("nan", "  -"),
          flush=True)
