"""Programs of a known layout, GNU gprof's reading of a gmon file, and gmon files by hand."""
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

from harness.firmware import firmware
from harness.profile_files import Capture, flat

FUNCTION_SIZE = 0x100


@dataclass(frozen=True)
class Machine:
    architecture: str
    address_size: int
    big_endian: bool

    @property
    def tools(self) -> str:
        return {"arm": "arm-none-eabi-", "aarch64": "aarch64-linux-gnu-",
                "riscv": "riscv64-linux-gnu-"}[self.architecture]

    def __str__(self) -> str:
        return self.architecture + ("-big" if self.big_endian else "")

    def flat(self, counts: dict[int, int], rate: float = 1000) -> Capture:
        return flat(counts, rate, **vars(self))

    def pack(self, layout: str, *values: Any) -> bytes:
        """As struct.pack(), with P for an address."""
        layout = layout.replace("P", "Q" if self.address_size == 8 else "I")
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def link(self, functions: dict[str, int], name: str = "program.elf",
             text: str = ".text") -> str:
        """Functions of FUNCTION_SIZE bytes at these addresses. Those with a dot are static."""
        source = [".thumb"] if self.architecture == "arm" else []
        sections = []
        for index, (function, address) in enumerate(functions.items()):
            section = f".code{index}" if index else text
            source += [f'.section {section}, "ax"', "" if "." in function else f".globl {function}",
                       f".type {function}, %function", f"{function}: nop",
                       f".org {function} + {FUNCTION_SIZE}", f".size {function}, {FUNCTION_SIZE}"]
            sections.append(f"{section} {address:#x} : {{ *({section}) }}")
        order = "-EB" if self.big_endian else "-EL"
        Path("program.ld").write_text(f"SECTIONS {{ {' '.join(sections)} }}")
        subprocess.run([self.tools + "as", order, "-o", "program.o"], text=True, check=True,
                       input="\n".join(source) + "\n")
        subprocess.run([self.tools + "ld", order, "-Tprogram.ld", "program.o", "-o", name],
                       check=True)
        return name

    def gprof(self, *arguments: Any) -> str:
        result = subprocess.run([self.tools + "gprof", "--brief", *arguments], text=True,
                                capture_output=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def seconds(self, *arguments: Any) -> dict[str, float]:
        """gprof's flat profile, which has two decimals, without its empty rows."""
        rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\S+)$", self.gprof("-p", *arguments),
                          re.MULTILINE)
        return {name: float(seconds) for seconds, name in rows if float(seconds) > 0}

    def gnu_header(self, version: int = 1) -> bytes:
        return b"gmon" + self.pack("I12x", version)

    def gnu_histogram(self, low: int, bins: Sequence[int], rate: int) -> bytes:
        return self.pack(f"BPPII15sc{len(bins)}H", 0, low, low + 2 * len(bins), len(bins), rate,
                         b"seconds", b"s", *bins)

    def gnu_records(self, name: str) -> Iterator[tuple[int, ...]]:
        """(0, low, high, bins, rate, *counts) for a histogram, (1, from, to, count) for an arc."""
        data = Path(name).read_bytes()
        assert data.startswith(self.gnu_header()[:8])
        offset = len(self.gnu_header())
        order, address = ">" if self.big_endian else "<", "Q" if self.address_size == 8 else "I"
        while offset < len(data):
            layout = f"{order}B2{address}I"
            tag, _, _, bins = struct.unpack_from(layout, data, offset)
            layout += f"I16x{bins}H" if tag == 0 else ""
            yield struct.unpack_from(layout, data, offset)
            offset += struct.calcsize(layout)


ARM = Machine("arm", 4, False)
BIG_ARM = Machine("arm", 4, True)
AARCH64 = Machine("aarch64", 8, False)
MACHINES = [ARM, BIG_ARM, AARCH64, Machine("aarch64", 8, True)]


def plain_firmware() -> Path:
    """With source lines, and with nothing inlined at the first address of a function."""
    return firmware("mix", flags=["-O0"])
