"""`ocdprof annotate`: source and instructions."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.firmware import firmware, symbols
from harness.ocdprof import run
from harness.profile_files import flat
from harness.reports import build, instructions


def shares(text):
    """(of all samples, of the function's, mnemonic) by address."""
    rows = re.findall(r"^ *([\d.]+)% +([\d.]+)% +>? *([0-9a-f]{8}) +(\w+)", text, re.MULTILINE)
    return {int(address, 16): (float(share), float(local), mnemonic)
            for share, local, address, mnemonic in rows}


@pytest.fixture
def mix():
    elf = firmware("mix")
    heavy, light = symbols(elf)["heavy"][0], symbols(elf)["light"][0]
    return heavy, flat({heavy + 4: 5, heavy + 6: 3, light + 4: 2}).write(), "--elf", elf


@pytest.mark.parametrize("objdump", ["", "llvm-objdump"])
def test_each_instruction_has_its_share_under_its_source_line(mix, objdump):
    heavy, *words = mix
    text = run("annotate", *words, "heavy", env={"OBJDUMP": objdump}).stdout
    assert shares(text) == {heavy + 4: (50, 62.5, "subs"), heavy + 6: (30, 37.5, "bne")}
    assert "heavy: 80.00%" in text and "light" not in text
    assert re.search(r"burn.h:\d+ +__asm__ .*\n.* movw .*\n.* subs .*\n.*\n.*mix.c:\d+ +}\n.* bx",
                     text)


def test_without_a_name_it_shows_each_copy_of_the_busiest_function(mix):
    text = run("annotate", *mix[1:]).stdout
    assert re.findall(r"^burn, inlined in (\w+): ([\d.]+)%", text, re.MULTILINE) == [
        ("heavy", "80.00"), ("light", "20.00")]


def test_a_function_without_samples_still_shows_its_code(mix):
    text = run("annotate", *mix[1:], "rare").stdout
    assert "rare: 0.00%" in text and "subs" in text and not shares(text)


@pytest.mark.parametrize("name, found", [
    ("run", ["motor::Pid::run(int const volatile*)", "motor::Pid::run(int)"]),
    ("Pid::run(int)", ["motor::Pid::run(int)"]), ("_ZN5motor3Pid3runEi", ["motor::Pid::run(int)"]),
    ("hidden", ["(anonymous namespace)::hidden(int)"])])
def test_cpp_names_may_be_short_or_mangled(name, found):
    assert headings(build("classes.cpp"), name) == found


def test_the_offset_applies():
    elf = firmware("mix")
    moved = symbols(elf)["heavy"][4] + 0x10000
    text = run("annotate", flat({moved: 1}).write(), "--elf", f"{elf}@0x10000").stdout
    assert shares(text) == {moved: (100, 100, "subs")}


def test_paths_and_source_lines_stay_text():
    source = Path("$(touch pwned);\x1b[1m.c").resolve()
    source.write_bytes(b"\xef\xbb\xbfvolatile int sink;\r\n"
                       b"int main(void) { sink = 1; /* \x1b[2J caf\xe9 \xc2\xb5s */ }\r\n")
    shutil.move(build(source), "-`touch pwned`.elf")
    words = ["annotate", flat({0x08000000: 1}).write(), "--elf=-`touch pwned`.elf"]
    text = run(*words).stdout
    assert r"$(touch pwned);\x1b[1m.c:2" in text and r"/* \x1b[2J caf\xe9 µs */ }" + "\n" in text
    assert not Path("pwned").exists()
    source.unlink()
    assert ".c:2\n" in run(*words).stdout


def test_mistakes_are_explained(mix):
    _, profile, *elf = mix
    assert "needs the firmware's ELF" in run("annotate", profile, status=1).stderr
    assert "no function 'heav'" in run("annotate", profile, *elf, "heav", status=1).stderr
    assert "unexpected argument 'b'" in run("annotate", profile, "a", "b", status=1).stderr
    assert "needs OLD=NEW" in run("annotate", profile, *elf, "--source-map", "src", status=1).stderr


@pytest.mark.parametrize("env, cause", [
    ({"PATH": "/nonexistent"}, "put arm-none-eabi-objdump or llvm-objdump on the PATH"),
    ({"OBJDUMP": "false"}, "false failed")])
def test_without_a_disassembler_the_source_has_the_shares(mix, env, cause):
    result = run("annotate", *mix[1:], "heavy", env=env)
    assert cause in result.stderr
    assert re.search(r"burn.h:\d+ +__asm__ .*\n *80.00% +100.0% ", result.stdout)


def headings(elf, where):
    profile = flat(dict.fromkeys(instructions(elf), 1)).write()
    text = run("annotate", profile, "--elf", elf, where).stdout
    return sorted(re.findall(r"^(\S.*): [\d.]+%, ", text, re.MULTILINE))


def test_an_alias_a_line_or_an_address_names_the_function_too():
    Path("alias.c").write_text('int sink;\nvoid other(void) __attribute__((weak, alias("main")));\n'
                               "int main(void)\n{\n    return ++sink;\n}\n")
    elf = build(Path("alias.c").resolve(), flags=["-w"])
    for where in "other", "alias.c:5", "0x08000002":
        assert headings(elf, where) == ["main"]


@pytest.fixture
def source():
    Path("src").mkdir()
    Path("src/a.c").write_text("volatile int sink;\nint main(void) { sink = 1; }\n")
    flat({0x08000000: 1}).write("in.pb.gz")
    return Path("src/a.c").resolve()


@pytest.mark.parametrize("built_in, rule", [
    ("/ci/job", "/ci/job=src"), ("/ci/job", "/ci/job/=src/"), ("C:\\job", "C:\\job=src")])
def test_sources_that_have_moved_are_found_through_a_map(source, built_in, rule):
    elf = build(source, flags=[f"-fdebug-prefix-map={source.parent}={built_in}"])
    words = ["annotate", "in.pb.gz", "--elf", elf, "--source-map", "/ci/jo=elsewhere"]
    lost, found = run(*words), run(*words, "--source-map", rule)
    assert "a.c; if it has moved, give --source-map" in lost.stderr and "sink" not in lost.stdout
    assert found.stderr == "" and "{ sink = 1; }" in found.stdout


def test_a_source_that_changed_after_the_build_is_pointed_out(source):
    words = ["annotate", "in.pb.gz", "--elf", build(source)]
    assert run(*words).stderr == ""
    later = Path("program.elf").stat().st_mtime + 5
    os.utime(source, (later, later))
    assert "a.c is newer than the ELF file" in run(*words).stderr
