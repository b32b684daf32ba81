"""How often `diff --fail-above 0` catches a slowdown of 1 %, and how often it fails in error.
The captures run on the simulator's clock, so the machine's load does not matter."""
import argparse
import contextlib
import itertools
import sys
import tempfile
from typing import Iterable

from bench.scoreboard import Scoreboard
from harness.lockstep import Bench, build
from harness.ocdprof import run
from harness.sim import Simulator

# The flags of the compiler, of `record` and of `diff`.
MEASURES = {
    "load": ("-DPACED", "--method pcsr", []),
    "counter": ("", "--method pcsr --watch frames", ["--per", "frames"]),
    "passes": ("", "--from filter --until count_frame", []),
}


def capture(measure: str, permille: int, index: int, seconds: float) -> str:
    """No two captures share their samples' instants or their frames' lengths."""
    compiler_flags, record_flags, _ = MEASURES[measure]
    seed, file = 10_000 * index + permille, f"{measure}-{permille}-{index}.pb.gz"
    elf = build("stm32f4", "encoder", f"-DPERMILLE={permille} -DSEED={seed} {compiler_flags}")
    bench = Bench(Simulator, "stm32f4", elf)
    with bench.sim:
        bench.record(seconds, f"-o {file} {record_flags}", seed=seed)
    return file


def failing_percent(measure: str, pairs: Iterable[tuple[str, ...]]) -> float:
    statuses = [run("diff", *pair, "--fail-above", "0", *MEASURES[measure][2],
                    status=None).returncode for pair in pairs]
    assert set(statuses) <= {0, 2}
    return 100 * statuses.count(2) / len(statuses)


def score(board: Scoreboard, measure: str, options: argparse.Namespace) -> None:
    usual, slower, faster = (
        [capture(measure, permille, index, options.seconds) for index in range(options.captures)]
        for permille in (1000, 1010, 990))
    board.heading(f"By {measure}: all pairs of {options.captures} captures of {options.seconds} s")
    board.at_least("1 % slower fails", failing_percent(measure, itertools.product(usual, slower)),
                   95, "%")
    unchanged = [pair for files in (usual, slower, faster)
                 for pair in itertools.permutations(files, 2)]
    board.at_most("unchanged fails", failing_percent(measure, unchanged), 1, "%")
    board.at_most("1 % faster fails", failing_percent(measure, itertools.product(usual, faster)),
                  1, "%")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", choices=list(MEASURES), action="append")
    parser.add_argument("--captures", type=int, default=8, help="of each build")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    board = Scoreboard(__doc__)
    for measure in options.measure or MEASURES:
        score(board, measure, options)
    return board.exit_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(main())
