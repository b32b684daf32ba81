"""ocdprof on an emulated USB probe, for the probes' tests and their benchmark."""
import json
from pathlib import Path
from typing import Optional

from harness.ocdprof import Server
from harness.usb import Bus, Probe

STOCK_SCRIPTS = Path("/usr/share/openocd/scripts")
STM32F4 = "source [find target/stm32f4x.cfg]"


def serve(usb: Bus, probe: Probe, transport: Optional[str] = None, *commands: str,
          khz: int = 4000) -> Server:
    """Attaches by OpenOCD's own files. The commands come before `init`."""
    return Server(*probe.config(transport), STM32F4, f"adapter speed {khz}", *commands,
                  flags=["-s", STOCK_SCRIPTS], env=usb.env)


def ranking(server: Server, probe: Probe) -> dict[str, float]:
    """Percent by function, of all that the server has sampled."""
    path = Path("ranking.json").resolve()
    server.rpc(f"profile save {path} -elf {probe.sim.elf}")
    return {row["name"]: row["percent"] for row in json.loads(path.read_text())["rows"]}
