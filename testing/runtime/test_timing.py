"""-finstrument-functions and -timing, against the simulator's cycles for the plain build."""
import re
import subprocess

import pytest

from harness.clients import TclError
from harness.firmware import DEMO, symbols
from harness.ocdprof import run
from harness.reports import report
from harness.runtime import attach, capture, column, instrumented, order, run_job
from harness.sampling import gather

INSTRUMENT = "-finstrument-functions"
DEPTH = 24


def timed(board="stm32f4", *flags, compiler=""):
    return instrumented("timed", parts=["timing"], board=board, flags=flags, compiler=compiler)


def timing(sim, server, *jobs):
    return column(capture(sim, server, "-timing", *jobs), "timing")


def about(cycles):
    return pytest.approx(cycles, rel=0.02)


@pytest.fixture
def sim(start_sim):
    return start_sim(timed("stm32f4", INSTRUMENT))


@pytest.fixture
def server(sim):
    with attach(sim) as server:
        yield server


@pytest.mark.parametrize("board, compiler", [
    ("stm32f4", "gcc"), ("rp2040", "gcc"), ("rp2350", "clang")])
def test_a_parent_of_tiny_calls_reads_as_without_the_hooks(start_sim, board, compiler):
    jobs = ["parent_of_small", "parent_of_tiny"]
    plain = start_sim(timed(board, compiler=compiler), board=board)
    with attach(plain, board) as server:
        for job in jobs:
            run_job(plain, server, job)
    cycles = plain.truth()["functions"]
    small, tiny = (cycles[name] + cycles[f"parent_of_{name}"] for name in ("small", "tiny"))

    sim = start_sim(timed(board, INSTRUMENT, compiler=compiler), board=board)
    with attach(sim, board) as server:
        rows = timing(sim, server, *jobs)
    cycles = sim.truth()["functions"]
    assert sum(cycles.values()) - cycles["main"] > 2 * (small + tiny)
    # The flag also changes how the compiler uses registers, which no calibration can see.
    assert [rows[job]["total"] for job in jobs] == pytest.approx([small, tiny], abs=3.1 * 10000)
    assert compiler == "clang" or rows["parent_of_small"]["total"] == about(small)
    assert rows["parent_of_small"]["total"] == pytest.approx(
        rows["parent_of_small"]["self"] + rows["small"]["total"], abs=1)
    assert rows["tiny"]["calls"] == sim.truth()["calls"]["tiny"] == 10000


def test_the_extremes_are_those_of_the_interval_in_every_format(sim, server):
    length = symbols(sim.elf)["length"].start
    server.rpc(f"mww {length} 20000")
    timing(sim, server, "vary")
    server.rpc(f"mww {length} 1000")
    row = timing(sim, server, "vary")["varied"]
    assert row == {"calls": 3, "self": about(9000), "total": about(9000), "shortest": about(1000),
                   "mean": about(3000), "longest": about(6000)}

    run("convert", "run.pb.gz", "run.pb.gz", "-o", "sum.pb.gz", "-o", "callgrind.out")
    doubled = {key: 2 * row[key] for key in ("calls", "self", "total")}
    assert column(report("sum.pb.gz"), "timing")["varied"] == {**row, **doubled}
    cells = " +".join(f"{round(value):,}" for value in row.values())
    assert re.search(rf"{cells} +varied", run("report", "run.pb.gz").stdout)
    annotated = subprocess.check_output(
        ["callgrind_annotate", "--show=TimedCycles", "--sort=TimedCycles", "--auto=no",
         "callgrind.out"], text=True)
    assert re.search(rf"^{doubled['self']:,} .*:varied$", annotated, re.MULTILINE)


def test_recursion_counts_once_in_the_total(sim, server):
    assert timing(sim, server, "recurse")["descend"] == {
        "calls": 20, "self": about(20000), "total": about(20000), "shortest": about(10000),
        "mean": about(10000), "longest": about(10000)}


