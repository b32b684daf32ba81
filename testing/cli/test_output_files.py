"""No output costs the user a file, or a capture."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.ocdprof import environment, run
from harness.paths import OCDPROF
from harness.profile_files import flat
from harness.reports import board_flags, report


def record(sim, *words, **options):
    return run("record", *board_flags(sim), "-t", "0.1", *words, **options)


@pytest.mark.parametrize("path", ["-", "/dev/stdout", "/dev/fd/1", "/dev/stderr"])
def test_an_open_descriptor_is_appended_to(path):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([OCDPROF, "convert", flat({0x40: 3}).write(), "--format", "folded", "-o",
                        path], stdout=log, stderr=log, env=environment(), check=True)
    assert Path("log").read_text() == "earlier\n0x00000040 3\n" and not Path("-").exists()


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_replaced_file_keeps_its_mode(mode):
    Path("page.html").touch()
    os.chmod("page.html", mode)
    run("convert", flat({0x40: 3}).write(), "-o", "page.html", umask=0o022)
    assert os.stat("page.html").st_mode & 0o777 == mode and os.path.getsize("page.html")


def test_no_flag_overwrites_an_input(sim):
    shutil.copy(sim.elf, "firmware")
    for config in "board", "sourced.cfg":
        Path(config).write_text("# A config\n")
    os.symlink(flat({0x40: 3}).write(), "link.pb.gz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for words in (["convert", "in.pb.gz", "-o", "link.pb.gz"], ["record", "-l", "firmware"],
                  ["record", "-o", "./board", "-f", "board"], ["-l", "board", "-f", "board"],
                  ["record", "-o", "sourced.cfg"], ["-c", "log_output firmware"]):
        assert "which would be lost" in run(*words, status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["flame.svg", "table.CSV", "graph.png"])
def test_the_name_of_another_format_gets_no_gmon_bytes(name):
    assert "ocdprof writes no ." in run("record", "-o", name, status=1).stderr
    assert not Path(name).exists()


def test_record_always_leaves_a_profile_and_keeps_the_one_before(sim):
    first = json.loads(record(sim, "--json", "-o", "page.html").stdout)
    second = json.loads(record(sim, "--json", "-t", "0.2").stdout)
    assert [report(name)["samples"] for name in ("profile.pb.gz.old", "profile.pb.gz")] == [
        first["samples"], second["samples"]]

    result = record(sim, "--only", "function=absent", "-e", sim.elf, "-o", "part.pb.gz", status=1)
    assert f" {report('profile.pb.gz')['samples']} samples." in result.stderr


@pytest.mark.parametrize("words", [["--json"], ["-o", "-", "--format", "json"]])
def test_nothing_else_mixes_with_data_on_standard_output(sim, words):
    result = record(sim, "-c", "puts hello; lappend pre_shutdown_commands {puts bye}", *words)
    assert json.loads(result.stdout)["samples"] > 0 and "hello" in result.stderr
