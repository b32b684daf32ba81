"""Sampled call stacks, and their comparison with the simulator's."""
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import profile_files
from harness.firmware import CPU_FLAGS, DEMO, firmware, symbols
from harness.ocdprof import Server
from harness.sampling import sample
from harness.sim import Simulator

Stack = tuple[int, ...]


@dataclass(frozen=True)
class Verdict:
    """Every sampled stack is in one of these."""

    right: Counter[Stack]
    cut: Counter[Stack]  # marked so, and true as far as it goes
    wrong: Counter[Stack]

    @property
    def percent_right(self) -> float:
        return 100 * self.right.total() / (self.right + self.cut + self.wrong).total()


def judge(sim: Simulator, name: str, core: int = 0) -> Verdict:
    """Matches each stack of a pprof file with one of the simulator's halts, address by address."""
    truth = Counter({tuple(int(word, 16) for word in stack.split()): halts
                     for stack, halts in sim.truth(core)["stacks"].items()})
    whole: Counter[Stack] = Counter()
    marked: Counter[Stack] = Counter()
    for entry in profile_files.read(name)[0]:
        (marked if entry.cut else whole)[tuple(entry.stack)] += entry.count
    beginnings = {stack[:depth + 1] for stack in truth for depth in range(len(stack))}
    cut = Counter({stack: count for stack, count in marked.items() if stack in beginnings})
    return Verdict(whole & truth, cut, (whole - truth) + (marked - cut))


def take_stacks(sim: Simulator, server: Server, count: int, options: str = "") -> Verdict:
    """Leaves them in stacks.pb.gz."""
    sample(server, count, f"-stacks on -budget 100 -elf {sim.elf} {options}")
    server.rpc("profile save stacks.pb.gz")
    return judge(sim, "stacks.pb.gz")


def names(elf: Path, stack: Stack) -> list[str]:
    """Innermost first."""
    return [next((name for name, extent in symbols(elf).items() if address in extent), "?")
            for address in stack]


def built_by(compiler: str, *sources: Path, board: str, flags: str) -> Path:
    """Cortex-M firmware from "gcc" or "clang". The start-up code is GCC's either way."""
    command = {"gcc": ["arm-none-eabi-gcc", "-fno-tree-loop-distribute-patterns"],
               "clang": ["clang", "--target=arm-none-eabi"]}[compiler]
    subprocess.run([*command, *CPU_FLAGS[board], "-mthumb", "-ffreestanding", f"-I{DEMO.parent}",
                    *flags.split(), "-c", *sources], check=True)
    return firmware(*[Path(f"{source.stem}.o").resolve() for source in sources], board=board,
                    flags=["-Wl,--no-enum-size-warning,-z,noexecstack"])
