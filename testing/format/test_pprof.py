"""The save format: nothing is lost in it, and `go tool pprof` reads it."""
import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings, HealthCheck, Phase
from hypothesis import strategies as st

from harness.firmware import symbols
from harness.gmon import MACHINES, plain_firmware
from harness.ocdprof import run
from harness.paths import TOP
from harness.profile_files import SECOND, Capture, Sample, read

seeded = settings(max_examples=20, derandomize=True, database=None, deadline=None,
                  phases=[Phase.generate], suppress_health_check=list(HealthCheck))
addresses = st.integers(0, 2**64 - 1) | st.sampled_from([0, 0x100, 0x102, 2**64 - 2])
amounts = st.integers(0, 2**40)


@st.composite
def samples(draw, cores):
    groups = draw(st.dictionaries(st.sampled_from("abcdefghijklmnop"), st.integers(1, 2**34),
                                  min_size=1, max_size=4))
    stack = draw(st.lists(addresses, max_size=6))
    return Sample(
        stack, draw(amounts), sum(groups.values()), draw(st.sampled_from(cores)),
        draw(st.sampled_from(["busy", "asleep", "invalid", "unsampled"])),
        draw(st.none() | st.binary(max_size=8).map(lambda name: name.replace(b"\0", b""))),
        draw(st.none() | st.integers(0, 511)), bool(stack) and draw(st.booleans()),
        "".join(f"{group}{time}" for group, time in sorted(groups.items())).rstrip("0123456789"))


@st.composite
def captures(draw):
    cores = draw(st.dictionaries(st.text('a.é "', min_size=1, max_size=4), st.fixed_dictionaries({
        "architecture": st.sampled_from([None, "arm", "riscv"]), "big_endian": st.booleans(),
        "address_size": st.sampled_from([4, 8]), "stopped": amounts, "halts": amounts,
        "lost": amounts, "cycles": amounts | st.just(-1), "sleep_measured": st.booleans(),
    }, optional=dict.fromkeys(["halted", "link", "outside"], st.integers(1, 2**40))),
        min_size=1, max_size=3))
    stacks = draw(st.lists(samples(list(cores)), max_size=12, unique_by=lambda sample: repr(
        replace(sample, count=0, time=0, groups=""))))
    with_address = Sample([0x40], 1, 1, next(iter(cores)), task=b"always there", groups="a")
    arcs = draw(st.dictionaries(st.tuples(st.integers(0, len(cores) - 1), addresses, addresses),
                                amounts, max_size=4))
    witnesses = [[hex(address), "AAECAwQFBgcICQoLDA0ODw=="]
                 for address in draw(st.lists(addresses, max_size=2, unique=True))]
    return Capture([with_address, *stacks], cores, sorted((*arc, n) for arc, n in arcs.items()),
                   witnesses, draw(st.sampled_from([None, "pcsr", "halt"])), draw(amounts),
                   version=2)


@seeded
@given(captures())
def test_any_profile_survives_unchanged(capture):
    run("convert", capture.write(), "-o", "first.pb.gz")
    run("convert", "first.pb.gz", "-o", "second.pb.gz")
    assert read("second.pb.gz") == (capture.samples, capture.comment(), capture.elapsed)


def test_the_counted_groups_of_version_1_become_time():
    capture = Capture([Sample([0x40], 4, 1000, groups="a3c1"), Sample([0x50], 3, 600, groups="b3")],
                      {"cpu0": {"halts": 7, "stopped": 20, "cycles": 99}}, [(0, 0x40, 0x50, 5)])
    run("convert", capture.write(), "-o", "new.pb.gz")
    assert read("new.pb.gz")[1] == {**capture.comment(), "version": 2, "groups": "a750c,b,"}


@seeded
@given(st.sampled_from(MACHINES), st.lists(st.tuples(
    st.floats(0.5, 2e6), st.dictionaries(st.integers(0, 0x17f), st.floats(0.01, 5), min_size=1)),
    min_size=1, max_size=3))
