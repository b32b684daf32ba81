"""What users of contrib/runtime rely on: the manual's build lines, and the tables' layout."""
import contextlib
import re
import struct
import subprocess
from pathlib import Path

import pytest

from harness.clients import TclError
from harness.firmware import CPU_FLAGS, DEMO, PROGRAMS, firmware, symbols
from harness.paths import PREFIX, TOP
from harness.reports import report
from harness.runtime import attach, capture, column
from harness.sampling import gather

INSTALLED = PREFIX / "share" / "ocdprof" / "runtime"
SOURCES = f"{PROGRAMS}/counted.c {DEMO}/startup.c"
CFLAGS = f"{' '.join(CPU_FLAGS['stm32f4'])} -O2 -ffreestanding -I{DEMO.parent}"
LDFLAGS = f"-nostdlib -L{DEMO} -Tstm32f4.ld -Wl,-u,work"


def lines_of_the_manual(language):
    return re.search(rf"```{language}\n(.*?)```", (TOP / "doc/runtime.md").read_text(), re.S)[1]


def with_make():
    Path("Makefile").write_text(
        f"CC = arm-none-eabi-gcc\nSOURCES = {SOURCES}\nCFLAGS = {CFLAGS}\nLDFLAGS = {LDFLAGS}\n"
        f"{lines_of_the_manual('make')}"
        "VPATH = $(dir $(SOURCES))\n"
        "firmware: $(notdir $(SOURCES:.c=.o))\n\t$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lgcc\n")
    subprocess.run(["make", f"OCDPROF={INSTALLED}"], check=True)


def with_cmake():
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(example C)\n"
        f"add_executable(firmware {SOURCES})\ntarget_link_options(firmware PRIVATE {LDFLAGS})\n"
        f"target_link_libraries(firmware gcc)\n{lines_of_the_manual('cmake')}")
    subprocess.run(["cmake", ".", f"-DOCDPROF={INSTALLED}", "-DCMAKE_SYSTEM_NAME=Generic",
                    "-DCMAKE_C_COMPILER=arm-none-eabi-gcc", "-DCMAKE_C_COMPILER_WORKS=1",
                    f"-DCMAKE_C_FLAGS={CFLAGS}"], check=True)
    subprocess.run(["cmake", "--build", "."], check=True)


@pytest.mark.parametrize("build", [with_make, with_cmake])
def test_the_manual_s_lines_build_firmware_that_counts(start_sim, build):
    build()
    sim = start_sim(Path("firmware").resolve())
    with attach(sim) as server:
        assert column(capture(sim, server, "-calls", "work"), "calls")["check_arguments"] == 50
    assert not {"ocdprof_timing", "histogram", "_mcleanup"} & symbols(sim.elf).keys()
    assert "Permission is hereby granted" in (INSTALLED / "LICENSE").read_text()


@pytest.mark.parametrize("compiler", [
    "arm-none-eabi-gcc -mcpu=cortex-m23 -mcmse -O0",
    "clang --target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard -Os",
    "riscv64-unknown-elf-gcc -march=rv32ec -mabi=ilp32e -O2"])
def test_the_sources_need_no_library_and_draw_no_warning(compiler):
    subprocess.run([*compiler.split(), "-std=c11", "-ffreestanding", "-Wall", "-Wextra",
                    "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror", "-c",
                    *INSTALLED.glob("*.c")], check=True)

    def names(kind):
        return set(subprocess.check_output(
            ["llvm-nm", "--just-symbol-name", kind, *Path().glob("*.o")], text=True).split())

    assert names("--undefined-only") <= names("--defined-only")


def store(server, address, layout, *values):
    words = [str(word) for word, in struct.iter_unpack("<I", struct.pack(layout, *values))]
    server.rpc(f"write_memory {address} 32 {{{' '.join(words)}}}")


@contextlib.contextmanager
def capture_of_version_1(sim, board, option):
    """Yields the server and the table's address, for the test to play the firmware's part."""
    table = symbols(sim.elf)[f"ocdprof_{option}"].start
    with attach(sim, board) as server:
        server.rpc(f"profile start -elf {sim.elf} -{option} on")
        assert sim.peek(table) == 1
        yield server, table
        gather(server, 1)
        server.rpc("profile stop; profile save run.pb.gz")


@pytest.mark.parametrize("board, row", [("stm32f4", "<IIII"), ("rv64", "<QQII")])
def test_call_tables_of_version_1_are_read(start_sim, board, row):
    sim = start_sim(firmware("version_1", board=board), board=board)
    main, callee = (symbols(sim.elf)[name].start for name in ("main", "callee"))
    with capture_of_version_1(sim, board, "calls") as (server, table):
        store(server, table + 8, "<I", 5)
        store(server, table + 16 + struct.calcsize(row), row, main + 4, callee + 4, 1000, 7)
    ranking = report("run.pb.gz")
    assert (column(ranking, "calls"), ranking["call_gaps"]["uncounted"]) == ({"callee": 7}, 5)


def test_timing_tables_of_version_1_are_read(start_sim):
    sim = start_sim("version_1")
    with capture_of_version_1(sim, "stm32f4", "timing") as (server, table):
        store(server, table + 8, "<4I", 0x54494D45, 2, 3, 4)
        store(server, table + 24 + 3 * 48, "<4I4q", 1, symbols(sim.elf)["callee"].start + 1, 7, 6,
              *(64 * ticks for ticks in (2**33, 600, 90, 110)))
    ranking = report("run.pb.gz")
    assert column(ranking, "timing") == {"callee": {
        "calls": 7, "self": 2**33, "total": 600, "shortest": 90, "mean": 100, "longest": 110}}
    assert ranking["call_gaps"] == {"uncounted": 0, "untimed": 2, "too_deep": 3, "abandoned": 4}


def test_tables_in_two_files_are_refused(start_sim):
    sim = start_sim("version_1")
    with attach(sim) as server, pytest.raises(TclError, match="give only one of them"):
        server.rpc(f"profile start -elf {sim.elf} -elf {sim.elf}@0x10000 -calls on")
