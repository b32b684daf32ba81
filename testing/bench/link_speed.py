"""pcsr beside OpenOCD, from 1 to 24 MHz and from 0 to 1 ms round trip. Draws link_speed.svg."""
import sys
from dataclasses import replace

from bench.contest import Board, Contest, Link
from bench.plot import Panel, draw
from bench.scoreboard import Scoreboard
from harness.paths import BUILD

SECONDS = 1
TRIES = 3  # the best counts, since a busy host can only slow a run
ROUND_TRIPS = [0, 250, 1000]
PLOTTED_ROUND_TRIP = 250
BOARD = Board(core_hertz=250_000)  # which leaves the simulator's processor to the wire

# Each with clocks that it has, up to its fastest.
PROBES = {
    "CMSIS-DAP, 64-byte packets": (Link("cmsis-dap"), [1000, 4000, 12000, 24000]),
    "CMSIS-DAP, 512-byte packets": (Link("cmsis-dap-hs"), [1000, 4000, 12000, 24000]),
    "CMSIS-DAP, HID": (Link("cmsis-dap-hid"), [1000, 4000, 12000, 24000]),
    "ST-Link V3, hla config": (Link("stlink-v3", "hla_swd"), [1000, 3300, 8000, 24000]),
    "FT2232H, JTAG": (Link("ft2232h", "jtag"), [1000, 3750, 15000, 30000]),
    "J-Link": (Link("jlink"), [1000, 4000, 12000]),
}


def measure(scores: Scoreboard, link: Link) -> dict[str, float]:
    with Contest(link, BOARD) as contest:
        theirs = max(contest.openocd(SECONDS / 2).rate for _ in range(TRIES))
        ours = max(contest.ocdprof("-method pcsr", SECONDS).rate for _ in range(TRIES))
        ceiling = contest.ceiling()
    print(f"  {link.khz / 1000:>5g} MHz {link.round_trip:>5} µs {ours:>9,.0f}/s "
          f"{ours / ceiling:>7.1%} of the ceiling {ours / theirs:>7.2f} × OpenOCD", flush=True)
    scores.at_least("share of the ceiling", 100 * ours / ceiling,
                    90 if "hid" in link.model else 95, "%")
    scores.at_least("rate against OpenOCD's", ours / theirs, 1, "×")
    return {"ceiling": ceiling, "ocdprof": ours, "OpenOCD": theirs}


def main(models: list[str]) -> int:
    scores = Scoreboard(__doc__, only_misses=True)
    panels: list[Panel] = []
    for title, (link, clocks) in PROBES.items():
        if models and link.model not in models:
            continue
        scores.heading(title)
        rates = {(khz, trip): measure(scores, replace(link, khz=khz, round_trip=trip))
                 for khz in clocks for trip in ROUND_TRIPS}
        panels.append(Panel(title, {khz / 1000: rates[khz, PLOTTED_ROUND_TRIP] for khz in clocks}))
    draw(panels, f"Simulated links, {PLOTTED_ROUND_TRIP} µs round trip", BUILD / "link_speed.svg")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
