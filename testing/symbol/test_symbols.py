"""Names and lines from ELF files. llvm-symbolizer is the judge."""
import base64
import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

from harness.firmware import firmware, symbols
from harness.gmon import AARCH64, ARM, FUNCTION_SIZE
from harness.ocdprof import run
from harness.profile_files import flat
from harness.reports import build, instructions, percents, report

OPTIMISED = ("optimised.c", "namesake.c")
CORES = {"riscv": {"architecture": "riscv"},
         "aarch64": {"architecture": "aarch64", "address_size": 8}}


def sample_everywhere(elf, **core):
    return flat(dict.fromkeys(instructions(elf), 1), **core).write()


def judged_places(elf):
    """(function, outermost function if another, file, line) by address."""
    answers = subprocess.check_output(
        ["llvm-symbolizer", "--output-style=JSON", "--functions=short", f"--obj={elf}",
         *map(hex, instructions(elf))])
    places = {}
    for answer in json.loads(answers):
        inner, *outer = answer["Symbol"]
        places[int(answer["Address"], 16)] = (
            inner["FunctionName"], outer[-1]["FunctionName"] if outer else None,
            os.path.normpath(inner["FileName"]), inner["Line"])
    return places


def our_places(elf, **core):
    rows = report(sample_everywhere(elf, **core), "--elf", elf, "--by", "address")["rows"]
    return {int(row["address"], 16): (row["function"], row.get("inlined_in"), row["file"],
                                      row.get("line", 0)) for row in rows}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-flto"), ("gcc", "-Os -gdwarf-2 -gz"), ("clang", ""),
    ("clang", "-flto -gdwarf-4"), ("riscv", ""), ("aarch64", "-flto")])
def test_every_instruction_has_its_function_host_and_line(compiler, flags):
    elf = build(*OPTIMISED, compiler=compiler, flags=flags.split())
    ours = our_places(elf, **CORES.get(compiler, {}))
    assert ours == judged_places(elf)
    assert ("innermost", "main") in {place[:2] for place in ours.values()}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_dropped_functions_do_not_cover_firmware_at_address_zero(compiler):
    high = our_places(build(*OPTIMISED, compiler=compiler, at=0x1000))
    low = our_places(build(*OPTIMISED, compiler=compiler, at=0))
    assert {address + 0x1000: place for address, place in low.items()} == high


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_clones_join_their_function_and_namesakes_stay_apart(flags):
    elf = build(*OPTIMISED, flags=flags)
    assert "cloned.constprop.0" in symbols(Path(elf).resolve())
    rows = report(sample_everywhere(elf), "--elf", elf)["rows"]
    assert sorted((row["name"], Path(row["file"]).name) for row in rows) == [
        ("cloned", "optimised.c"), ("from_other_file", "namesake.c"),
        ("innermost", "optimised.h"), ("main", "optimised.c"), ("middle", "optimised.c"),
        ("namesake", "namesake.c"), ("namesake", "optimised.c")]


def test_without_debug_information_symbols_still_name_functions():
    elf = build(*OPTIMISED, flags=["-g0"])
    rows = report(sample_everywhere(elf), "--elf", elf)["rows"]
    assert sorted(row["name"] for row in rows) == [
        "cloned", "from_other_file", "main", "namesake", "namesake"]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-flto"]), ("clang", []), ("clang", ["-flto"])])
def test_cpp_names_are_whole(compiler, flags):
    elf = build("classes.cpp", compiler=compiler, flags=[*flags, "-fhosted"])
    assert set(percents(report(sample_everywhere(elf), "--elf", elf))) == {
        "main", "motor::Filter<short, 3>::step(short)", "motor::Pid::run(int)",
        "motor::Pid::run(int const volatile*)", "motor::Pid::clamp(int)",
        "(anonymous namespace)::hidden(int)"}


