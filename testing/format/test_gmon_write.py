"""gmon files as ocdprof writes them, judged by GNU gprof."""
import os
import re
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness.gmon import AARCH64, ARM, BIG_ARM, MACHINES
from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample, flat

FIRST, SECOND_FUNCTION, IN_RAM = 0x8000000, 0x8000100, 0x20000000
LAYOUT = {"first": FIRST, "second": SECOND_FUNCTION, "in_ram": IN_RAM, "last": 0x20000100}


def convert(capture, *flags, **options):
    return run("convert", capture.write(), "-o", "gmon.out", *flags, **options).stderr


def histograms(machine=ARM):
    return [record[1:] for record in machine.gnu_records("gmon.out") if record[0] == 0]


@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_full_bins_function_boundaries_and_distant_code(machine):
    convert(machine.flat({SECOND_FUNCTION - 2: 900_000, SECOND_FUNCTION: 65_536, IN_RAM: 34_464},
                         rate=100_000))
    assert machine.seconds(machine.link(LAYOUT), "gmon.out") == {
        "first": 9.00, "second": 0.66, "in_ram": 0.34}
    assert sum(sum(record[4:]) for record in histograms(machine)) == 1_000_000
    assert {(high - low, low % 512, rate) for low, high, _, rate, *_ in histograms(machine)} == {
        (512, 0, 100_000)}
    assert os.path.getsize("gmon.out") < 10_000


def test_kernel_addresses():
    base = 0xffff000000080000
    convert(AARCH64.flat({base + 0xfc: 3000, base + 0x100: 1000}))
    elf = AARCH64.link({"a": base, "b": base + 0x100, "last": base + 0x200})
    assert AARCH64.seconds(elf, "gmon.out") == {"a": 3, "b": 1}


@pytest.mark.parametrize("samples", [1, 9, 19, 199, 4999, 5005])
def test_a_slow_run_keeps_its_seconds(samples):
    convert(flat({FIRST: samples}, rate=samples / 10))
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out") == {"first": pytest.approx(10, abs=0.011)}


def test_a_bin_stays_below_2_to_the_32():
    convert(flat({FIRST: 9 * 10**9, IN_RAM: 10**9}, rate=10**6))
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out") == {"first": 9000, "in_ram": 1000}


def test_the_thumb_bit_is_cleared():
    convert(flat({SECOND_FUNCTION - 1: 1000, SECOND_FUNCTION + 1: 2000}))
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out") == {"first": 1, "second": 2}


def test_the_top_of_memory_spoils_nothing():
    log = convert(flat({FIRST: 6000, 0xfffffffc: 1000, 0xfffffffe: 2000, 0xffffffff: 1000}))
    assert "3000 samples at or above 0xfffffffe are left out" in log
    assert histograms()[-1][:2] == (0xfffffe00, 0xfffffffe)
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out")["first"] == 6


