"""Programs from several compilers, profiles of them by hand, and reports as dictionaries."""
import json
import random
import re
import subprocess
from pathlib import Path
from typing import Any, Mapping, Sequence

from harness.firmware import PROGRAMS
from harness.ocdprof import Server, Word, as_flags, run
from harness.profile_files import SECOND, Capture, Sample
from harness.sim import Simulator

GROUPS = "abcdefghijklmnop"
CLANG = ["clang", "-fuse-ld=lld", "-fno-exceptions"]
COMPILERS = {
    "gcc": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-fno-exceptions"],
    "clang": [*CLANG, "--target=thumbv7em-linux-gnueabi"],
    "riscv": [*CLANG, "--target=riscv32-unknown-linux-gnu", "-march=rv32imc", "-mno-relax"],
    "aarch64": [*CLANG, "--target=aarch64-linux-gnu"],
}


def build(*sources: Word, compiler: str = "gcc", flags: Sequence[str] = (),
          name: str = "program.elf", at: int = 0x08000000) -> str:
    """Links at -O2, without start-up code. A name means a file in testing/firmware."""
    Path("program.ld").write_text(
        f"SECTIONS {{ .text {at:#x} : {{ *(.text*) }} /DISCARD/ : {{ *(.ARM.exidx*) }} }}")
    subprocess.run([*COMPILERS[compiler], "-O2", "-g", "-static", "-nostdlib", "-fno-pic",
                    "-ffunction-sections", "-Wl,--gc-sections,-e,main,--build-id=none",
                    "-Wl,-T,program.ld", "-ffreestanding", *flags, "-o", name,
                    *(PROGRAMS / source for source in sources)], check=True)
    return name


def instructions(elf: Word) -> dict[int, str]:
    """The text at each address, as LLVM disassembles it, without data and padding."""
    listing = subprocess.check_output(["llvm-objdump", "-d", "--no-show-raw-insn", elf], text=True)
    table = subprocess.check_output(["llvm-nm", "--print-size", elf], text=True)
    functions = [range(int(start, 16), int(start, 16) + int(size, 16))
                 for start, size in re.findall(r"^(\w+) (\w+) [tTW] ", table, re.MULTILINE)]
    lines = re.findall(r"^ *([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
    return {int(address, 16): text for address, text in lines
            if "\t." not in text and any(int(address, 16) in code for code in functions)}


def in_groups(address: int, counts: Sequence[int], rate: float = 1000, **fields: Any) -> Sample:
    """The samples at an address, from their number in each group."""
    groups = "".join(f"{letter}{count}" for letter, count in zip(GROUPS, counts) if count)
    return Sample([address], sum(counts), round(sum(counts) * SECOND / rate), groups=groups,
                  **fields)


def steady(counts: Mapping[int, int], **core: Any) -> Capture:
    """A run in which every group has so many samples at each address."""
    return Capture([in_groups(address, [count] * len(GROUPS)) for address, count in counts.items()],
                   cores={"cpu0": core})


def bursty_run(generator: random.Random, weights: Sequence[float], bursts: int,
               length: int) -> list[list[int]]:
    """Samples by function and group. A burst sees one function only: the worst correlation."""
    counts = [[0] * len(GROUPS) for _ in weights]
    for function in generator.choices(range(len(weights)), weights, k=bursts):
        counts[function][generator.randrange(len(GROUPS))] += length
    return counts


def board_flags(sim: Simulator) -> list[str]:
    """What connects `record` or `top` to the board."""
    return as_flags(*sim.adapter_commands(), "source [find target/cortex-m.cfg]",
                    "adapter speed 4000")


def report(*arguments: Word, **options: Any) -> dict[str, Any]:
    """Expects no warning."""
    result = run("report", "--json", *arguments, **options)
    assert result.stderr == ""
    return json.loads(result.stdout)


def sample_percents(ranking: Mapping[str, Any]) -> dict[str, float]:
    """Shares by count. Weights follow the host's clock, of which a simulated core knows nothing
    unless it runs in lockstep, so without that the counts are what can be compared with it."""
    return {row["name"]: 100 * row["samples"] / ranking["samples"] for row in ranking["rows"]}


def counted_shares(server: Server, sim: Simulator) -> dict[str, float]:
    """Of the server's profile, by function."""
    server.rpc("profile save counted.pb.gz")
    return sample_percents(report("counted.pb.gz", "--elf", sim.elf, "--by", "symbol"))


def percents(ranking: Mapping[str, Any]) -> dict[str, float]:
    return {row["name"]: row["percent"] for row in ranking["rows"]}