def test_rust_names_of_both_schemes_are_whole():
    names = {
        "_ZN5radio6packet5parse17h0123456789abcdefE": "radio::packet::parse",
        "_ZN49_$LT$radio..Frame$u20$as$u20$core..fmt..Debug$GT$3fmt17h9f86d081884c7d65E":
            "<radio::Frame as core::fmt::Debug>::fmt",
        "_RINvNtCs1a2b3c_5radio3crc6updatehEB4_": "radio::crc::update::<u8>",
        "_ZN5radio22t$ue9$te$LT$a..b$GT$_x17h0123456789abcdefE": "radio::t\u00e9te<a::b>_x",
        "_RNvCs1a2b3c_5radio4send.llvm.1234": "radio::send",
    }
    addresses = {symbol: 0x1000 * (i + 1) for i, symbol in enumerate(names)}
    profile = flat(dict.fromkeys(addresses.values(), 1)).write()
    assert set(percents(report(profile, "--elf", ARM.link(addresses)))) == set(names.values())


def test_code_in_ram_and_in_sections_of_any_name():
    elf = firmware("ram")
    in_ram, in_flash = symbols(elf)["in_ram"][0], symbols(elf)["in_flash"][0]
    assert in_ram >= 0x20000000
    profile = flat({in_ram: 1, in_flash: 3}).write()
    assert percents(report(profile, "--elf", elf, "--by", "symbol")) == {
        "in_ram": 25, "in_flash": 75}
    elf = ARM.link({"boot": 0x1000, "fast": 0x20000000}, text=".flash")
    assert percents(report(flat({0x1000: 1, 0x20000010: 3}).write(), "--elf", elf)) == {
        "boot": 25, "fast": 75}


def test_several_files_aliases_and_offsets():
    Path("job@2").mkdir()
    rom = ARM.link({"rom_copy": 0x1fff0000}, "job@2/rom.elf")
    app = ARM.link({"work": 0x08000000}, "app.elf")
    profile = flat({0x1fff0002: 1, 0x08000004: 2, 0x00200004: 3, 0x90000004: 4}).write()
    ranking = report(profile, "--elf", rom, "--elf", app, "--elf", f"{app}@-0x7e00000",
                     "--elf", f"{app}@0x88000000")
    assert percents(ranking) == {"rom_copy": 10, "work": 90}


def test_lines_move_with_the_offset():
    elf = build(*OPTIMISED)
    moved = flat({address + 0x4000: 1 for address in instructions(elf)}).write("moved.pb.gz")
    assert report(moved, "--elf", f"{elf}@16384", "--by", "line") == report(
        sample_everywhere(elf), "--elf", elf, "--by", "line")


def test_an_address_outside_all_functions_goes_to_its_region():
    Path("gap.s").write_text('.text\n.thumb\n.globl main\n.type main, %function\n'
                             'main: nop\n.size main, 2\nnop\nnop\n')
    elf = build(Path("gap.s").resolve())
    profile = flat({0x08000000: 4, 0x08000002: 3, 0x08000006: 2, 0x1fff0100: 1}).write()
    assert percents(report(profile, "--elf", elf)) == {
        "main": 40, "[.text]": 30, "[0x08000000-0x0800ffff]": 20, "[0x1fff0000-0x1fffffff]": 10}


def test_a_stripped_file_gives_addresses():
    elf = ARM.link({"work": 0x1000})
    subprocess.run(["arm-none-eabi-strip", elf], check=True)
    result = run("report", flat({0x1000: 1, 0x1004: 3}).write(), "--elf", elf, "--json")
    assert percents(json.loads(result.stdout)) == {"0x00001004": 75, "0x00001000": 25}
    assert "program.elf is stripped" in result.stderr


@pytest.mark.parametrize("code, complaint", [
    (b"\xc0\x46", None), (b"\x00\xbf", "program.elf is not what the target runs")])
