"""What is installed beside the programs."""
import re
import subprocess
from pathlib import Path

import pytest

from harness.ocdprof import run
from harness.paths import OCDPROF, PREFIX

SUBCOMMANDS = ["record", "top", "report", "annotate", "diff", "convert", "doctor"]


def complete(*words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _ocdprof "$1"; printf '%s\\n' "${COMPREPLY[@]}" """
    completion = PREFIX / "share/bash-completion/completions/ocdprof"
    return subprocess.check_output(["bash", "-c", script, "bash", completion, OCDPROF, *words],
                                   text=True).splitlines()


@pytest.mark.parametrize("words, offers", [
    (["re"], ["record", "report"]),
    (["doctor", "--m"], ["--may-halt", "--may-trace"]),
    (["--fi"], ["--file"]),
    (["record", "--method", "p"], ["pcsr"]),
    (["-f", "board/sim.c"], ["board/sim.cfg"])])
def test_bash_completes(words, offers):
    assert complete(*words) == offers


def test_bash_completes_a_path_that_has_a_space():
    Path("my dir").mkdir()
    Path("my dir/a.cfg").touch()
    assert complete("-f", r"my\ dir/a") == ["my dir/a.cfg"]


def render(page):
    result = subprocess.run(["groff", "-man", "-Tutf8", "-k", "-ww", "-P-cbou", "-rLL=300n",
                             PREFIX / "share/man/man1" / page], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.replace("\N{MINUS SIGN}", "-")


def test_the_man_pages_have_every_flag():
    page = render("ocdprof.1")
    for subcommand in SUBCOMMANDS:
        section = re.search(rf"^{subcommand.upper()}\n(.*?)^\S", page, re.MULTILINE | re.DOTALL)[1]
        flags = re.findall(r"--[a-z_-]+", run(subcommand, "--help").stdout)
        assert flags and all(flag in section for flag in flags)
    assert "--lockstep" in render("ocdprof-sim.1")