def test_gprof_gives_the_seconds_of_any_runs(machine, runs):
    bases = [0x1000, 0x1100, 0x20000080]
    expected, files = Counter(), []
    for index, (rate, times) in enumerate(runs):
        counts = {}
        for place, seconds in times.items():
            count = counts[bases[place // 0x80] + place % 0x80 * 2] = max(1, round(seconds * rate))
            expected[f"f{place // 0x80}"] += count / rate
        files.append(machine.flat(counts, rate).write(f"{index}.pb.gz"))
    run("convert", *files, "-o", "gmon.out")
    elf = machine.link({**{f"f{n}": base for n, base in enumerate(bases)}, "last": 0x30000000})
    seconds = machine.seconds(elf, "gmon.out")
    for name in {*expected, *seconds}:
        rounding = 0.008 + expected[name] / 1000  # of gprof's column, of a tick, and of the rate
        assert seconds.get(name, 0) == pytest.approx(expected[name], abs=rounding)


def pprof(*arguments):
    return subprocess.run(["go", "tool", "pprof", *arguments], capture_output=True, text=True,
                          check=True).stdout


def top(*arguments):
    """Own and cumulative seconds by name."""
    rows = re.findall(r"^ *([\d.]+)s? +\S+% +\S+% +([\d.]+)s? +\S+% +(.*)$",
                      pprof("-top", "-unit=s", *arguments), re.MULTILINE)
    return {name: (float(own), float(cumulative)) for own, cumulative, name in rows}


@pytest.fixture
def capture():
    at = {name: extent.start for name, extent in symbols(plain_firmware()).items()}
    return Capture([
        Sample([at["heavy"], at["main"] + 4], 6000, 6 * SECOND, task=b"worker", exception=0,
               groups="a3100b2900"),
        Sample([at["rare"]], 1000, SECOND, task=b"idle", exception=15, cut=True, groups="a300b700"),
        Sample([], 3000, 3 * SECOND, state="asleep", groups="a1500b1500"),
    ], arcs=[(0, at["main"] + 4, at["heavy"], 12)], elapsed=10 * SECOND)


TOP_ROWS = {"heavy": (6, 6), "[asleep]": (3, 3), "rare": (1, 1), "main": (0, 6)}


def report(*files):
    run("convert", *files, "-o", "out.json")
    return json.loads(Path("out.json").read_text())


def test_pprof_shows_embedded_names_lines_and_labels(capture):
    run("convert", capture.write(), "--elf", plain_firmware(), "-o", "out.pb.gz")
    assert top("out.pb.gz") == TOP_ROWS
    assert top("-tagfocus=exception=SysTick", "out.pb.gz") == {"rare": (1, 1)}
    assert set(top("-tagfocus=task=worker", "out.pb.gz")) == {"heavy", "main"}
    table = pprof("-top", "-lines", "-sample_index=samples", "out.pb.gz")
    assert re.search(r"6000 60.00% .*heavy .*mix\.c:\d+", table)
    assert "ocdprof" not in table.replace(str(TOP), "")


def test_pprof_can_be_given_the_elf_later(capture):
    run("convert", capture.write(), "-o", "out.pb.gz")
    assert top(plain_firmware(), "out.pb.gz") == TOP_ROWS


def test_embedded_names_stand_in_for_the_elf(capture):
    run("convert", capture.write(), "--elf", plain_firmware(), "-o", "first.pb.gz")
    run("convert", "first.pb.gz", "-o", "second.pb.gz")
    assert report("second.pb.gz") == report("in.pb.gz", "--elf", plain_firmware())


def test_a_file_that_pprof_merged_loads_without_error_bars(capture):
    run("convert", capture.write(), "--elf", plain_firmware(), "-o", "out.pb.gz")
    pprof("-proto", "-output=sum.pb.gz", "out.pb.gz", "out.pb.gz")
    theirs, ours = report("sum.pb.gz"), report("out.pb.gz", "out.pb.gz")
    for key in "name", "seconds", "samples":
        assert [row[key] for row in theirs["rows"]] == [row[key] for row in ours["rows"]]
    assert (theirs["seconds"], theirs["rows"][0]["error"]) == (20, None)
    assert ours["rows"][0]["error"] > 0


def test_version_1_always_loads():
    """The file is as released. Never write it anew."""
    saved = TOP / "testing" / "data" / "version-1.pb.gz"
    result = report(saved)
    assert {key: result[key] for key in ["method", "samples", "seconds", "elapsed", "lost", "halts",
                                         "cycles", "asleep", "invalid"]} == {
        "method": "halt", "samples": 1000, "seconds": 2, "elapsed": 1.05, "lost": 3, "halts": 1000,
        "cycles": 96_000_000, "asleep": 290, "invalid": 10}
    assert [(row["name"], row["percent"]) for row in result["rows"]] == [
        ("filter", 40), ("[asleep]", 29), ("checksum", 20), ("tick", 10), ("[invalid]", 1),
        ("main", 0)]
    assert result["rows"][0]["error"] > 0

    run("convert", saved, "-o", "out.folded", "-o", "out.pb.gz")
    assert Path("out.folded").read_text().splitlines()[:2] == [
        "[core m4];[task logger];main;filter 400", "[core m4];[SysTick];[unknown callers];tick 100"]
    comment = read("out.pb.gz")[1]
    assert comment["arcs"] == [[0, "0x8000010", "0x8000100", 25]]
    assert comment["witnesses"] == [["0x8000100", "AAECAwQFBgcICQoLDA0ODw=="]]
