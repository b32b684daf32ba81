"""Profiles of RISC-V harts against the simulator's truth, also when things go wrong."""
import random

import pytest

from harness import riscv
from harness.firmware import symbols
from harness.gmon import Machine
from harness.gprof import flat_profile
from harness.ocdprof import Server, batch
from harness.reports import counted_shares, report
from harness.riscv import debug_state, serve
from harness.sampling import gather, sample, standard_errors, wait_until

BOTH_WAYS = [("rv32", riscv.FULL), ("rv64", riscv.PROGRAM_ONLY)]
FAST = "-budget 100"
GENERIC = "source [find target/riscv.cfg]"


def gprof(sim, board, gmon):
    return flat_profile(sim.elf, gmon, Machine("riscv", int(board[2:]) // 8, False))


def worst_error(measured, truth, samples):
    return max(standard_errors(measured, truth, samples).values())


@pytest.mark.parametrize("board, features, count", [
    ("rv32", "idle=7", 3000), ("rv64", "v1=1", 3000), ("rv32", riscv.SMALLEST, 400)])
def test_shares_and_seconds_as_gprof_reads_them(start_sim, board, features, count):
    sim = start_sim(board=board, riscv=features, host_clock=True)
    found = debug_state(sim)
    with serve(sim, board) as server:
        status = sample(server, count, FAST)
        server.rpc("profile save gmon.out")
        assert "no PC sample register" in server.rpc.error_of("profile start -method pcsr")
        assert "by halting it" in server.log and "halted due to" not in server.log
    profile = gprof(sim, board, "gmon.out")
    assert worst_error(profile.percents, sim.shares(), count) <= 5
    assert profile.total == pytest.approx(status["seconds"], abs=0.02, rel=0.02)
    assert (status["method"], status["invalid"], status["lost"]) == ("halt", 0, 0)
    assert sim.truth()["halts"] == status["halts"] + 1  # and one to identify the hart
    assert debug_state(sim) == found


@pytest.mark.parametrize("model", ["ft2232h", "jlink", "cmsis-dap-hid"])
def test_usb_probes_and_a_range_above_4_gib(usb, model):
    probe = usb.attach(model, "mix", board="rv64")
    heavy = symbols(probe.sim.elf)["heavy"]
    with Server(*probe.config("jtag"), GENERIC, "adapter speed 4000", env=usb.env) as server:
        status = sample(server, 300, FAST)
        assert worst_error(counted_shares(server, probe.sim), probe.sim.shares(), 300) <= 5
        server.rpc(f"profile save gmon.out {heavy.start} {heavy.stop}")
    assert gprof(probe.sim, "rv64", "gmon.out").percents == {"heavy": 100}
    assert (status["lost"], probe.sim.truth()["state"]) == (0, "running")


def test_an_st_link_is_refused(usb):
    probe = usb.attach("stlink-v3", "mix", board="rv64")
    log = batch(*probe.config("dapdirect_jtag"), *riscv.board_commands("rv64"), "init", "halt",
                env=usb.env, status=1).stderr
    assert "not RISC-V" in log


def test_a_batched_halt_is_shorter_than_a_round_trip(start_sim):
    sim = start_sim(board="rv32", latency=1000)
    with serve(sim, "rv32") as server:
        server.rpc(f"profile start {FAST}")
        gather(server, 50)
        sim.clear()
        gather(server, 500)
        truth = sim.truth()
    assert truth["stopped_seconds"] / truth["halts"] < 100e-6


@pytest.mark.parametrize("board, features", [("rv64", riscv.FULL), ("rv32", riscv.PROGRAM_ONLY)])
def test_each_hart_gets_a_gmon_file_with_its_own_shares_and_seconds(start_sim, board, features):
    sim = start_sim("dual", board=board, riscv=f"harts=2,{features}".strip(","), host_clock=True)
    sim.run(0.01)
    found = [debug_state(sim, hart) for hart in (0, 1)]
    with serve(sim, board, harts=2) as server:
        sim.clear()
        sample(server, 800, f"{FAST} -targets all")
        truths = [sim.shares(hart) for hart in (0, 1)]
        server.rpc("profile save gmon.out; profile save out.pb.gz")
    rows = {row["name"]: row for row in report("out.pb.gz", "--by", "core")["rows"]}
    for hart, truth in enumerate(truths):
        profile, row = gprof(sim, board, f"gmon.out.hart{hart}"), rows[f"hart{hart}"]
        assert worst_error(profile.percents, truth, row["samples"]) <= 5
        assert profile.total == pytest.approx(row["seconds"], abs=0.02, rel=0.02)
        assert row["samples"] == sim.truth(hart)["halts"]
        assert debug_state(sim, hart) == found[hart]


@pytest.mark.parametrize("board, features", BOTH_WAYS)
@pytest.mark.parametrize("returns", [True, False])
def test_a_hart_that_powers_down_does_not_end_the_capture(start_sim, board, features, returns):
    sim = start_sim("dual", board=board, riscv=f"harts=2,{features}".strip(","))
    sim.run(0.01)
    found = [debug_state(sim, hart) for hart in (0, 1)]
    with Server(*sim.adapter_commands(transport="jtag"), "adapter speed 4000", "set HARTS 2",
                GENERIC) as server:
        sim.clear()
        server.rpc(f"profile start {FAST}")
        wait_until(lambda: sim.truth(1)["halts"] > 20)
        sim.fault("unavailable", 0b10)
        server.wait_for_log("hart 1 is unavailable")
        halts = [sim.truth(hart)["halts"] for hart in (0, 1)]
        wait_until(lambda: sim.truth(0)["halts"] > halts[0] + 50)
        if returns:
            sim.fault("unavailable", 0)
            wait_until(lambda: sim.truth(1)["halts"] > halts[1] + 50)
        server.rpc("profile stop")
        assert set(counted_shares(server, sim)) <= {*sim.shares(0), *sim.shares(1)}
    assert debug_state(sim, 0) == found[0]
    assert not returns or debug_state(sim, 1) == found[1]


def test_two_harts_of_which_one_comes_late(start_sim):
    sim = start_sim("dual", board="rv64", riscv="harts=2")
    sim.run(0.01)
    sim.fault("unavailable", 0b10)
    with serve(sim, "rv64", "target smp hart0 hart1", harts=2) as server:
        server.rpc(f"profile start {FAST}")
        server.wait_for_log("hart1 is skipped.*")
        gather(server, 100)
        sim.fault("unavailable", 0)
        wait_until(lambda: sim.truth(1)["halts"] > 1000 < sim.truth(0)["halts"])
        server.rpc("profile stop")
        assert {"produce", "consume"} <= set(counted_shares(server, sim))
        assert server.status()["lost"] == 0
    rows = report("counted.pb.gz", "--by", "core")["rows"]
    assert {row["name"]: row["samples"] + 1 for row in rows} == {
        f"hart{hart}": sim.truth(hart)["halts"] for hart in (0, 1)}
    assert [core["state"] for core in sim.truth()["cores"]] == ["running"] * 2


@pytest.mark.parametrize("board, features", BOTH_WAYS)
def test_other_halts_are_not_resumed(start_sim, board, features):
    sim = start_sim("debuggee", board=board, riscv=features)
    twice = symbols(sim.elf)["twice"].start
    with serve(sim, board) as server:
        server.rpc(f"profile start {FAST}")
        gather(server, 50)
        server.rpc(f"bp {twice} 2 hw; wait_halt 60000")
        assert sim.truth()["pc"] == twice
        server.rpc(f"rbp {twice}; resume")
        gather(server, 50)
        sim.fault("external-halt")
        # It is lost if it falls into a halt of the profiler's.
        wait_until(lambda: server.log.count("halted due to") == 2 or sim.fault("external-halt"))
        server.rpc("profile stop")
        assert sim.truth()["state"] == "halted"


@pytest.mark.parametrize("board, features", BOTH_WAYS)
def test_no_fault_leaves_the_hart_halted_or_a_register_changed(start_sim, board, features):
    sim = start_sim("riscv/canary", board=board, riscv=features, breaches_allowed=True)
    sim.run(0.01)
    found = debug_state(sim)
    points = random.Random(6)
    with serve(sim, board) as server:
        for kind in ["wait", "parity", "no-answer"] * 10 + ["lost-link", "unavailable"] * 2:
            server.rpc(f"profile start {FAST}")
            gather(server, 8)
            due = sim.truth()["transfers"] + (after := points.randrange(1, 200))
            if kind in ("lost-link", "unavailable"):
                reports = len(server.log)
                sim.fault(kind, after=after)
                wait_until(lambda: any(words in server.log[reports:]
                                       for words in ("interrupted", "is unavailable")))
                sim.fault(kind, 0)
            else:
                sim.fault(kind, points.choice([1, 3]), after=after)
                wait_until(lambda: sim.truth()["transfers"] > due)
            gather(server, 8)
            server.rpc("profile stop")
            assert debug_state(sim) == found, kind
        assert set(counted_shares(server, sim)) == {"main"}
        assert "halted due to" not in server.log
    assert "corrupted" not in sim.shares()
    assert set(sim.truth()["breaches"]) <= {riscv.BREACH_AFTER_A_LOST_WRITE}


def test_a_register_from_before_a_reset_is_not_restored(start_sim):
    sim = start_sim("riscv/canary", board="rv32", riscv=riscv.PROGRAM_ONLY)
    with serve(sim, "rv32") as server:
        server.rpc(f"profile start {FAST}")
        for resets, transfers in enumerate(range(1, 120, 3), sim.truth()["resets"]):
            sim.fault("reset", after=transfers)
            wait_until(lambda: sim.truth()["resets"] > resets)
            gather(server, 2)
    assert "corrupted" not in sim.shares()


@pytest.mark.parametrize("fault, microseconds", [("slow-halt", 300), ("slow-register", 100),
                                                 ("slow-bus", 40)])
def test_a_slow_hart_loses_no_samples(start_sim, fault, microseconds):
    sim = start_sim(board="rv32")
    sim.fault(fault, microseconds)
    with serve(sim, "rv32") as server:
        status = sample(server, 300, FAST)
        assert worst_error(counted_shares(server, sim), sim.shares(), 300) <= 5
    assert (status["lost"], sim.truth()["state"]) == (0, "running")


@pytest.mark.parametrize("board, features", BOTH_WAYS)
def test_a_hart_that_resets_locks_or_refuses_to_halt_is_named(start_sim, board, features):
    sim = start_sim(board=board, riscv=features)
    sim.run(0.01)
    found = debug_state(sim)
    with serve(sim, board) as server:
        server.rpc(f"profile start {FAST}")
        gather(server, 50)
        sim.fault("reset")
        server.wait_for_log("external reset detected")
        gather(server, 50)
        for transfers in range(1, 13):
            reports = server.log.count("forbids debugging")
            sim.fault("locked", after=transfers)
            wait_until(lambda: server.log.count("forbids debugging") > reports)
            sim.fault("locked", 0)
            gather(server, 8)
        assert set(counted_shares(server, sim)) <= set(sim.shares())
        sim.fault("slow-halt", 10**9)
        server.wait_for_log("hart 0 does not halt")
        sim.fault("slow-halt", 0)
        gather(server, 50)

        # The request that is refused last must not halt the hart after the capture.
        lost = server.status()["lost"]
        sim.fault("slow-halt", 10**8)
        wait_until(lambda: server.status()["lost"] > lost > 0)
        server.rpc("profile stop")
        assert server.log.count("does not halt") == 1
    assert debug_state(sim) == found
