"""Captures that end at a count instead of a time, and their comparison with the truth."""
import math
import time
from typing import Any, Callable, Mapping

from harness.clients import PATIENCE
from harness.ocdprof import Server
from harness.sim import Simulator

Status = dict[str, Any]


def serve(sim: Simulator, *commands: str, driver: str = "cmsis-dap", transport: str = "swd",
          khz: int = 4000) -> Server:
    """ocdprof on an STM32F4 board, by OpenOCD's own target file."""
    return Server(*sim.adapter_commands(driver, transport), "source [find target/stm32f4x.cfg]",
                  f"adapter speed {khz}", *commands,
                  program=sim.host)


def debug_state(sim: Simulator) -> dict[str, Any]:
    """What a debugger must leave as it found it. DHCSR's upper half is the core's own."""
    truth = sim.truth()
    return {**truth["registers"], "dhcsr": truth["registers"]["dhcsr"] & 0xFFFF,
            "halted": truth["state"] == "halted"}


def wait_until(condition: Callable[[], object], interval: float = 0.02) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(interval)


def gather(server: Server, count: int) -> None:
    """Waits until the running capture has that many more samples."""
    wanted = server.status()["samples"] + count
    wait_until(lambda: server.status()["samples"] >= wanted)


def sample(server: Server, count: int, options: str = "") -> Status:
    """Takes at least `count` samples, however long the machine needs for that."""
    server.rpc(f"profile start {options}")
    gather(server, count)
    server.rpc("profile stop")
    return server.status()


def standard_error(percent: float, samples: int) -> float:
    """Of a share that was measured with independent samples, in percentage points."""
    return math.sqrt(max(percent * (100 - percent), 100 * 100 / samples) / samples)


def errors(measured: Mapping[str, float], truth: Mapping[str, float]) -> dict[str, float]:
    """In percentage points, by function."""
    return {name: abs(measured.get(name, 0) - truth.get(name, 0)) for name in {*measured, *truth}}


def standard_errors(measured: Mapping[str, float], truth: Mapping[str, float], samples: int
                    ) -> dict[str, float]:
    return {name: error / standard_error(truth.get(name, 0), samples)
            for name, error in errors(measured, truth).items()}