def test_an_interrupt_is_not_charged_to_what_it_interrupts(sim, server):
    rows = timing(sim, server, "interrupt")
    assert (rows["interrupted"]["total"], rows["irq0_handler"]["total"]) == (
        about(40000), about(100000))


def test_another_task_is_not_charged_either(start_sim):
    sim = start_sim(instrumented("timed_tasks", DEMO / "kernel.c", parts=["timing"],
                                 flags=[INSTRUMENT, "-DON_TASK_SWITCH=switch_stack"]))
    with attach(sim) as server:
        server.rpc(f"profile start -elf {sim.elf} -timing on")
        sim.run(0.2)
        gather(server, 1)
        server.rpc("profile stop; profile save run.pb.gz")
    rows = column(report("run.pb.gz"), "timing")
    for name, cycles in [("short_call", 30000), ("long_call", 70000)]:
        assert (rows[name]["shortest"], rows[name]["longest"]) == (about(cycles), about(cycles))


def test_longjmp_is_survived_and_reported(sim, server):
    ranking = capture(sim, server, "-timing", "jump", "vary")
    rows = column(ranking, "timing")
    assert ranking["call_gaps"] == {"abandoned": 4 * DEPTH, "too_deep": 0, "untimed": 0,
                                    "uncounted": 0}
    assert (rows["middle"]["calls"], rows["vary"]["total"]) == (2 * DEPTH, about(9000))
    assert rows["jump"]["total"] == pytest.approx(2 * DEPTH * 1000, rel=0.05)


def test_a_full_shadow_stack_is_survived_and_reported(sim, server):
    ranking = capture(sim, server, "-timing", "overflow", "vary")
    rows = column(ranking, "timing")
    assert ranking["call_gaps"]["too_deep"] == 10 and ranking["call_gaps"]["abandoned"] == 0
    assert (rows["overflow"]["total"], rows["vary"]["total"]) == (
        about((DEPTH + 9) * 1000), about(9000))
    assert "raise OCDPROF_DEPTH" in run("report", "run.pb.gz").stdout


def test_a_full_table_counts_what_it_drops(start_sim):
    sim = start_sim(timed("stm32f4", INSTRUMENT, "-DOCDPROF_FUNCTIONS=2"))
    with attach(sim) as server:
        ranking = capture(sim, server, "-timing", "vary", "recurse")
    assert column(ranking, "calls") == {"vary": 1, "varied": 3}
    assert ranking["call_gaps"]["untimed"] == 21


def test_the_cycle_counter_may_wrap(sim, server):
    assert timing(sim, server, "near_the_wrap")["vary"]["total"] == about(9000)


def test_a_call_may_outlast_the_user_s_clock(start_sim):
    sim = start_sim(timed("rp2040", INSTRUMENT), board="rp2040")
    with attach(sim, "rp2040") as server:
        rows = timing(sim, server, "outlast_the_clock")
    assert rows["outlast_the_clock"]["total"] == about(500000)


def test_a_snapshot_of_running_firmware_is_of_one_instant(sim, server):
    order(sim, server, "vary_for_ever")
    server.rpc(f"profile start -elf {sim.elf} -timing on")
    for _ in range(3):
        gather(server, 1000)
        server.rpc("profile save run.pb.gz")
        rows = column(report("run.pb.gz"), "timing")
        assert abs(rows["varied"]["calls"] - 3 * rows["vary"]["calls"]) <= 3
        assert rows["vary"]["total"] == rows["vary"]["calls"] * rows["vary"]["longest"]


def test_timing_that_was_never_started_is_an_error(start_sim):
    sim = start_sim(timed("stm32f4", INSTRUMENT), halted=True)
    with attach(sim) as server, pytest.raises(TclError, match="not called ocdprof_timing_start"):
        server.rpc(f"profile start -elf {sim.elf} -timing on; profile stop")