def test_samples_without_an_address_count_in_the_rate():
    capture = flat({FIRST: 2500})
    capture.samples += [Sample([], 7000, 7 * SECOND, state="asleep"),
                        Sample([], 500, SECOND // 2, state="invalid")]
    assert "7500 of 10000 samples (75.0 %) have no address" in convert(capture)
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out") == {"first": 2.5}


@pytest.mark.parametrize("size", [4, 6, 64])
def test_bucket_size(size):
    convert(flat({FIRST + 0x80: 6000, IN_RAM + 0x80: 4000}), "--bucket-size", str(size))
    assert {(high - low) / bins for low, high, bins, *_ in histograms()} == {size}
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out") == {"first": 6, "in_ram": 4}


def test_the_layout_follows_flags_then_the_elf_then_the_core():
    capture = flat({FIRST: 1000}, architecture=None)
    elf = BIG_ARM.link(LAYOUT)
    convert(capture, "--elf", elf)
    assert BIG_ARM.seconds(elf, "gmon.out") == {"first": 1}
    convert(capture, "--elf", elf, "--pc-size", "8", "--endian", "little")
    assert AARCH64.seconds(AARCH64.link(LAYOUT), "gmon.out") == {"first": 1}


def test_addresses_that_do_not_fit_are_an_error():
    log = convert(AARCH64.flat({1 << 40: 10}), "--pc-size", "4", status=1)
    assert "beyond 4-byte addresses" in log
    assert not Path("gmon.out").exists()


def test_gprof_adds_up_runs_and_prints_a_call_graph_without_arcs():
    convert(flat({FIRST: 1000, FIRST + 8: 1000}))
    os.rename("gmon.out", "earlier.out")
    convert(flat({FIRST + 4: 1000, SECOND_FUNCTION: 1000}))
    elf = ARM.link(LAYOUT)
    assert ARM.seconds(elf, "earlier.out", "gmon.out") == {"first": 3, "second": 1}
    assert "first [1]" in ARM.gprof("-q", elf, "gmon.out")


@pytest.mark.parametrize("machine", [ARM, AARCH64], ids=str)
def test_call_counts(machine):
    capture = machine.flat({SECOND_FUNCTION: 1000})
    capture.arcs = [(0, FIRST + 8, SECOND_FUNCTION, 2**32 + 5)]
    convert(capture)
    elf = machine.link(LAYOUT)
    assert re.search(r"4294967301/4294967301 +first", machine.gprof("-q", elf, "gmon.out"))
    callees = {record[2] for record in machine.gnu_records("gmon.out") if record[0] == 1}
    assert callees == {SECOND_FUNCTION | (machine == ARM)}


def test_stacks_share_a_function_among_its_callers():
    convert(Capture([Sample([IN_RAM, FIRST + 8], 3000, 3 * SECOND),
                     Sample([IN_RAM, SECOND_FUNCTION + 8], 1000, SECOND)]))
    graph = ARM.gprof("-q", ARM.link(LAYOUT), "gmon.out")
    assert re.search(r"3\.00 +0\.00 +3000/4000 +first", graph)
    assert re.search(r"1\.00 +0\.00 +1000/4000 +second", graph)


def test_each_core_gets_a_file():
    log = convert(Capture(
        [Sample([FIRST], 4000, 2 * SECOND, "m4"), Sample([IN_RAM], 30, 3 * SECOND, "../a53"),
         Sample([], 5, SECOND, "off", "asleep")],
        cores={"m4": {}, "../a53": vars(AARCH64), "off": {}}))
    assert sorted(map(str, Path().glob("gmon*"))) == ["gmon.out..._a53", "gmon.out.m4"]
    assert "core m4 is in gmon.out.m4" in log and "gmon.out.off is not written" in log
    assert ARM.seconds(ARM.link(LAYOUT), "gmon.out.m4") == {"first": 2}
    assert AARCH64.seconds(AARCH64.link(LAYOUT), "gmon.out..._a53") == {"in_ram": 3}


def test_each_core_s_file_suits_the_program_that_it_ran():
    high = 1 << 32
    programs = {"kernel": (AARCH64, high), "compat": (ARM, IN_RAM), "safety": (BIG_ARM, FIRST)}
    elves = {name: machine.link({name: base, "last": base + 0x100}, f"{name}.elf")
             for name, (machine, base) in programs.items()}
    convert(Capture([Sample([base], 1000, SECOND, name) for name, (_, base) in programs.items()],
                    {"kernel": vars(AARCH64), "compat": vars(AARCH64), "safety": vars(BIG_ARM)}),
            *(f"--elf={elf}" for elf in elves.values()))
    for name, (machine, _) in programs.items():
        assert machine.seconds(elves[name], f"gmon.out.{name}") == {name: 1}


def test_a_range_changes_no_seconds():
    capture = flat({FIRST: 5000, SECOND_FUNCTION: 3000, IN_RAM: 2000})
    bounds = ["--range", f"{SECOND_FUNCTION:#x}-{IN_RAM:#x}"]
    log = convert(capture, *bounds, "--elf", ARM.link(LAYOUT), "-o", "out.txt")
    assert "7000 of 10000 samples (70.0 %) lie outside the range" in log
    assert ARM.seconds("program.elf", "gmon.out") == {"second": 3}
    assert re.search(r"70\.00.*\[no address\]\n.*30\.00.*second", Path("out.txt").read_text())
    assert "none of the 10000 samples lies in" in convert(capture, "--range", "0-4", status=1)


def test_a_failed_write_leaves_the_older_file():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    Path("gmon.out").write_text("older")
    log = convert(flat({FIRST: 10}), status=1, preexec_fn=limit_file_size)
    assert "cannot write gmon.out" in log and "File too large" in log
    assert Path("gmon.out").read_text() == "older"
    assert sorted(os.listdir()) == ["gmon.out", "in.pb.gz"]


def test_the_file_is_replaced_whole_and_through_a_link():
    Path("real").write_text("older")
    Path("gmon.out").symlink_to("real")
    with open("real") as reader:
        convert(flat({FIRST: 10}))
        assert reader.read() == "older"
    assert Path("gmon.out").is_symlink() and Path("real").read_bytes().startswith(b"gmon")


def mended_seconds(log):
    return ARM.seconds(*shlex.split(re.search(r"this mends it: gprof (.*)", log)[1]))


def test_no_advice_where_gprof_is_right():
    assert convert(flat({FIRST: 10, IN_RAM: 10}), "--elf", ARM.link(LAYOUT)) == ""
    assert not Path("gmon.out.sym").exists()


def test_the_symbol_file_mends_clones_holes_and_the_last_function():
    elf = ARM.link({"first": FIRST, "f.isra.0": SECOND_FUNCTION, "last": IN_RAM}, "my program.elf")
    log = convert(flat({0x100: 500, FIRST: 1000, SECOND_FUNCTION + 4: 4000, 0x1fff0010: 1500,
                        0x1fff0800: 500, IN_RAM + 0xfe: 2500}), "--elf", elf)
    assert "gprof may misattribute 9000 samples (90.0 %), such as those in f.isra.0" in log
    assert ARM.seconds(elf, "gmon.out")["first"] == 7
    assert mended_seconds(log) == {
        "[0x00000000-0x0000ffff]": 0.5, "first": 1, "f.isra.0": 4, "[0x1fff0000-0x1fffffff]": 2,
        "last": 2.5}


def test_the_symbol_file_covers_several_elves_and_offsets():
    boot = ARM.link({"boot": 0}, "boot.elf")
    log = convert(flat({FIRST: 3000, 0x1fff0010: 1000}), "--elf", boot + "@0x1fff0000",
                  "--elf", ARM.link(LAYOUT))
    assert mended_seconds(log) == {"first": 3, "boot": 1}


def test_advice_on_an_elf_that_gprof_refuses():
    elf = ARM.link(LAYOUT, text="text")
    assert "has no .text section" in convert(flat({FIRST: 10}), "--elf", elf)
    assert subprocess.run(["arm-none-eabi-gprof", elf], capture_output=True).returncode != 0
