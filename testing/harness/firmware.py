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
RUNTIME = TOP / "contrib" / "runtime"
RISCV = PROGRAMS / "riscv"
CPU_FLAGS = {
    "stm32f4": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
    "rp2040": ["-mcpu=cortex-m0plus"],
    "rp2350": ["-mcpu=cortex-m33", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"],
}
RISCV_FLAGS = {
    "rv32": ["--target=riscv32-unknown-elf", "-march=rv32imac", "-mabi=ilp32"],
    "rv64": ["--target=riscv64-unknown-elf", "-march=rv64gc", "-mabi=lp64d", "-mcmodel=medany"],
}
FLAGS = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib",
         f"-I{DEMO.parent}", f"-L{DEMO}"]


def compiler_for(board: str, compiler: str = "") -> list[str]:
    """`compiler` is "gcc" or "clang". The default is GCC for Cortex-M, and Clang for RISC-V."""
    if board in RISCV_FLAGS and compiler == "gcc":
        # As with Clang: CSR instructions in the base set, and no sections for small data.
        return ["riscv64-unknown-elf-gcc", *RISCV_FLAGS[board][1:], "-misa-spec=2.2",
                "-msmall-data-limit=0"]
    if board in RISCV_FLAGS:
        return ["clang", *RISCV_FLAGS[board], "-mno-relax"]
    if compiler == "clang":
        return ["clang", "--target=arm-none-eabi", *CPU_FLAGS[board]]
    return ["arm-none-eabi-gcc", *CPU_FLAGS[board], "-mthumb"]


@functools.cache
def libgcc(board: str) -> str:
    return subprocess.check_output([*compiler_for(board, "gcc"), "-print-libgcc-file-name"],
                                   text=True).strip()


def firmware(*programs: Union[str, Path], board: str = "stm32f4",
             flags: Sequence[str] = (), compiler: str = "") -> Path:
    """Links source files with the board's start-up code. A name means testing/firmware/NAME.c."""
    sources = [path if isinstance(path, Path) else PROGRAMS / f"{path}.c" for path in programs]
    command = [*compiler_for(board, compiler), *FLAGS, *flags, *map(str, sources)]
    if board in RISCV_FLAGS:
        command += [f"-T{RISCV / board}.ld", str(RISCV / "startup.c")]
        command += [libgcc(board)] if compiler == "gcc" else []
    else:
        command += [f"-T{board}.ld", str(DEMO / "startup.c"), libgcc(board)]
    if command[0] == "clang":
        command.append("-fuse-ld=lld")
    return linked(command, sources)


def in_ram(program: str, board: str = "stm32f4", flags: Sequence[str] = ()) -> Path:
    """For `load_image` on a Cortex-M. It needs a PC and a stack pointer from the debugger."""
    sources = [PROGRAMS / f"{program}.c", DEMO / "startup.c", PROGRAMS / "all_in_ram.ld"]
    return linked([*compiler_for(board), *FLAGS, *flags, *map(str, sources[:2]),
                   f"-T{sources[2]}", libgcc(board)], sources)


def start_in_ram(elf: Path) -> str:
    """The commands that run such a program on the current target."""
    return (f"halt; load_image {elf}; reg sp 0x20018000; "
            f"reg pc {symbols(elf)['reset_handler'].start & ~1}; resume")


def linked(command: Sequence[str], sources: Sequence[Path]) -> Path:
    """What the command makes. It runs only if it, or one of its inputs, is new."""
    inputs = [*sources, *sorted([*DEMO.iterdir(), *RISCV.iterdir(), *PROGRAMS.glob("*.h"),
                                 *RUNTIME.glob("*.h")])]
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
