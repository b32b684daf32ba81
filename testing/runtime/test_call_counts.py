"""-pg and -calls, against the simulator's count of every call."""
import re
import subprocess
from pathlib import Path

import pytest

from harness.clients import TclError
from harness.firmware import RISCV_FLAGS, symbols
from harness.gmon import ARM
from harness.gprof import flat_profile
from harness.lockstep import CORE_HERTZ, Bench
from harness.ocdprof import run
from harness.reports import board_flags, percents, report
from harness.runtime import (OVERHEAD, attach, capture, column, gprof_calls, instrumented, order,
                             run_job)
from harness.sampling import gather, standard_error
from harness.stacks import take_stacks

PROGRAM = ["work", "often", "seldom", "shared", "fibonacci", "check_arguments", "on_tick"]


def counted(board="stm32f4", *flags, compiler=""):
    return instrumented("counted", parts=["calls"], board=board, flags=["-pg", *flags],
                        compiler=compiler)


def true_calls(sim):
    calls = sim.truth()["calls"]
    return {name: calls[name] for name in PROGRAM}


@pytest.fixture
def sim(start_sim):
    return start_sim(counted())


@pytest.fixture
def server(sim):
    with attach(sim) as server:
        yield server


@pytest.mark.parametrize("board, compiler, flags", [
    ("stm32f4", "gcc", []),
    ("stm32f4", "gcc", ["-O0"]),
    ("rp2040", "gcc", ["-Os", "-flto", "-Wl,--gc-sections,-u,work"]),
    ("rp2350", "gcc", []),
    ("rp2350", "gcc", ["-mcpu=cortex-m23", "-mfloat-abi=soft"]),
    ("rp2040", "clang", []),
    ("rp2350", "clang", ["-meabi", "gnu"]),
    ("rv32", "clang", []),
    ("rv32", "gcc", ["-march=rv32imc"]),
    ("rv64", "clang", []),
    ("rv64", "gcc", []),
])
def test_counts_are_those_of_the_interval_exactly(start_sim, board, compiler, flags):
    sim = start_sim(counted(board, *flags, compiler=compiler), board=board)
    with attach(sim, board) as server:
        for jobs in (["work"], ["work", "work"]):
            run_job(sim, server, "work")
            calls = column(capture(sim, server, "-calls", *jobs), "calls")
            assert {name: calls[name] for name in PROGRAM} == true_calls(sim)
            assert calls["fibonacci"] == 465 * len(jobs) and calls["on_tick"] > 10
    assert sim.peek(symbols(sim.elf)["wrong_arguments"].start) == 0
    assert board in RISCV_FLAGS or sim.truth()["halts"] == 0  # there, sampling halts


def test_gprof_and_the_other_formats_have_the_arcs(sim, server):
    capture(sim, server, "-calls", "work")
    truth = true_calls(sim)
    run("convert", "run.pb.gz", "--elf", sim.elf, "-o", "gmon.out", "-o", "callgrind.out")

    assert gprof_calls(sim.elf, "gmon.out")["shared"] == truth["shared"]
    graph = ARM.gprof("-q", sim.elf, "gmon.out")
    assert re.search(rf" 300/{truth['shared']} +often ", graph)
    assert re.search(r" 1\+464 +fibonacci ", graph)
    assert "calls=300 " in Path("callgrind.out").read_text()
    assert re.search(r" 930 +fibonacci", run("report", "run.pb.gz", "run.pb.gz").stdout)


def test_a_snapshot_of_running_firmware_is_of_one_instant(sim, server):
    order(sim, server, "work_for_ever")
    server.rpc(f"profile start -elf {sim.elf} -calls on")
    sim.clear()
    for _ in range(3):
        gather(server, 4000)
        server.rpc("profile save run.pb.gz")
        ranking = report("run.pb.gz")
        calls = column(ranking, "calls")
        # Reading the table takes the firmware's time for several rounds.
        rounds = [calls["work"], calls["often"], calls["seldom"], calls["fibonacci"] / 465,
                  calls["check_arguments"] / 50]
        assert max(rounds) - min(rounds) <= 1

    shares = sim.shares()
    hooks = sum(share for name, share in shares.items() if re.search("mcount|ocdprof", name))
    assert percents(ranking)[OVERHEAD] == pytest.approx(
        hooks, abs=5 * standard_error(hooks, ranking["samples"]))
    assert not any("mcount" in name for name in percents(ranking))


@pytest.mark.parametrize("board, level", [("stm32f4", "-O0"), ("rp2040", "-O2")])
def test_stacks_lead_through_the_hook(start_sim, board, level):
    sim = start_sim(counted(board, level), board=board)
    with attach(sim, board) as server:
        order(sim, server, "work_for_ever")
        sim.clear()
        verdict = take_stacks(sim, server, 500, "-calls on")
    assert not verdict.wrong and verdict.percent_right > 97


def test_a_full_table_counts_what_it_drops(start_sim):
    sim = start_sim(counted("stm32f4", "-DOCDPROF_ARCS=4"))
    with attach(sim) as server:
        ranking = capture(sim, server, "-calls", "work")
        server.wait_for_log("raise OCDPROF_ARCS")
    dropped = ranking["call_gaps"]["uncounted"]
    assert dropped + sum(column(ranking, "calls").values()) == sum(true_calls(sim).values())
    assert f"{dropped} calls not counted" in run("report", "run.pb.gz").stdout


