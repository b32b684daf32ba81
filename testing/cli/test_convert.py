"""The convert subcommand: its arguments, and files that are wrong."""
import gzip
import json
import os
from pathlib import Path

import pytest

from harness.gmon import AARCH64, ARM
from harness.ocdprof import run
from harness.profile_files import Capture, Sample, flat, put

CAPTURE = flat({0x100: 30, 0x200: 10})
PPROF = CAPTURE.encode()
PACKED = gzip.compress(PPROF)
GMON = ARM.gnu_header() + ARM.gnu_histogram(0x100, [1, 2, 3], 100)


def error(*arguments):
    return run("convert", *arguments, status=1).stderr


def sample(*fields):
    return PPROF + put(2, b"".join(put(number, value) for number, value in fields))


WRONG_FILES = {
    "the file is empty": b"",
    "an ELF file, not a profile": b"\x7fELF" + bytes(60),
    "neither a gmon nor a pprof file": b"main;work 10\n",
    "or a damaged one": PPROF[:-5],
    "truncated gzip file": PACKED[:-20],
    "damaged gzip file": PACKED[:-8] + bytes(8),
    "truncated gmon file": GMON[:-1],
    "it ends within a record, at byte 6": GMON[:6],
    "it ends within a record, at byte 53": ARM.gnu_header() + ARM.pack(
        "BPPII15sc", 0, 0, 1 << 31, 2**32 - 1, 100, b"seconds", b"s"),
    "it ends within a record, at byte 32": ARM.pack("PPIII12x", 0, 4, 2**32 - 2, 0x51879, 100),
    "record type 9 at byte 59": GMON + b"\x09",
    "gmon version 2 is unknown": ARM.gnu_header(2),
    "is not of seconds": GMON.replace(b"seconds", b"misses\0") + bytes(8),
    "call ocdprof_describe_timer()": GMON.replace(b"seconds", b"samples"),
    "its sampling rate is 0": ARM.gnu_header() + ARM.gnu_histogram(0, [9], 0),
    "it holds no samples": ARM.gnu_header(),
    "or a damaged one\n": PPROF + b"\x12\xff\xff\xff\xff\x07",
    "not a profile of time": PPROF.replace(b"nanoseconds", b"bytes/frame"),
    "a location that it lacks": sample((1, 99), (2, 1), (2, 1)),
    "a string that it lacks": sample((2, 1), (2, 1), (3, put(1, 999))),
    "a sample has 1 values, not 2": sample((2, 1)),
    "a sample count is negative": sample((2, -1), (2, 1)),
    "a time is negative": sample((2, 1), (2, -1)),
    "deeper than 4096 frames": sample((1, b"\x01" * 4097), (2, 1), (2, 1)),
    "more than 256 cores": Capture([Sample([2], 1, 1, f"c{n}") for n in range(257)]).encode(),
    "a newer ocdprof wrote it (version 3)": CAPTURE.encode(version=3),
    "comment is damaged (arcs)": CAPTURE.encode(arcs=[[7, "0x0", "0x0", 1]]),
    "comment is damaged (groups)": CAPTURE.encode(groups="a31,a10,"),
    "comment is damaged (witnesses)": CAPTURE.encode(witnesses=[["0x0", "AAAA"]]),
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_a_wrong_file_is_named_with_its_cause(cause):
    Path("wrong").write_bytes(WRONG_FILES[cause])
    Path("gmon.out").write_text("older")
    log = error(CAPTURE.write(), "wrong", "-o", "gmon.out")
    assert log.startswith("Error: cannot read wrong: ") and cause in log
    assert Path("gmon.out").read_text() == "older"


def test_compressed_input_has_a_limit():
    member = gzip.compress(bytes(1 << 20))
    Path("large.pb.gz").write_bytes(member * 2000)
    assert "larger than 256 MiB when decompressed" in error("large.pb.gz", "-o", "gmon.out")


def test_no_cut_of_a_compressed_file_passes_for_whole():
    run("convert", CAPTURE.write(), "-o", "whole.pb.gz")
    whole = Path("whole.pb.gz").read_bytes()
    for length in (1, 2, 10, len(whole) // 2, len(whole) - 8, len(whole) - 1):
        Path("cut.pb.gz").write_bytes(whole[:length])
        assert "cannot read cut.pb.gz" in error("cut.pb.gz", "-o", "gmon.out")


@pytest.mark.parametrize("arguments, cause", [
    ("-o x", "convert FILE... -o FILE"),
    ("in.pb.gz", "name the file to write with -o"),
    ("missing -o x", "cannot read missing: No such file"),
    (". -o x", "cannot read .: Is a directory"),
    ("in.pb.gz -o x -o no/folder", "cannot write no/folder: No such file"),
    ("in.pb.gz -o .", "cannot write .: Is a directory"),
    ("in.pb.gz -o x --format svg", "must be one of pprof, html, folded"),
    ("in.pb.gz -o x --bucket-size 3", "must be even"),
    ("in.pb.gz -o x --range 8", "--range must be START-END"),
    ("in.pb.gz -o x --range 8-8", "the range is empty"),
    ("in.pb.gz -o x --elf in.pb.gz", "in.pb.gz"),
])
def test_bad_arguments_write_nothing(arguments, cause):
    CAPTURE.write()
    assert cause in error(*arguments.split())
    assert os.listdir() == ["in.pb.gz"]


def test_an_elf_is_never_overwritten():
    elf = ARM.link({"main": 0x100})
    assert "it is an ELF file" in error(CAPTURE.write(), "-o", elf)
    assert Path(elf).read_bytes().startswith(b"\x7fELF")


def test_other_architectures_are_refused():
    other = AARCH64.flat({0x100: 1}).write("other.pb.gz")
    assert "other.pb.gz: it is of another architecture" in error(CAPTURE.write(), other, "-o", "x")
    assert "program.elf" in error("in.pb.gz", "-o", "x", "--elf", AARCH64.link({"main": 0x100}))


def test_adding_up_other_firmware_draws_a_warning():
    files = [Capture(CAPTURE.samples, witnesses=[["0x100", code * 21 + "A=="]]).write(code)
             for code in "AB"]
    assert "B is of other firmware" in run("convert", *files, "-o", "x").stderr
    assert run("convert", "A", "A", "-o", "gmon.out").stderr == ""


def test_the_name_chooses_the_format():
    beginnings = {"A.PB.GZ": b"\x1f\x8b", "a.html": b"<!DOCTYPE", "a.folded": b"0x00000100 30\n",
                  "a.json": b"{", "callgrind.out.1": b"# callgrind", "a.gz": b"gmon"}
    run("convert", CAPTURE.write(), *(f"-o{name}" for name in beginnings))
    assert {name: Path(name).read_bytes()[:len(start)]
            for name, start in beginnings.items()} == beginnings


def test_pipes_and_uncompressed_input():
    reader, writer = os.pipe()
    os.write(writer, PPROF)
    os.close(writer)
    with open(reader) as pipe:
        result = run("convert", "/dev/stdin", "--format", "json", "-o", "/dev/stdout", stdin=pipe)
    assert [row["name"] for row in json.loads(result.stdout)["rows"]] == [
        "0x00000100", "0x00000200"]