def test_the_code_read_from_the_target_is_compared(code, complaint):
    capture = flat({0x1000: 1})
    capture.witnesses = [["0x1000", base64.b64encode(code.ljust(16, b"\0")).decode()]]
    log = run("report", capture.write(), "--elf", ARM.link({"work": 0x1000})).stderr
    assert complaint in log if complaint else log == ""


def test_a_chip_that_fell_asleep_while_its_code_was_read_raises_no_doubt():
    elf = firmware("mix")
    start = symbols(elf)["main"].start
    start += -start % 16
    subprocess.run(["arm-none-eabi-objcopy", "-O", "binary", elf, "flash"], check=True)
    code = Path("flash").read_bytes()[start - 0x08000000:][:16]
    assert any(code[4:])
    capture = flat({start: 1})
    capture.witnesses = [[hex(start), base64.b64encode(code[:4].ljust(16, b"\0")).decode()]]
    assert run("report", capture.write(), "--elf", elf).stderr == ""


def test_a_file_that_holds_no_sample_is_doubted():
    log = run("report", flat({0x9000: 1}).write(), "--elf", ARM.link({"work": 0x1000})).stderr
    assert "next to none of the samples, which lie around 0x00009000" in log


def test_embedded_names_need_no_elf():
    elf = build(*OPTIMISED)
    profile = sample_everywhere(elf)
    run("convert", profile, "--elf", elf, "-o", "named.pb.gz")
    for view in ["function", "line", "file"]:
        assert report("named.pb.gz", "--by", view) == report(profile, "--elf", elf, "--by", view)


def refusal(elf):
    result = run("report", flat({0x1000: 1}).write(), "--elf", elf, status=1)
    assert result.stdout == ""
    return result.stderr


def test_wrong_files_are_named_with_the_cause():
    whole = Path(ARM.link({"work": 0x1000})).read_bytes()
    for content, cause in [(b"", "empty"), (b":020000040800F2\n", "not an ELF file"),
                           (whole[:20], "truncated"), (whole[:-8], "truncated"),
                           (Path("program.o").read_bytes(), "object file")]:
        Path("bad.elf").write_bytes(content)
        assert "Error: bad.elf: " in (log := refusal("bad.elf")) and cause in log
    assert "absent.elf: No such file" in refusal("absent.elf")
    assert "not a regular file" in refusal(".")
    assert "program.elf@x1: the offset" in refusal("program.elf@x1")
    assert "big.elf: built for aarch64 (64-bit), but the target's architecture is arm" in refusal(
        AARCH64.link({"work": 0x1000}, "big.elf"))


def section_offset(elf, name):
    table = subprocess.check_output(["arm-none-eabi-objdump", "-h", elf], text=True)
    return next(int(line.split()[5], 16) for line in table.splitlines() if f" {name} " in line)


def test_a_claimed_size_is_refused_before_it_is_allocated():
    elf = build(*OPTIMISED, flags=["-gz"])
    content = bytearray(Path(elf).read_bytes())
    struct.pack_into("<I", content, section_offset(elf, ".debug_info") + 4, 0xf0000000)
    Path(elf).write_bytes(content)
    assert "unpack to more than the limit of 1 GiB" in refusal(elf)


def test_damaged_debug_information_costs_no_sample():
    elf = build(*OPTIMISED)
    profile, content = sample_everywhere(elf), Path(elf).read_bytes()
    samples = report(profile)["samples"]
    for name in [".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists"]:
        start = section_offset(elf, name) + 24
        Path("bad.elf").write_bytes(content[:start] + b"\xfe" * 24 + content[start + 24:])
        rows = report(profile, "--elf", "bad.elf")["rows"]
        assert sum(row["samples"] for row in rows) == samples


def test_a_function_ends_where_its_size_says():
    elf = ARM.link({"first": 0x1000, "second": 0x2000})
    end = 0x1000 + FUNCTION_SIZE
    assert percents(report(flat({end - 2: 1, end: 1}).write(), "--elf", elf)) == {
        "first": 50, "[0x00000000-0x0000ffff]": 50}