def test_a_count_may_wrap(sim, server):
    run_job(sim, server, "work")
    table = symbols(sim.elf)["ocdprof_calls"]
    for row in table[16::16]:
        if sim.peek(row + 4):
            server.rpc(f"mww {row + 8} 0xfffffff0 2")
    assert column(capture(sim, server, "-calls", "work"), "calls")["fibonacci"] == 465


def test_a_capture_may_start_at_the_reset_vector_with_anything_in_ram(sim, server):
    table = symbols(sim.elf)["ocdprof_calls"]
    server.rpc(f"reset halt; mww {table.start} 0xa5a5a5a5 {len(table) // 4}")
    server.rpc(f"profile start -elf {sim.elf} -calls on; resume")
    sim.run(0.05)
    run_job(sim, server, "work")
    server.rpc("profile stop; profile save run.pb.gz")
    calls = column(report("run.pb.gz"), "calls")
    assert (calls["main"], calls["fibonacci"]) == (1, 465)


@pytest.mark.parametrize("board, reset, stalls", [
    ("stm32f4", "reset halt; sleep 10; resume", ""), ("stm32f4", "reset run", "3 0.8 1 1"),
    ("stm32f4", "mww 0xE000ED0C 0x05FA0004", ""), ("rv32", "reset run", "")])
def test_a_restart_leaves_the_time_for_each_call_right(start_sim, board, reset, stalls):
    elf = instrumented("ram", parts=["calls"], board=board, flags=["-pg"])
    bench = Bench(start_sim, board, elf)
    bench.batch(f"profile start -elf {elf} -calls on -rate 2000; resume; sleep 1900; {reset}",
                "sleep 2500; halt; profile stop; profile save run.pb.gz", stalls=stalls)
    ranking, truth = report("run.pb.gz"), bench.sim.truth()
    assert ranking["seconds"] / column(ranking, "calls")["in_flash"] == pytest.approx(
        truth["cycles"] / CORE_HERTZ / truth["calls"]["in_flash"], rel=0.01)
    assert 0.2 < ranking["call_coverage"] < 0.9


def test_one_command_writes_the_histogram_and_the_arcs(sim, server):
    order(sim, server, "work_for_ever")
    server.rpc(f"profile 0.5 gmon.out -elf {sim.elf} -calls on")
    calls = gprof_calls(sim.elf, "gmon.out")
    assert calls and calls.keys() <= set(PROGRAM)
    assert flat_profile(sim.elf, "gmon.out").percents.keys() & calls.keys()


def test_record_prints_the_calls(sim):
    with attach(sim) as server:
        order(sim, server, "work_for_ever")
    text = run("record", *board_flags(sim), "-t", "0.5", "--elf", sim.elf, "--calls", "on").stdout
    assert "Calls" in text and OVERHEAD in text


def test_a_missing_or_foreign_table_is_refused(sim, server):
    other = counted("stm32f4", "-DOCDPROF_ARCS=4")
    for options, cause in [("-calls on", "needs the firmware's ELF file"),
                           (f"-elf {sim.elf} -timing on", "has no ocdprof_timing; build it with"),
                           (f"-elf {other} -calls on", "it runs other firmware"),
                           (f"-elf {sim.elf} -calls on -from often", "exclude -from")]:
        with pytest.raises(TclError, match=cause):
            server.rpc(f"profile start {options}")
    assert sim.peek(symbols(sim.elf)["ocdprof_calls"].start) == 0


def test_another_version_is_refused(start_sim):
    Path("later.elf").write_bytes(counted().read_bytes().replace(b"ocdcall\0\1", b"ocdcall\0\2"))
    sim = start_sim(Path("later.elf"))
    with attach(sim) as server, pytest.raises(TclError, match="has version 2"):
        server.rpc("profile start -elf later.elf -calls on")


@pytest.mark.parametrize("offset, cause", [(0, "something else has written"),
                                           (16, "no function at")])
def test_a_corrupt_table_is_an_error_that_spares_the_samples(sim, server, offset, cause):
    server.rpc(f"profile start -elf {sim.elf} -calls on")
    gather(server, 1)
    server.rpc(f"mww {symbols(sim.elf)['ocdprof_calls'].start + offset} 0x12345678 4")
    with pytest.raises(TclError, match=f"ocdprof_calls is corrupt.*{cause}"):
        server.rpc("profile stop")
    server.rpc("profile save run.pb.gz")
    assert column(report("run.pb.gz"), "calls") == {}


def test_the_linker_drops_the_parts_that_are_not_used():
    def kept(*flags):
        elf = instrumented("counted", parts=["calls", "gmon", "semihosting", "timing"],
                           flags=["-Wl,--gc-sections", *flags])
        listing = subprocess.check_output(["llvm-nm", elf], text=True)
        return set(re.findall(r"\b(ocdprof_calls|ocdprof_timing|histogram|_mcleanup)\b", listing))

    assert (kept(), kept("-pg")) == (set(), {"ocdprof_calls"})
