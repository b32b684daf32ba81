"""gmon files from other writers."""
import json
import subprocess
from pathlib import Path

import pytest

from harness.gmon import ARM, BIG_ARM, MACHINES
from harness.ocdprof import run
from harness.openocd import run_openocd
from harness.profile_files import flat, read

BASE = 0x8000000
LAYOUT = {"first": BASE, "second": BASE + 0x100, "last": BASE + 0x200}
BINS = [0] * 127 + [600, 300] + [0] * 127  # on each side of the boundary
CALL = (BASE + 8, BASE + 0x100, 7)


def load(content, *flags):
    """The seconds of each function, and the log."""
    Path("in.out").write_bytes(content)
    log = run("convert", "in.out", "-o", "out.json", "-o", "out.pb.gz", *flags).stderr
    rows = json.loads(Path("out.json").read_text())["rows"]
    return {row["name"]: round(row["seconds"], 2) for row in rows}, log


def gnu(machine):
    return (machine.gnu_header() + machine.gnu_histogram(BASE, BINS, 300)
            + machine.pack("BPPI", 1, *CALL))


def bsd(machine):
    header = "PPIII12x"
    size = len(machine.pack(header, 0, 0, 0, 0, 0)) + 2 * len(BINS)
    return machine.pack(f"{header}256HPPP", BASE, BASE + 512, size, 0x51879, 300, *BINS, *CALL)


def old_bsd(machine):
    size = len(machine.pack("PPI", 0, 0, 0)) + 2 * len(BINS)
    return machine.pack("PPI256HPPP", BASE, BASE + 512, size, *BINS, *CALL)


@pytest.mark.parametrize("layout", [gnu, bsd, old_bsd])
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_each_layout_reads_as_in_gprof(machine, layout):
    elf = machine.link(LAYOUT)
    seconds, log = load(layout(machine), "--elf", elf)
    assert seconds == machine.seconds(elf, "in.out")
    assert seconds == ({"first": 6, "second": 3} if layout is old_bsd else
                       {"first": 2, "second": 1})
    assert ("taking 100 Hz" in log) == (layout is old_bsd)
    assert read("out.pb.gz")[1]["arcs"] == [[0, hex(CALL[0]), hex(CALL[1]), CALL[2]]]


def test_each_record_has_its_own_rate_and_basic_blocks_are_skipped():
    content = gnu(ARM) + ARM.pack("BIPP", 2, 1, BASE, 9) + ARM.gnu_histogram(BASE, BINS, 100)
    assert load(content, "--elf", ARM.link(LAYOUT))[0] == {"first": 8, "second": 4}


def test_a_file_from_glibc():
    Path("hot.c").write_text("""
        #include <time.h>
        void hot(void) { for (volatile int i = 0; i < 1000000; i++); }
        int main(void) { while (clock() < CLOCKS_PER_SEC / 5) hot(); }""")
    subprocess.run(["gcc", "-pg", "-no-pie", "hot.c", "-o", "hot"], check=True)
    subprocess.run(["./hot"], check=True)
    table = subprocess.check_output(["gprof", "-bp", "hot"], text=True)
    seconds, calls = next(row.split()[2:4] for row in table.splitlines() if row.endswith(" hot"))
    assert load(Path("gmon.out").read_bytes(), "--elf", "hot")[0]["hot"] == float(seconds)
    assert int(calls) in [arc[3] for arc in read("out.pb.gz")[1]["arcs"]]


def as_openocd(machine, counts, rate):
    """One range from the lowest PC to one past the highest, in little-endian bins that saturate."""
    low, span = min(counts), max(counts) + 1 - min(counts)
    bins = [0] * min(span // 2, 128 * 1024)
    for pc, count in counts.items():
        bins[(pc - low) * len(bins) // span] += count
    return (machine.gnu_header()
            + machine.pack("BPPII15sc", 0, low, low + span, len(bins), rate, b"seconds", b"s")
            + b"".join(min(count, 65535).to_bytes(2, "little") for count in bins))


@pytest.mark.parametrize("machine", [ARM, BIG_ARM], ids=str)
def test_openocds_odd_range_and_byte_order(machine):
    counts = {BASE + 0x10: 100, BASE + 0xfe: 150, BASE + 0x100: 250}
    seconds, log = load(as_openocd(machine, counts, 50), "--elf", machine.link(LAYOUT))
    assert seconds == {"first": 5, "second": 5}
    assert ("look little-endian" in log) == machine.big_endian


def test_what_openocd_has_spoiled_is_named():
    _, log = load(as_openocd(ARM, {BASE: 70000, 0x20000000: 5}, 1000))
    assert "a bin is full" in log and "bins are 3072 bytes wide" in log


def test_files_of_different_rates_and_formats_add_up():
    Path("slow.out").write_bytes(gnu(ARM))
    fast = flat({BASE: 100_000, BASE + 0x100: 600_000}, rate=100_000).write()
    elf = ARM.link(LAYOUT)
    run("convert", "slow.out", fast, "--elf", elf, "-o", "sum.out", "-o", "sum.folded",
        "-o", "sum.json")
    assert ARM.seconds(elf, "sum.out") == {"first": 3, "second": 7}
    assert Path("sum.folded").read_text() == "first 210270\nsecond 490630\n"
    report = json.loads(Path("sum.json").read_text())
    assert [(row["percent"], row["error"]) for row in report["rows"]] == [(70, None), (30, None)]
    assert (report["samples"], report["seconds"]) == (700_900, 10)


def test_a_file_from_openocd(sim):
    run_openocd(sim, "halt", "profile 100 openocd.out")  # ends at 10,000 samples
    report = json.loads(run("report", "openocd.out", "--elf", sim.elf, "--by", "symbol",
                            "--json").stdout)
    counted = sum(sum(record[5:]) for record in ARM.gnu_records("openocd.out"))
    assert report["samples"] == counted
    shares = {row["name"]: row["percent"] for row in report["rows"]}
    for name, share in sim.shares().items():
        assert shares.get(name, 0) == pytest.approx(share, abs=2)
