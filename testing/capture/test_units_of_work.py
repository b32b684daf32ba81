"""Passes and watched variables, from a capture on the simulator's clock to the verdict of `diff`.
A cycle is a microsecond."""
import json

import pytest

from harness.firmware import PROGRAMS, symbols
from harness.lockstep import Bench, build
from harness.ocdprof import run
from harness.reports import report

REGION = "--from filter --until count_frame"


@pytest.fixture
def bench(start_sim):
    def start(program, flags="", board="stm32f4", **options):
        return Bench(start_sim, board, build(board, program, flags), **options)
    return start


@pytest.mark.parametrize("firmware_flags, record_flags, diff_flags", [
    ("", f"{REGION} --passes 60", []),
    ("", "--watch frames", ["--per", "frames"]),
    ("", f"{REGION} --watch frames", ["--per", "frames"]),
    ("-DPACED", "--watch frames", ["--per", "frames"]),
    ("-DPACED", "", [])])
def test_the_gate_tells_slower_from_faster(bench, firmware_flags, record_flags, diff_flags):
    builds = {"old": 1000, "same": 1000, "slower": 1200, "faster": 600}
    for seed, (name, permille) in enumerate(builds.items()):
        bench("encoder", f"-DPERMILLE={permille} {firmware_flags}", khz=1000).record(
            1.2, f"{record_flags} -o {name}.pb.gz", seed=seed)
    for verdict, percent, status in ("same", 0, 0), ("slower", 20, 2), ("faster", -40, 0):
        diff = json.loads(run("diff", "old.pb.gz", f"{verdict}.pb.gz", "--fail-above", "0",
                              "--json", *diff_flags, status=status).stdout)
        assert diff["verdict"] == verdict
        assert diff["total"]["percent"] == pytest.approx(percent, abs=2)
        assert diff["total"]["old"] == pytest.approx(0.004 if diff["per"] else 50, rel=0.03)


@pytest.mark.parametrize("seconds", [0.2, 0.203, 0.206, 0.209, 0.212, 0.215, 0.218])
def test_a_pass_that_the_end_of_the_capture_cuts_short_does_not_count(bench, seconds):
    passes = bench("encoder", "-DPERMILLE=1000").record(seconds, REGION).ranking["passes"]
    assert passes["shortest"] == pytest.approx(0.004, rel=0.02)


def test_a_counter_is_followed_through_its_wrap(bench):
    board = bench("encoder", "-DPERMILLE=1000", khz=1000)
    result = board.record(1.5, "--per frames")
    [frames] = result.ranking["watched"]
    address = symbols(board.sim.elf)["frames"].start
    true_last = board.sim.peek(address & ~3) >> 8 * (address & 3) & 0xffff
    assert frames["last"] == pytest.approx(true_last, abs=2) and true_last < 0xff00
    assert frames["increase"] == pytest.approx(0x100 + true_last, abs=3)
    assert result.rows["filter"]["per"] == pytest.approx(0.002, rel=0.02)


@pytest.mark.parametrize("board, flags", [
    ("stm32f4", "--rate 2000"), ("stm32f4", "--method halt"), ("stm32f4", "--stacks"),
    ("rv32", "--budget 30"), ("cortex-a7", "--budget 30")])
def test_every_method_reads_variables_of_every_kind(bench, board, flags):
    names = ["motor.small", "motor.large", "motor.current[1]", "motor.level"]
    result = bench("counter", "-DROUND=2000", board, khz=10000).record(
        1.5, " ".join([flags, *(f"--watch {name}" for name in names)]))
    small, large, current, level = result.ranking["watched"]
    assert small["increase"] == large["increase"] > 0x100 and large["last"] > 2**32
    assert (current["last"], level["last"]) == (-7, 1.5)
    rows = report("profile.pb.gz", "--per", "motor.small")["rows"]
    assert sum(row["per"] for row in rows) == pytest.approx(0.002, rel=0.03)


@pytest.mark.parametrize("cycles", [30, 80, 174, 186])
def test_a_counter_that_wraps_between_readings_gives_no_wrong_time(bench, cycles):
    bench("counter", f"-DROUND={cycles}", khz=1000).record(0.4, "--watch motor.small")
    assert "too fast" in run("report", "profile.pb.gz", "--per", "motor.small", status=1).stderr


def line_with(remark):
    lines = (PROGRAMS / "places.c").read_text().splitlines()
    return f"places.c:{1 + [remark in line for line in lines].index(True)}"


@pytest.mark.parametrize("flags", ["-O2", "-O3 -flto"])
@pytest.mark.parametrize("start, end, cycles", [
    ("cloned", "inlined", 1000), ("inlined", "alias", 2000), ("real", line_with("the line"), 4000),
    (line_with("the line"), "cloned", 8000), ("cloned", line_with("sink = 1"), 1000)])
def test_a_border_may_have_no_symbol_of_its_own(bench, flags, start, end, cycles):
    """Every pass has the same length, so a copy without a breakpoint would make one longer."""
    board = bench("places", flags)
    assert "cloned" not in symbols(board.sim.elf)
    passes = board.record(5, f"--from {start} --until {end} --passes 6").ranking["passes"]
    assert passes["count"] == 6
    assert [passes["shortest"], passes["longest"]] == pytest.approx([cycles / 1e6] * 2, abs=3e-4)
