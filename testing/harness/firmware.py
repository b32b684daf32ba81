"""Builds firmware for the simulated boards."""
import functools
import hashlib
import os
import subprocess
from pathlib import Path
from typing import Sequence, Union

from harness.paths import BUILD, TOP

DEMO = TOP / "contrib" / "demo"
PROGRAMS = TOP / "testing" / "firmware"
RISCV = PROGRAMS / "riscv"
CPU_FLAGS = {
    "stm32f4": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
    "rp2040": ["-mcpu=cortex-m0plus"],
    "rp2350": ["-mcpu=cortex-m33", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"],
}
RISCV_FLAGS = {
    "rv32": ["--target=riscv32-unknown-elf", "-march=rv32imac"],
    "rv64": ["--target=riscv64-unknown-elf", "-march=rv64gc", "-mabi=lp64d", "-mcmodel=medany"],
}
FLAGS = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib",
         f"-I{DEMO.parent}", f"-L{DEMO}"]


def firmware(*programs: Union[str, Path], board: str = "stm32f4",
             flags: Sequence[str] = ()) -> Path:
    """Links source files with the board's start-up code. A name means testing/firmware/NAME.c."""
    sources = [path if isinstance(path, Path) else PROGRAMS / f"{path}.c" for path in programs]
    if board in RISCV_FLAGS:
        command = ["clang", *RISCV_FLAGS[board], "-mno-relax", "-fuse-ld=lld", *FLAGS, *flags,
                   f"-T{RISCV / board}.ld", *map(str, sources), str(RISCV / "startup.c")]
    else:
        command = ["arm-none-eabi-gcc", *CPU_FLAGS[board], "-mthumb", *FLAGS, *flags,
                   f"-T{board}.ld", *map(str, sources), str(DEMO / "startup.c"), "-lgcc"]
    return linked(command, sources)


def linked(command: Sequence[str], sources: Sequence[Path]) -> Path:
    """What the command makes. It runs only if it, or one of its inputs, is new."""
    inputs = [*sources, *sorted([*DEMO.iterdir(), *RISCV.iterdir(), *PROGRAMS.glob("*.h")])]
    digest = hashlib.sha256(repr((command, [path.read_bytes() for path in inputs])).encode())
    elf = BUILD / "firmware" / digest.hexdigest()[:16] / f"{sources[0].stem}.elf"
    if not elf.exists():
        elf.parent.mkdir(parents=True, exist_ok=True)
        # Tests run side by side, so the file has to appear whole.
        partial = elf.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-o", partial], check=True)
        partial.replace(elf)
    return elf


@functools.cache
def symbols(elf: Path) -> dict[str, range]:
    """The addresses that each function or variable covers."""
    listing = subprocess.check_output(["llvm-nm", "--print-size", elf], text=True)
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 4]
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, _, name in rows}
