"""How often the 95 % error bars cover the truth, over many captures of erratic firmware."""
import contextlib
import json
import sys
import tempfile

from bench.scoreboard import Scoreboard
from harness.ocdprof import run
from harness.sampling import serve
from harness.sim import Simulator

CAPTURES = 80
SECONDS = 0.5
LONG_RUN_PERCENTS = {"alpha": 37.5, "beta": 12.5, "theta": 12.5, "delta": 12.5, "epsilon": 12.5,
                     "zeta": 12.5}


def score(board: Scoreboard, method: str) -> None:
    long_run, own_run = [], []
    with Simulator("erratic", lockstep=False, latency=250) as sim, serve(sim) as server:
        for _ in range(CAPTURES):
            sim.clear()
            server.rpc(f"profile {SECONDS} run.pb.gz -method {method} -elf {sim.elf}")
            truth = sim.shares()
            report = run("report", "run.pb.gz", "--elf", sim.elf, "--by", "symbol", "--json")
            for row in json.loads(report.stdout)["rows"]:
                if (name := row["name"]) in LONG_RUN_PERCENTS:
                    long_run.append(abs(row["percent"] - LONG_RUN_PERCENTS[name]) <= row["error"])
                    own_run.append(abs(row["percent"] - truth[name]) <= row["error"])
    board.heading(f"{method}, {len(long_run)} bars")
    covered = 100 * sum(long_run) / len(long_run)
    board.at_least("cover the long-run share", covered, 92, "%")
    board.at_most("cover the long-run share", covered, 98, "%")
    board.show("cover the share in that very run", 100 * sum(own_run) / len(own_run), "%")


def main() -> int:
    board = Scoreboard(__doc__)
    for method in "pcsr", "halt":
        score(board, method)
    return board.exit_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(main())
