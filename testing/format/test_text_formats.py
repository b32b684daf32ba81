"""Folded stacks, callgrind, JSON and text."""
import json
import re
import subprocess
from pathlib import Path

from harness.firmware import symbols
from harness.gmon import plain_firmware
from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample

MAIN, WALK, LEAF = 0x100, 0x200, 0x300
CAPTURE = Capture([
    Sample([LEAF, WALK, WALK, MAIN], 500, 5 * SECOND),
    Sample([LEAF + 2, WALK, WALK, MAIN], 100, SECOND),
    Sample([WALK, MAIN], 200, 2 * SECOND),
    Sample([], 200, 2 * SECOND, state="asleep"),
], names={MAIN: b"main", WALK: b"walk", LEAF: b"leaf", LEAF + 2: b"leaf"})
ODD_NAME = b'<[u8; 4]>"\nfn=x\x1b[2J\xff'
ODD = Capture([Sample([LEAF, MAIN], 7, SECOND, task=b"a;b\r")],
              names={MAIN: b"(1) main", LEAF: ODD_NAME})
SPELLED = r'<[u8; 4]>"\x0afn=x\x1b[2J\xff'


def convert(capture, name, *flags):
    run("convert", capture.write(), "-o", name, *flags)
    return Path(name).read_text()


def annotate(*flags):
    result = subprocess.run(["callgrind_annotate", "--threshold=100", "--show-percs=no", *flags,
                             "callgrind.out"], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return result.stdout


def seconds(table):
    rows = re.findall(r"^ *([\d,]+) +[\d,]+ +\S+?:(.*)$", table, re.MULTILINE)
    return {name: int(time.replace(",", "")) / SECOND for time, name in rows if time != "0"}


def test_folded_stacks():
    assert sorted(convert(CAPTURE, "a.folded").splitlines()) == [
        "[asleep] 200", "main;walk 200", "main;walk;walk;leaf 600"]


def test_callgrind_counts_a_recursion_once():
    convert(CAPTURE, "callgrind.out")
    assert re.search(r"10,000,000,000 +1,000 +PROGRAM TOTALS", annotate())
    assert seconds(annotate()) == {"leaf": 6, "walk": 2, "[asleep]": 2}
    assert seconds(annotate("--inclusive=yes")) == {"main": 8, "walk": 8, "leaf": 6, "[asleep]": 2}


def test_callgrind_has_source_lines_and_exact_calls():
    elf = plain_firmware()
    main, heavy = symbols(elf)["main"].start, symbols(elf)["heavy"].start
    convert(Capture([Sample([heavy, main], 30, 3 * SECOND)], arcs=[(0, main, heavy, 1234)]),
            "callgrind.out", "--elf", elf)
    listing = annotate("--auto=yes")
    assert re.search(r"void heavy\(void\)\n3,000,000,000 +30 +\{", listing)
    assert re.search(r"=> .*mix\.c:heavy \(1,234x\)", listing)


def test_json_and_text_are_those_of_report():
    assert convert(CAPTURE, "a.json") == run("report", "in.pb.gz", "--json").stdout
    assert convert(CAPTURE, "a.txt") == run("report", "in.pb.gz").stdout


def test_names_stay_text():
    assert convert(ODD, "a.folded") == f"[task a,b\\x0d];(1) main;{SPELLED.replace(';', ',')} 7\n"
    assert json.loads(convert(ODD, "a.json"))["rows"][0]["name"] == SPELLED
    assert SPELLED in convert(ODD, "a.txt")
    convert(ODD, "callgrind.out")
    assert seconds(annotate("--inclusive=yes")) == {SPELLED: 1, "(1) main": 1, r"[task a;b\x0d]": 1}
