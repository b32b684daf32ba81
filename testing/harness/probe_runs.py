"""ocdprof on an emulated USB probe, for the probes' tests and their benchmark."""
import json
import time
from pathlib import Path
from typing import Any, Callable, Optional

from harness.clients import PATIENCE
from harness.ocdprof import Server
from harness.usb import Bus, Probe

STOCK_SCRIPTS = Path("/usr/share/openocd/scripts")
STM32F4 = "source [find target/stm32f4x.cfg]"


def serve(usb: Bus, probe: Probe, transport: Optional[str] = None, *commands: str,
          khz: int = 4000) -> Server:
    """Attaches by OpenOCD's own files. The commands come before `init`."""
    return Server(*probe.config(transport), STM32F4, f"adapter speed {khz}", *commands,
                  flags=["-s", STOCK_SCRIPTS], env=usb.env)


def wait_until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)


def ranking(server: Server, probe: Probe) -> dict[str, float]:
    """Percent by function, of all that the server has sampled."""
    path = Path("ranking.json").resolve()
    server.rpc(f"profile save {path} -elf {probe.sim.elf}")
    return {row["name"]: row["percent"] for row in json.loads(path.read_text())["rows"]}


def sample(server: Server, count: int, options: str = "") -> dict[str, Any]:
    """A fresh capture of at least so many samples, however long that takes. Returns its status."""
    server.rpc(f"profile reset; profile start {options}")
    wait_until(lambda: (server.status()["samples"] or 0) >= count)
    server.rpc("profile stop")
    return server.status()
