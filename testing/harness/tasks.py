"""Firmware under the demo's kernel, and the truth about its tasks and exceptions."""
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Hashable, Mapping, Sequence

from harness.firmware import DEMO, firmware, symbols
from harness.ocdprof import Server, run
from harness.reports import percents, report
from harness.sampling import Status, gather
from harness.sim import Simulator

NAME_OFFSET = 28  # of Task.name in contrib/demo/kernel.h
DEMO_KERNEL = "profile kernel demo -current current_task -name name -serial serial -idle idle"
EXCEPTIONS = {0: "Thread", 14: "PendSV (pendsv_handler)", 15: "SysTick (systick_handler)",
              16: "IRQ 0 (irq0_handler)"}

# In testing/firmware/tasks.c, the frame that each function belongs under.
TASK_HOMES = {f"{name}_work": f"[task {name}]" for name in ("urgent", "left", "right")}
HANDLER_HOMES = {"tick_work": f"[{EXCEPTIONS[15]}]", "brief_work": f"[{EXCEPTIONS[16]}]"}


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


def by_task(task: str, exception: int) -> str:
    """The row of `--by task`."""
    return "[interrupts]" if exception else task


def by_exception(_task: str, exception: int) -> str:
    """The row of `--by exception`."""
    return EXCEPTIONS[exception]


def asleep_percent(sim: Simulator) -> float:
    truth = sim.truth()
    return float(100 * truth["sleep_cycles"] / truth["cycles"])


def load_percent(sim: Simulator) -> float:
    """Under the demo's kernel, which sleeps only in its idle task."""
    return float(100 - true_shares(sim, by_task)["idle"])


def capture(sim: Simulator, server: Server, count: int, options: str = "-tasks on", *,
            warm_up: int = 1) -> Status:
    """Leaves so many samples in run.pb.gz, and the truth about the same time in the simulator."""
    server.rpc(f"profile reset; profile start -elf {sim.elf} {options}")
    gather(server, warm_up)
    sim.clear()
    server.rpc("profile reset")
    gather(server, count)
    server.rpc("profile stop; profile save run.pb.gz")
    return server.status()


def shares_by(view: str) -> dict[str, float]:
    """Of run.pb.gz, without the ELF."""
    return percents(report("run.pb.gz", "--by", view))


def misplaced_percent(homes: Mapping[str, str]) -> float:
    """Of the samples of run.pb.gz in those functions, the ones that lack their given frame."""
    run("convert", "run.pb.gz", "-o", "run.folded")
    counts: Counter[bool] = Counter()
    for line in Path("run.folded").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = stack.split(";")
        for function in homes.keys() & frames:
            counts[homes[function] in frames] += int(count)
    return 100 * counts[False] / counts.total()
