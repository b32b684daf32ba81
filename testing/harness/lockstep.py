"""Captures on the simulator's own clock, so that seconds, rates and stops can be compared with the
truth at any machine load. testing/lockstep/clock.c tells how."""
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

from harness import application, riscv
from harness.firmware import firmware
from harness.ocdprof import NO_PORTS, Word, as_flags, run
from harness.paths import LOCKSTEP
from harness.sim import Simulator, Truth

CORE_HERTZ = 1_000_000
TARGET_FILES = {"stm32f4": "stm32f4x", "rp2040": "rp2040", "rp2350": "rp2350"}


def build(board: str, program: str, flags: str = "") -> Path:
    if board.startswith("cortex-") and board not in TARGET_FILES:
        return application.application(board, program, flags)
    return firmware(program, board=board, flags=flags.split())


@dataclass
class Result:
    ranking: dict[str, Any]
    truth: Truth
    log: str

    @property
    def rows(self) -> dict[str, dict[str, Any]]:
        return {row["name"]: row for row in self.ranking["rows"]}

    @property
    def true_seconds(self) -> float:
        return self.truth["cycles"] / CORE_HERTZ

    def true_percent(self, function: str) -> float:
        return 100 * self.truth["functions"].get(function, 0) / self.truth["cycles"]


class Bench:
    """A board that starts halted, so that a capture covers all that its core does."""

    def __init__(self, start_sim: Callable[..., Simulator], board: str, elf: Path, *,
                 khz: int = 4000, **options: Any) -> None:
        options = {"halted": True, "latency": 250, "packet_size": 512, "core_clock": CORE_HERTZ,
                   **options}
        self.sim = start_sim(elf, board=board, host_clock=True, **options)
        if board in riscv.RAM:
            self.config = riscv.attach_commands(self.sim, board, khz=khz)
            return
        targets = ([f"source [find target/{TARGET_FILES[board]}.cfg]"] if board in TARGET_FILES
                   else application.target_commands(board))
        self.config = [*self.sim.adapter_commands(), *targets, f"adapter speed {khz}"]

    def run(self, *arguments: Word, seed: int = 1, stalls: str = "", **options: Any
            ) -> subprocess.CompletedProcess[str]:
        return run(*arguments, program=LOCKSTEP,
                   env={"LOCKSTEP_SEED": str(seed), "LOCKSTEP_STALLS": stalls}, **options)

    def batch(self, *commands: str, **options: Any) -> str:
        """Runs the commands after `init`, and returns the log."""
        flags = as_flags(NO_PORTS, *self.config, "init", *commands, "shutdown")
        return self.run(*flags, **options).stderr

    def record(self, seconds: float, flags: str = "", *, commands: Sequence[str] = (),
               **options: Any) -> Result:
        done = self.run("record", *as_flags(*self.config, *commands), "--elf", self.sim.elf,
                        "--time", str(seconds), "--by", "symbol", "--json",
                        *flags.split(), **options)
        return Result(json.loads(done.stdout), self.sim.truth(), done.stderr)
