"""The server's peak memory after 1 million samples, and after 100 million."""
import sys

from bench.contest import peak_megabytes
from bench.scoreboard import Scoreboard
from harness.sampling import serve
from harness.sim import Simulator


def main() -> int:
    scores = Scoreboard(__doc__)
    peaks = []
    # In lockstep, and with a slow core, samples come as fast as the host can take them.
    with Simulator("mix", core_clock=1_000_000) as sim, serve(sim, khz=24_000) as server:
        server.rpc("profile start -method pcsr")
        for count in 1_000_000, 100_000_000:
            while server.status()["samples"] < count:
                server.rpc("sleep 100")
            server.rpc("profile save gmon.out")
            peaks.append(peak_megabytes(server.process.pid))
            scores.at_most(f"after {count:,} samples", peaks[-1], 40, "MB")
    scores.at_most("growth", peaks[1] / peaks[0], 1.01, "×")
    return scores.exit_status()


if __name__ == "__main__":
    sys.exit(main())
