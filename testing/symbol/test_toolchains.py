"""The habits of other compilers, assemblers and linker scripts."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.firmware import DEMO, symbols
from harness.ocdprof import run
from harness.profile_files import flat, read
from harness.reports import board_flags, build, instructions, percents, report
from harness.stacks import built_by, judge
from harness.tasks import DEMO_KERNEL

FLASH = 0x08000000


def link(file, text, **options):
    Path(file).write_text(text)
    return build(Path(file).resolve(), **options)


def names(elf, addresses):
    rows = report(flat(dict.fromkeys(addresses, 1)).write(), "--elf", elf, "--by",
                  "address")["rows"]
    return [row.get("function") for row in sorted(rows, key=lambda row: row["address"])]


def rows_everywhere(elf, *flags):
    return report(flat(dict.fromkeys(instructions(elf), 1)).write(), "--elf", elf, *flags)["rows"]


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_labels_belong_to_their_function_and_need_no_type_to_start_one(flags):
    elf = link("labels.s", """
        .text; .thumb
        .globl main; .type main, %function;    main:       nop
        .type "??main_0", %function;           "??main_0": nop
        .globl inner;                          inner:      nop
        .size main, . - main
        .globl bare;                           bare:       nop
                                               again:      nop
        .globl typed; .type typed, %function;  typed:      nop
        .type "??typed_0", %function;          "??typed_0": nop; nop
        .globl table;                          table:      .word 0
                                               helper:     nop
        """, flags=flags)
    assert names(elf, range(FLASH, FLASH + 22, 2)) == [
        *["main"] * 3, *["bare"] * 2, *["typed"] * 3, None, None, "helper"]


def test_absolute_symbols_name_a_rom_but_not_its_gaps():
    defined = {"rom_copy": 0x40000100, "rom_fill": 0x40000140, "rom_last": 0x40000180,
               "UART0": 0x40010000, "UART1": 0x40010100, "stack_size": 0x100, "heap_size": 0x200}
    elf = link("main.c", "int main(void) { return 0; }",
               flags=[f"-Wl,--defsym={name}={value:#x}" for name, value in defined.items()])
    expected = {0x104: None, FLASH: "main", 0x40000100: "rom_copy", 0x4000013e: "rom_copy",
                0x40000140: "rom_fill", 0x40000800: None, 0x40010004: None}
    assert names(elf, expected) == list(expected.values())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_dropped_code_lends_no_lines_to_firmware_at_address_zero(compiler):
    text = """volatile int v[4];
        void dropped() { __asm__ volatile(".space 4096"); }
        __attribute__((noinline)) void work() {
            struct Local { static __attribute__((noinline)) void help() { v[1] = 2; } };
            Local::help();
            v[2] = 3;
        }
        void also_dropped() { v[0] = 1; v[1] = 3; v[2] = 5; }
        extern "C" int main() { for (;;) work(); }"""
    low, high = (rows_everywhere(link("a.cpp", text, compiler=compiler, at=at), "--by", "line")
                 for at in (0, FLASH))
    assert low == high and "a.cpp:6" in [row["name"] for row in low]


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-flto"]), ("clang", [])])
def test_each_inlined_lambda_has_a_row(compiler, flags):
    elf = link("a.cpp", """volatile int a, b, c;
        __attribute__((noinline)) void filter() { [] { a = 1; }(); [] { b = 2; }(); }
        __attribute__((noinline)) static void encode() { [] { c = 3; }(); }
        extern "C" int main() { filter(); encode(); }""", compiler=compiler, flags=flags)
    lambdas = [row["name"] for row in rows_everywhere(elf) if "operator()" in row["name"]]
    assert len(set(lambdas)) == 3
    assert sorted(name[:6] for name in lambdas) == ["encode", "filter", "filter"]


def test_a_library_function_is_at_home_where_it_is_defined():
    Path("text.h").write_text("#pragma GCC system_header\nint atoi(const char *);\n"
                              "int memcmp(const void *, const void *, unsigned);\n")
    elf = link("compare.c", """#include "text.h"
        __attribute__((noipa)) int memcmp(const void *a, const void *b, unsigned n)
        { return *(char *)a - *(char *)b + n; }
        void *volatile keep; int main(void) { keep = memcmp; }""", flags=["-fhosted", "-fbuiltin"])
    assert {row["name"]: Path(row["file"]).name for row in rows_everywhere(elf)} == {
        "memcmp": "compare.c", "main": "compare.c"}


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-flto"]), ("clang", ["-flto"])])
def test_a_handler_that_overrides_a_weak_alias_is_one_row(compiler, flags):
    Path("startup.c").write_text("""void fallback(void) { for (;;); }
        void tick(void) __attribute__((weak, alias("fallback")));
        void fault(void) __attribute__((weak, alias("fallback")));
        void (*volatile vectors[])(void) = {tick, fault};
        int main(void) { for (;;) { vectors[0](); tick(); } }""")
    Path("tick.c").write_text("volatile int ticks; void tick(void) { ticks++; }")
    elf = build(Path("startup.c").resolve(), Path("tick.c").resolve(), compiler=compiler,
                flags=flags)
    assert sorted((row["name"], Path(row["file"]).name) for row in rows_everywhere(elf)) == [
        ("fallback", "startup.c"), ("main", "startup.c"), ("tick", "tick.c")]


def test_also_if_the_alias_is_in_assembly():
    Path("startup.s").write_text(""".text; .thumb
        .globl main; .type main, %function; main: bl tick; .size main, . - main
        .type fallback, %function; fallback: b .; .size fallback, . - fallback
        .weak tick; .thumb_set tick, fallback
        """)
    Path("tick.c").write_text("volatile int ticks; void tick(void) { ticks++; }")
    rows = rows_everywhere(build(Path("startup.s").resolve(), Path("tick.c").resolve()))
    assert sorted(row["name"] for row in rows) == ["fallback", "main", "tick"]


def objcopy(*arguments):
    subprocess.run(["arm-none-eabi-objcopy", *arguments], check=True)


def split_off(elf, strip="--strip-debug"):
    objcopy("--only-keep-debug", elf, "program.debug")
    objcopy(strip, "--add-gnu-debuglink=program.debug", elf)


@pytest.mark.parametrize("compiler, flags, strip", [
    ("gcc", "-gsplit-dwarf", None), ("gcc", "-gsplit-dwarf -gdwarf-4", None),
    ("clang", "-gsplit-dwarf", None), ("gcc", "-gz=zlib-gnu", None),
    ("gcc", "-fdebug-types-section", None), ("gcc", "", "--strip-debug"),
    ("gcc", "-gz", "--strip-all")])
def test_dwarf_is_read_wherever_it_lies(compiler, flags, strip):
    elf = build("optimised.c", "namesake.c", compiler=compiler)
    profile = flat(dict.fromkeys(instructions(elf), 1)).write()
    plain = report(profile, "--elf", elf, "--by", "address")
    build("optimised.c", "namesake.c", compiler=compiler, flags=flags.split())
    if strip:
        split_off(elf, strip)
    Path("moved").mkdir()
    for file in [elf, *Path().glob("*.dwo"), *Path().glob("*.debug")]:
        shutil.move(file, "moved")
    assert report(profile, "--elf", f"moved/{elf}", "--by", "address") == plain


@pytest.mark.parametrize("flags", ["-gsplit-dwarf", "-fdebug-types-section", ""])
def test_so_are_stacks_and_tasks(start_sim, flags):
    elf = built_by("gcc", DEMO / "demo.c", DEMO / "kernel.c", board="stm32f4",
                   flags=f"-g -O2 {flags}")
    sim = start_sim(elf)
    sim.run(0.01)
    shutil.copy(elf, "program.elf")
    split_off("program.elf", "--strip-all")
    words = ["record", *board_flags(sim), "-c", DEMO_KERNEL, "--elf", "program.elf",
             "-t", "0.3", "--budget", "100"]
    run(*words, "--stacks", "on", "--tasks", "on")
    verdict = judge(sim, "profile.pb.gz")
    assert verdict.right.total() > verdict.cut.total() + verdict.wrong.total()
    assert any(sample.task for sample in read("profile.pb.gz")[0])
    Path("program.debug").unlink()
    for option in "--stacks", "--tasks":
        assert "program.debug, which cannot be used" in run(*words, option, "on", status=1).stderr


def warnings(elf):
    return json.loads(run("report", flat({FLASH: 1}).write(), "--elf", elf,
                          "--json").stdout).get("warnings", [])


def test_dwarf_that_cannot_be_read_is_named():
    elf = build("optimised.c", "namesake.c", flags=["-gsplit-dwarf"])
    next(Path().glob("*namesake.dwo")).unlink()
    assert "namesake.dwo, which is missing" in warnings(elf)[0]
    split_off(build("optimised.c", "namesake.c"))
    with open("program.debug", "ab") as file:
        file.write(b"\0")
    assert "program.debug, which cannot be used: it is from another build" in warnings(elf)[0]
    Path("program.debug").unlink()
    assert "program.debug, which cannot be used: No such file" in warnings(elf)[0]


def test_zstd_is_read_or_else_named():
    elf = build("optimised.c", "namesake.c")
    objcopy("--compress-debug-sections=zstd", elf)
    problems = warnings(elf)
    if problems:
        assert "this libelf cannot unpack" in problems[0]
    else:
        assert "innermost" in [row["name"] for row in rows_everywhere(elf)]


def test_a_path_from_windows_stays_as_it_is():
    elf = link("a.c", "int main(void) { return 0; }",
               flags=[f"-fdebug-prefix-map={Path.cwd()}=C:\\job", "-include", "stdint.h"])
    assert [row["file"][:6] for row in rows_everywhere(elf)] == ["C:\\job"]


def test_code_that_shares_addresses_never_gets_the_name_of_one_function_alone():
    Path("overlays.ld").write_text(
        "SECTIONS { OVERLAY 0x20000000 : AT (0x08010000) { .a { *(.a) } .b { *(.b) } } }")
    elf = link("a.c", """
        __attribute__((noipa, section(".a"))) void encode(void) { __asm__("nop; nop; nop"); }
        __attribute__((noipa, section(".b"))) void decode(void) { __asm__("nop"); }
        int main(void) { encode(); decode(); }""", flags=["-Wl,-T,overlays.ld"])
    main = symbols(Path(elf).resolve())["main"].start
    assert names(elf, [main, 0x20000000, 0x20000004]) == ["main", "decode or encode", "encode"]
    profile = flat({main: 1, 0x20000000: 3}).write()
    assert "main: 25.00%" in run("annotate", profile, "--elf", elf).stdout
    assert "lies in an overlay" in run("annotate", profile, "--elf", elf, "decode", status=1).stderr


def test_nor_does_code_that_two_files_have_at_one_address():
    for name in "loader", "update":
        link("a.c", f"void {name}(void) {{}}", name=f"{name}.elf", flags=["-Wl,--no-gc-sections"])
    ranking = report(flat({FLASH: 1}).write(), "--elf", "update.elf", "--elf", "loader.elf")
    assert percents(ranking) == {"loader or update": 100}
