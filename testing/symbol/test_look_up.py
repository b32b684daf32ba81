"""From what users type to code and data: functions, lines and variables."""
import json
import subprocess
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.paths import BUILD
from harness.reports import build, instructions

DATA = 0x20000000


def look_up(elf, *question, names):
    text = subprocess.check_output([BUILD / "testing" / "look-up", elf, *question, *names],
                                   text=True)
    return dict(zip(names, text.splitlines()))


def sites(elf, where):
    return [int(word, 16) for word in look_up(elf, "sites", names=[where])[where].split()]


def start(elf, symbol):
    return symbols(Path(elf).resolve())[symbol].start


def judged_frames(elf):
    """(function, line) from the inside out, by address."""
    answers = subprocess.check_output(["llvm-symbolizer", "--output-style=JSON", f"--obj={elf}",
                                       "--functions=short", *map(hex, instructions(elf))])
    return {int(answer["Address"], 16): [(frame["FunctionName"], frame["Line"])
                                         for frame in answer["Symbol"]]
            for answer in json.loads(answers)}


COPIES = """\
volatile int sink;
static inline __attribute__((always_inline)) void step(int n)
{
    sink = n;
}

__attribute__((noinline)) void left(void)
{
    sink = 10;
    step(1);
    sink = 11;
}
__attribute__((noinline)) void right(void) { sink = 20; step(2); sink = 21; step(3); }
void other(void) __attribute__((weak, alias("right")));
int main(void) { left(); right(); return 0; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang", "riscv"])
def test_an_inlined_function_and_its_lines_have_a_site_in_each_copy(compiler):
    Path("copies.c").write_text(COPIES)
    elf = build(Path("copies.c").resolve(), compiler=compiler, flags=["-O0"])
    frames = judged_frames(elf)
    for where in "step", "copies.c:4", f"./{Path.cwd().name}/copies.c:4":
        assert [(frames[site][0][0], frames[site][-1][0]) for site in sites(elf, where)] == [
            ("step", "left"), ("step", "right"), ("step", "right")]
    for line in 9, 10, 11:
        assert sites(elf, f"copies.c:{line}") == [
            min(address for address in frames if frames[address][-1] == ("left", line))]
    assert sites(elf, "other") == sites(elf, "right") == [start(elf, "right")]


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_a_name_stands_for_its_clones_and_namesakes(flags):
    elf = build("optimised.c", "namesake.c", flags=flags)
    assert sites(elf, "cloned") == [start(elf, "cloned.constprop.0")]
    listing = subprocess.check_output(["llvm-nm", "-n", elf], text=True).splitlines()
    assert sites(elf, "namesake") == [int(line[:8], 16) for line in listing if "namesake" in line]


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_cpp_names_need_neither_scopes_nor_parameters(flags):
    elf = build("classes.cpp", flags=flags)
    by_value, by_pointer = start(elf, "_ZN5motor3Pid3runEi"), start(elf, "_ZN5motor3Pid3runEPVKi")
    assert sites(elf, "run") == sites(elf, "motor::Pid::run") == sorted([by_value, by_pointer])
    assert sites(elf, "Pid::run(int)") == [by_value]
    for name, answer in look_up(elf, "sites", names=["Pid", "Filter", "un", "int"]).items():
        assert answer == f"there is no function '{name}'"


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-flto"]), ("clang", [])])
def test_every_line_that_has_code_has_a_site(compiler, flags):
    elf = build("optimised.c", "namesake.c", compiler=compiler, flags=flags)
    answers = subprocess.check_output(["llvm-symbolizer", "--output-style=JSON", f"--obj={elf}",
                                       *map(hex, instructions(elf))])
    lines = {f"{frame['FileName']}:{frame['Line']}" for answer in json.loads(answers)
             for frame in answer["Symbol"] if frame["Line"]}
    assert len(lines) > 10
    assert all(sites.startswith("0x") for sites in look_up(elf, "sites", names=lines).values())


def test_a_line_without_code_is_explained():
    Path("copies.c").write_text(COPIES)
    causes = {"copies.c:6": "line 6 of copies.c has no code; the next with code is 8",
              "copies.c:99": "copies.c has no code from line 99 on",
              "pies.c:4": "no code comes from a file 'pies.c', or it was compiled without -g"}
    assert look_up(build(Path("copies.c").resolve()), "sites", names=causes) == causes


def values(names, compiler="gcc", flags=()):
    elf = build("variables.cpp", compiler=compiler, flags=[
        "-std=c++17", f"-Wl,--no-gc-sections,--section-start=.data={DATA:#x}", *flags])
    subprocess.run(["llvm-objcopy", "-O", "binary", "-j", ".data", elf, "memory"], check=True)
    return look_up(elf, "scalars", "memory", hex(DATA), names=names)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-gdwarf-2"), ("gcc", "-mbig-endian"), ("gcc", "-mbig-endian -gdwarf-3"),
    ("gcc", "-gsplit-dwarf"), ("gcc", "-gdwarf-4 -fdebug-types-section"), ("clang", ""),
    ("clang", "-fdebug-types-section"), ("aarch64", "")])
def test_every_kind_of_variable_reads_as_it_was_initialised(compiler, flags):
    expected = {
        "frames": "integer 4000000000", "offset": "integer -3", "uptime": "integer -5000000000",
        "ready": "bool 1", "gain": f"float {0.1:.17g}", "level": "enum 200 HIGH",
        "grid[1][0]": "integer 4", "grid [0x0] [2]": "integer 3", "pending": "integer 7",
        "motor.id": "integer 8", "motor.current[1]": "integer -20", "motor.enabled": "integer 1",
        "motor.trim": "integer -9", "motor.steps": "integer 100000",
        "motor.mode": "enum -1 REVERSE", "motor.ratio": "float 1.5", "motor.next": "integer 0",
        "Motor::count": "integer 11", "radio::errors": "integer 12",
        "variables.cpp:uart::errors": "integer 13", "calls": "integer 14",
        "main::calls": "integer 14"}
    assert values(expected, compiler=compiler, flags=flags.split()) == expected


def test_what_is_not_one_number_is_explained():
    causes = {
        "frame": "no such variable", "": "no such variable", "other.c:frames": "no such variable",
        "errors": "choose from variables.cpp:radio::errors, variables.cpp:uart::errors",
        "motor": "name one of its members", "grid[1]": "add an index",
        "grid[2][0]": "no element [2]: the array has 2", "frames[0]": "not an array",
        "grid[-1]": "must be a number", "motor.speed": "no member 'speed'",
        "motor.next->id": "pointers are not followed", "motor.next.id": "behind a pointer"}
    for name, answer in values(causes).items():
        assert causes[name] in answer


def test_without_dwarf_a_symbol_is_an_unsigned_integer():
    undescribed = "the type of 'motor' is not described; use -g"
    expected = {"frames": "integer 4000000000", "offset": "integer 253",
                "radio::errors": "integer 12", "motor": undescribed, "motor.id": undescribed}
    assert values(expected, flags=["-g0"]) == expected
