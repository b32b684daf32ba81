"""Repeated captures on the lockstep clock, to hold error bars against the real errors."""
import math
import random
import statistics
from dataclasses import dataclass
from typing import Sequence

from harness.clients import PATIENCE
from harness.lockstep import CORE_HERTZ, Bench
from harness.reports import report
from harness.sim import Simulator

# One round takes this long to within a few cycles, of which `deep` has 70 %.
PHASED_ROUND = 0.05
PHASED = "-DSHALLOW=14900 -DDEEP=35000"


@dataclass
class Bars:
    """What the captures said of one function, in percent."""
    truth: float
    shares: list[float]
    errors: list[float]

    @property
    def covered(self) -> list[bool]:
        return [abs(share - self.truth) <= error for share, error in zip(self.shares, self.errors)]

    @property
    def width(self) -> float:
        return statistics.mean(self.errors)

    @property
    def spread(self) -> float:
        """Half the width of the range that holds 95 % of the captures."""
        mean = statistics.mean(self.shares)
        distances = sorted(abs(share - mean) for share in self.shares)
        return distances[math.ceil(0.95 * len(distances)) - 1]


def long_run_shares(sim: Simulator, functions: Sequence[str], seconds: float) -> dict[str, float]:
    """Of periodic firmware that nothing disturbs. A slope does not depend on where the run ends."""
    generator = random.Random(1)
    truths = []
    for _ in range(200):
        sim.run(generator.uniform(0, seconds / 100))
        truths.append(sim.truth())
    cycles = [truth["cycles"] for truth in truths]
    return {name: 100 * statistics.linear_regression(
        cycles, [truth["functions"].get(name, 0) for truth in truths]).slope for name in functions}


def repeat(bench: Bench, truths: dict[str, float], count: int, seconds: float, options: str
           ) -> dict[str, Bars]:
    """The firmware runs on between the captures, so each starts anywhere in its round."""
    generator = random.Random(1)
    commands = [f"stm32f4x.tpiu configure -traceclk {CORE_HERTZ}", "resume"]
    for i in range(count):
        commands += [f"sleep {generator.randint(1, round(1000 * PHASED_ROUND))}",
                     f"profile {seconds} {i}.pb.gz -elf {bench.sim.elf} {options}"]
    bench.batch(*commands, timeout=PATIENCE + 20 * count)
    bars = {name: Bars(truth, [], []) for name, truth in truths.items()}
    for i in range(count):
        rows = report(f"{i}.pb.gz", "--elf", bench.sim.elf, "--by", "symbol")["rows"]
        by_name = {row["name"]: row for row in rows}
        for name, of_function in bars.items():
            row = by_name.get(name, {"percent": 0, "error": 0})
            of_function.shares.append(row["percent"])
            of_function.errors.append(row["error"])
    return bars
