"""Firmware under the demo's kernel, and the truth about its tasks and exceptions."""
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Hashable, Sequence

from harness.firmware import DEMO, firmware, symbols
from harness.sim import Simulator

NAME_OFFSET = 28  # of Task.name in contrib/demo/kernel.h


def with_kernel(program: str = "tasks", *, board: str = "stm32f4", flags: Sequence[str] = ()
                ) -> Path:
    return firmware(program, DEMO / "kernel.c", board=board, flags=flags)


def follow_tasks(sim: Simulator) -> None:
    """Makes the truth name the tasks of the demo's kernel."""
    sim.command(f"follow-tasks {symbols(sim.elf)['current_task'].start} {NAME_OFFSET}")


def true_shares(sim: Simulator, row: Callable[[str, int], Hashable]) -> dict[Any, float]:
    """Percent of the time not stopped, by what `row` makes of task and exception."""
    cycles: Counter[Hashable] = Counter()
    for context in sim.truth()["contexts"]:
        cycles[row(context["task"], context["exception"])] += context["cycles"]
    return {name: 100 * count / cycles.total() for name, count in cycles.items()}
