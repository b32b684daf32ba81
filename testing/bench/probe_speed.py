#!/usr/bin/python3
"""Runs ocdprof and OpenOCD on the same emulated probes, in real time, and checks the ratios.

    contrib/build release && make -C build/release check
    OCDPROF_BUILD=release testing/bench/probe_speed.py [--seconds N] [--aliasing] [MODEL...]

The machine should be quiet: the simulator needs a core to keep up with the wire.
"""
import argparse
import math
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.probe_runs import STM32F4, ranking, serve  # noqa: E402
from harness.usb import Bus, Probe  # noqa: E402

CLOCKS_PER_SAMPLE = {"swd": 46, "jtag": 41}  # a scan of 40, and a second TAP in bypass
STLINK_STREAM = 1536
SHARE_OF_CEILING = 0.9
HALT_RATIO = 7
BUDGET_PERCENT = 5


@dataclass(frozen=True)
class Link:
    model: str
    transport: str = "swd"
    ratio: float = 1  # to OpenOCD, by pcsr
    batches: bool = True
    khz: int = 4000  # a clock that the probe has


LINKS = [
    Link("cmsis-dap"), Link("cmsis-dap", "jtag"), Link("cmsis-dap-hs"), Link("cmsis-dap-hid"),
    Link("edbg"), Link("debugprobe"),
    Link("stlink-v2", "hla_swd", ratio=10), Link("stlink-v2", "dapdirect_swd"),
    Link("stlink-v3", "hla_swd", ratio=10, khz=8000), Link("stlink-v3", "dapdirect_swd", khz=8000),
    Link("stlink-v2-old", "hla_swd", batches=False),
    Link("ft2232h", "jtag", ratio=1.4, khz=3750), Link("ft2232h-swd", khz=3750),
    Link("jlink"), Link("jlink", "jtag"),
]


def ceiling(link: Link, probe: Probe) -> float:
    """Samples a second: the least that the clock, the round trip and the frames allow."""
    facts = probe.describe()["link"]
    clocks = CLOCKS_PER_SAMPLE[link.transport.split("_")[-1]]
    on_wire = clocks / (1000 * link.khz)
    if facts["packet_count"]:
        in_packet = min((facts["packet_size"] - 3) // 4, 255)
    elif link.model.startswith("stlink"):
        in_packet = STLINK_STREAM if link.batches else 1
    elif link.model.startswith("jlink"):
        in_packet = 8 * facts["packet_size"] // clocks
    else:
        return 1 / on_wire
    in_flight = in_packet * max(facts["packet_count"], 1)
    frame = facts["frame"]
    round_trip = max(facts["round_trip"], 2 * frame)  # a request's frame, and its reply's
    return min(1 / on_wire, in_flight / (round_trip + in_packet * on_wire),
               in_packet / frame if frame else math.inf)


def openocd_rate(usb: Bus, probe: Probe, link: Link, seconds: int) -> float:
    """Its `profile` ends at 10,000 samples, so a fast link runs it several times."""
    script = f"""
        set start [ms]
        while {{[ms] - $start < {900 * seconds}}} {{ profile {seconds} gmon.out }}
        echo "took [expr {{[ms] - $start}}] ms"
    """
    run = usb.openocd(*probe.config(link.transport), STM32F4, f"adapter speed {link.khz}", "init",
                      script)
    took = re.search(r"^took (\d+) ms", run.stderr, re.MULTILINE)
    assert took, run.stderr
    return sum(map(int, re.findall(r"completed\. (\d+) samples", run.stderr))) * 1000 / int(took[1])


def capture(usb: Bus, probe: Probe, link: Link, seconds: int, method: str) -> dict[str, Any]:
    with serve(usb, probe, link.transport, khz=link.khz) as server:
        probe.sim.clear()
        server.rpc(f"profile {seconds} out.pb.gz -method {method}")
        status, truth = server.status(), probe.sim.truth()
        return {"samples": status["samples"], "rate": status["samples"] / status["elapsed"],
                "stopped": 100 * truth["stopped_seconds"] / status["elapsed"],
                "error": ranking(server, probe).get("idle", 0) - probe.sim.shares()["idle"]}


def measure(link: Link, method: str, seconds: int, aliasing: bool) -> Iterator[tuple[str, bool]]:
    """Yields each figure, and whether it meets its target."""
    with Bus() as usb:
        # OpenOCD halts only where there is no PCSR.
        probe = usb.attach(link.model, "tick", lockstep=False,
                           pcsr="present" if method == "pcsr" else "absent")
        with probe.sim:
            theirs = openocd_rate(usb, probe, link, min(seconds, 2))
            ours = capture(usb, probe, link, seconds, method)
            share = ours["rate"] / ceiling(link, probe)

    ratio = ours["rate"] / theirs
    wanted = link.ratio if method == "pcsr" else HALT_RATIO if link.batches else 0
    yield f"{ours['rate']:6.0f}/s", True
    yield f"{ratio:5.2f} x OpenOCD's {theirs:5.0f}", ratio >= wanted
    if method == "pcsr":
        yield f"{share:6.1%} of the ceiling", share >= SHARE_OF_CEILING
        margin = 1.0
    else:
        yield f"stopped {ours['stopped']:4.2f} %", ours["stopped"] <= BUDGET_PERCENT
        margin = 4 * math.sqrt(30 * 70 / ours["samples"])
    if aliasing:
        yield f"tick {ours['error']:+5.2f} of {margin:.2f} points", abs(ours["error"]) <= margin


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="MODEL[:TRANSPORT]",
                        help="by default, one of each kind")
    parser.add_argument("--seconds", type=int, default=2, help="of each capture")
    parser.add_argument("--method", choices=["pcsr", "halt"], help="by default, both")
    parser.add_argument("--aliasing", action="store_true",
                        help="capture for 10 s, and check a 30 %% load on a 1 kHz tick")
    options = parser.parse_args()
    links = []
    for name in options.models:
        named = [link for link in LINKS if name in (link.model, f"{link.model}:{link.transport}")]
        links += named or [Link(*name.split(":"))]

    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for method in [options.method] if options.method else ["pcsr", "halt"]:
            for link in links or LINKS:
                figures = list(measure(link, method, 10 if options.aliasing else options.seconds,
                                       options.aliasing))
                misses += sum(not met for _, met in figures)
                print(f"{method} {link.model:16} {link.transport:13}",
                      *(text + ("," if met else " MISSED,") for text, met in figures), flush=True)
    print(f"{misses} targets missed")
    return misses > 0


if __name__ == "__main__":
    sys.exit(main())
