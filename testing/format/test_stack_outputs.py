"""One capture with stacks, as each report and each format's own reader sees it."""
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.browser import start_browser
from harness.gmon import ARM
from harness.firmware import firmware
from harness.lockstep import Bench
from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample, flat
from harness.reports import report
from harness.sim import Simulator
from harness.stacks import judge, names

CHAIN = ["reset_handler", "main", "first", "second", "third", "fourth", "fifth"]


@dataclass
class Run:
    file: Path
    elf: Path
    stacks: Counter  # the simulator's own, by name and outermost first

    def convert(self, name):
        run("convert", self.file, "--elf", self.elf, "-o", name)
        return name

    def total(self, name):
        return sum(count for stack, count in self.stacks.items() if name in stack)

    def share(self, name):
        return self.total(name) / self.stacks.total()


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    board = Bench(Simulator, "stm32f4", firmware("deep"), halted=False)
    with pytest.MonkeyPatch.context() as patch, board.sim as sim:
        patch.chdir(tmp_path_factory.mktemp("deep"))
        sim.run(0.01)
        board.batch(f"profile 0.6 stacks.pb.gz -stacks on -budget 100 -elf {sim.elf}")
        verdict = judge(sim, "stacks.pb.gz")
        assert verdict.percent_right == 100
        stacks = Counter()
        for stack, count in verdict.right.items():
            stacks[tuple(reversed(names(sim.elf, stack)))] += count
        return Run(Path("stacks.pb.gz").resolve(), sim.elf, stacks)


def by_weight(deep, name):
    """Some formats count time in units of the mean sample, and samples differ a little."""
    return pytest.approx(deep.total(name), rel=0.02)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_graph_has_callers_and_callees(deep):
    rows = {row["name"]: row for row in report(deep.file, "--by", "graph")["rows"]}
    assert list(rows)[0] == "reset_handler"
    assert [(row["name"], row["samples"]) for row in rows["fifth"]["callees"]] == [
        (name, deep.total(name)) for name in ("heavy", "light")]
    assert [(row["name"], row["samples"]) for row in rows["fifth"]["callers"]] == [
        ("fourth", deep.total("fifth"))]
    assert re.search(r"fifth +deep.c\n.*from fourth\n.*into heavy\n.*into light\n",
                     run("report", deep.file, "--by", "graph").stdout)


def test_graph_counts_a_recursion_once():
    capture = Capture([Sample([2, 2, 2, 4], 10, SECOND)], names={2: b"walk", 4: b"main"})
    walk = report(capture.write(), "--by", "graph")["rows"][1]
    assert {row["name"]: row["percent"] for row in walk["callers"]} == {"main": 100, "walk": 100}


def test_graph_without_stacks_says_how_to_get_them():
    assert "-stacks on" in run("report", flat({2: 5}).write(), "--by", "graph").stdout


def test_folded(deep):
    text = Path(deep.convert("a.folded")).read_text()
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    assert sum(int(count) for stack, count in lines
               if stack.startswith(";".join([*CHAIN, "heavy"]))) == by_weight(deep, "heavy")


def test_pprof(deep):
    table = output("go", "tool", "pprof", "-top", "-sample_index=samples", deep.file)
    totals = dict(map(reversed, re.findall(r"(\d+) +\S+% +(\w+)$", table, re.MULTILINE)))
    assert {name: int(totals[name]) for name in [*CHAIN, "heavy"]} == {
        name: deep.total(name) for name in [*CHAIN, "heavy"]}


def test_callgrind(deep):
    table = output("callgrind_annotate", "--inclusive=yes", "--threshold=100", "--show-percs=no",
                   "--auto=no", deep.convert("callgrind.out"))
    totals = dict(map(reversed, re.findall(r"^ *[\d,]+ +(\d+) +\S+:(\w+)", table, re.MULTILINE)))
    assert {name: int(totals[name]) for name in [*CHAIN, "heavy"]} == {
        name: deep.total(name) for name in [*CHAIN, "heavy"]}


def test_gprof_has_arcs_that_count_samples(deep):
    graph = ARM.gprof("-q", deep.elf, deep.convert("gmon.out"))
    count = re.search(r" (\d+)/\1 +fifth .*\n\[.* heavy ", graph)[1]
    assert int(count) == by_weight(deep, "heavy")


def test_flame_graph(deep):
    with start_browser() as browser:
        browser.get(Path(deep.convert("page.html")).resolve().as_uri())
        frames = {name: (top, width) for name, top, width in browser.execute_script(
            "return [...document.querySelectorAll('.frame')].map((e) =>"
            " [e.textContent, e.getBoundingClientRect().top, e.getBoundingClientRect().width])")}
    assert sorted([*CHAIN, "heavy"], key=lambda name: frames[name][0]) == [*CHAIN, "heavy"]
    assert frames["heavy"][1] / frames["main"][1] == pytest.approx(deep.share("heavy"), abs=0.01)
