"""`ocdprof diff` on profiles whose content is known."""
import json
import random
import re

import pytest

from harness.gmon import ARM
from harness.ocdprof import run
from harness.profile_files import Capture, flat
from harness.reports import bursty_run, in_groups, steady


@pytest.fixture
def rebuilt():
    """`filter` grows by 10 points, `parse` is new, and everything has moved."""
    old_elf = ARM.link({"filter": 0x1000, "log": 0x2000, "same": 0x3000}, "old.elf")
    new_elf = ARM.link({"same": 0x1000, "filter": 0x2000, "parse": 0x3000, "log": 0x4000})
    old = steady({0x1000: 300, 0x2000: 500, 0x3000: 200}).write("old.pb.gz")
    new = steady({0x2000: 400, 0x4000: 379, 0x1000: 201, 0x3000: 20}).write("new.pb.gz")
    return old, new, "--old-elf", old_elf, "--elf", new_elf


def test_functions_are_paired_across_builds(rebuilt):
    rows = json.loads(run("diff", *rebuilt, "--json").stdout)["rows"]
    assert [(row["name"], row["old"], row["new"], row["significant"]) for row in rows] == [
        ("log", 50, 37.9, True), ("filter", 30, 40, True), ("parse", 0, 2, True),
        ("same", 20, 20.1, False)]
    text = run("diff", *rebuilt).stdout
    assert text.startswith("The firmware never idles, so shares cannot tell faster from slower.\n")
    assert "--watch" in text and "\n3 of 4 functions changed beyond the noise\n" in text
    assert re.findall(r"(grew|shrank) +(\w+)", text) == [
        ("shrank", "log"), ("grew", "filter"), ("grew", "parse")]


@pytest.mark.parametrize("points, culprits", [
    ("0", ["filter", "parse"]), ("9.9", ["filter"]), ("10.1", [])])
def test_growth_above_the_limit_exits_with_2(rebuilt, points, culprits):
    result = run("diff", *rebuilt, "--fail-above", points, status=2 if culprits else 0)
    assert re.findall(r"Error: (\w+) grew by", result.stderr) == culprits


def test_embedded_names_of_the_old_file_beat_the_new_elf(rebuilt):
    old, new, _, old_elf, _, new_elf = rebuilt
    run("convert", old, "--elf", old_elf, "-o", "named.pb.gz")
    assert run("diff", "named.pb.gz", new, "--elf", new_elf).stdout == run("diff", *rebuilt).stdout


def test_more_sleep_is_no_regression():
    def write(name, busy):
        return Capture([in_groups(0x1000, [busy] * 16),
                        in_groups(0x2000, [1000 - busy] * 16, state="asleep")]).write(name)

    words = ["--elf", ARM.link({"work": 0x1000, "idle": 0x2000}), "--fail-above", "1"]
    before, after = write("before.pb.gz", 700), write("after.pb.gz", 400)
    assert re.search(r"^Faster.*grew +\[asleep\]", run("diff", before, after, *words).stdout,
                     re.DOTALL)
    run("diff", after, before, *words, status=2)


def test_runs_of_unchanged_firmware_pass_however_many_functions_they_have():
    generator = random.Random(1)
    addresses = {f"function{i}": 0x1000 * (i + 1) for i in range(150)}
    weights = [1 / (rank + 1) for rank in range(len(addresses))]
    elf = ARM.link(addresses)

    def write(name):
        counts = bursty_run(generator, weights, generator.choice([1000, 10_000]), 50)
        samples = map(in_groups, addresses.values(), counts)
        return Capture([sample for sample in samples if sample.count]).write(name)

    statuses = [run("diff", write("a.pb.gz"), write("b.pb.gz"), "--elf", elf, "--fail-above", "0",
                    status=None).returncode for _ in range(25)]
    assert statuses.count(0) >= 24


def test_a_dense_run_against_a_sparse_one():
    """The dense run's samples come in bursts, and the sparse run sees each burst once."""
    generator = random.Random(2)
    elf = ARM.link({"filter": 0x1000, "rest": 0x2000})

    def write(name, share, length):
        counts = bursty_run(generator, [share, 1 - share], 1000, length)
        return Capture([in_groups(address, groups, rate=300 * length)
                        for address, groups in zip((0x1000, 0x2000), counts)]).write(name)

    def status(share):
        return run("diff", write("dense.pb.gz", 0.24, 250), write("sparse.pb.gz", share, 1),
                   "--elf", elf, "--fail-above", "0", status=None).returncode

    assert [status(0.42) for _ in range(10)] == [2] * 10
    assert [status(0.24) for _ in range(25)].count(0) >= 24


def test_a_file_without_error_bars_is_compared_with_a_warning():
    result = run("diff", flat({0x1000: 9}).write(), steady({0x1000: 9}).write("new.pb.gz"),
                 "--elf", ARM.link({"work": 0x1000}), "--fail-above", "0")
    assert "in.pb.gz has no error bars" in result.stderr and "new.pb.gz" not in result.stderr


def test_errors_exit_with_1(rebuilt):
    old, new, *elves = rebuilt
    for words, cause in [([old], "a file is missing"), ([old, "absent", *elves], "read absent"),
                         ([old, new], "old.pb.gz has no function names"),
                         ([old, new, "--fail-above", "5%"], "--fail-above must be a number")]:
        assert cause in run("diff", *words, status=1).stderr
