"""A capture outlasts faults, and never ends a stop that is not its own."""
import random

import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.sampling import debug_state, gather, sample, serve, wait_until

METHODS = ["pcsr", "halt"]
LINKS = [("cmsis-dap", "swd"), ("cmsis-dap", "jtag"), ("remote_bitbang", "swd"),
         ("remote_bitbang", "jtag")]
FAULTS = [("wait", 3), ("wait", 40), ("bus-error", 1), ("parity", 1), ("no-answer", 2),
          ("reset", 1)]


def state(server):
    return server.rpc("stm32f4x.cpu curstate")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("driver, transport", LINKS)
def test_faults_at_any_point_neither_end_a_capture_nor_leave_the_core_halted(
        start_sim, method, driver, transport):
    # A fault can fall between two accesses of a blind batch, which then runs on out of step.
    sim = start_sim(breaches_allowed=True)
    found = debug_state(sim)
    points = random.Random(f"{method} {driver} {transport}")
    with serve(sim, driver=driver, transport=transport) as server:
        server.rpc(f"profile start -method {method} -budget 100")
        for kind, amount in 2 * FAULTS:
            if transport == "swd" or kind not in ("parity", "no-answer"):
                sim.fault(kind, amount, after=points.randrange(1, 200))
                passed = sim.truth()["transfers"] + 200 + amount
                wait_until(lambda: sim.truth()["transfers"] > passed)
                gather(server, 50)
        server.rpc("profile stop")
        server.rpc("profile save gmon.out")
        status = server.status()
    assert status["lost"] > 0
    assert sum(flat_profile(sim.elf, "gmon.out").percents.values()) == pytest.approx(100, abs=0.1)
    assert debug_state(sim) == found


@pytest.mark.parametrize("method", METHODS)
def test_a_stall_that_outlasts_the_probe_s_patience_is_survived(start_sim, method):
    sim = start_sim(breaches_allowed=True)
    with serve(sim) as server:
        server.rpc(f"profile start -method {method} -budget 100")
        gather(server, 100)
        sim.fault("wait", 20_000, after=41)
        wait_until(lambda: server.status()["lost"] > 0)
        gather(server, 100)
        server.rpc("profile stop")
    assert sim.truth()["state"] == "running"


@pytest.mark.parametrize("fault", ["slow-halt", "slow-register"])
def test_a_slow_core_is_polled_and_loses_no_sample(start_sim, fault):
    sim = start_sim()
    sim.fault(fault, 700)
    with serve(sim) as server:
        status = sample(server, 100, "-method halt -budget 100")
    assert (status["lost"], status["samples"]) == (0, sim.truth()["halts"])
    assert sim.truth()["state"] == "running"


def test_a_core_that_turns_slow_gives_no_false_samples(start_sim):
    sim = start_sim("spin", breaches_allowed=True)
    with serve(sim) as server:
        server.rpc("profile start -method halt -budget 100")
        gather(server, 100)
        sim.fault("slow-halt", 20)
        wait_until(lambda: server.status()["lost"] > 0)
        gather(server, 100)
        server.rpc("profile stop")
        server.rpc("profile save gmon.out")
    assert flat_profile(sim.elf, "gmon.out").percents == {"spin": 100}


@pytest.mark.parametrize("method", METHODS)
def test_a_lost_link_is_retried_and_the_gap_left_out(start_sim, method):
    sim = start_sim(breaches_allowed=True)
    with serve(sim) as server:
        server.rpc(f"profile start -method {method} -budget 100")
        gather(server, 100)
        sim.fault("lost-link", after=37)
        server.wait_for_log("sampling is interrupted")
        broken = server.status()
        wait_until(lambda: server.status()["elapsed"] > broken["elapsed"] + 0.3)
        assert server.status()["seconds"] == broken["seconds"]
        sim.fault("lost-link", 0)
        gather(server, 100)
        server.rpc("profile stop")
    assert sim.truth()["state"] == "running"


def test_a_link_that_stays_lost_is_an_error_with_the_samples_kept(sim):
    with serve(sim) as server:
        server.rpc("profile start")
        gather(server, 1000)
        sim.fault("lost-link")
        server.wait_for_log("sampling is interrupted")
        assert "lost contact" in server.rpc.error_of("profile stop")
        server.rpc("profile save gmon.out")
    assert "heavy" in flat_profile(sim.elf, "gmon.out").percents


@pytest.mark.parametrize("method", METHODS)
def test_a_power_cycle_is_survived(start_sim, method):
    sim = start_sim(breaches_allowed=True)
    with serve(sim) as server:
        server.rpc(f"profile start -method {method} -budget 100")
        gather(server, 100)
        sim.fault("no-power")
        server.wait_for_log("sampling is interrupted")
        sim.fault("no-power", 0)
        gather(server, 100)
        server.rpc("profile stop")
        assert server.status()["invalid"] == 0
    assert sim.truth()["state"] == "running"


def test_pcsr_turns_the_dwt_on_again(sim):
    with serve(sim) as server:
        server.rpc("profile start")
        gather(server, 100)
        server.rpc("mww 0xE000EDFC 0")
        gather(server, 5000)
        assert server.status()["invalid"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_breakpoint_stops_the_core_for_good(sim, method):
    rare = symbols(sim.elf)["rare"].start
    with serve(sim) as server:
        server.rpc(f"profile start -method {method} -budget 100")
        gather(server, 100)
        server.rpc(f"bp {rare} 2 hw")
        wait_until(lambda: state(server) == "halted")
        server.rpc("profile stop")
        assert (sim.truth()["state"], sim.truth()["pc"]) == ("halted", rare)
        assert server.status()["invalid"] == 0


def test_halting_never_resumes_over_a_watchpoint(sim):
    rounds = symbols(sim.elf)["rounds"].start
    with serve(sim) as server:
        server.rpc("profile start -method halt -budget 100")
        gather(server, 100)
        server.rpc(f"halt; wp {rounds} 4 w")
        for _ in range(10):
            before = sim.peek(rounds)
            server.rpc("resume")
            wait_until(lambda: state(server) == "halted")
            assert sim.peek(rounds) == before + 1


def test_a_vector_catch_holds_unless_it_falls_into_a_sample_s_own_halt(sim):
    """A third of the transfers lie within those halts. Blind batches would overrun all."""
    held = 0
    with serve(sim) as server:
        server.rpc("profile start -method halt -budget 100")
        gather(server, 100)
        server.rpc("mww 0xE000EDFC 1")
        for transfers in range(320, 350):
            seen = len(server.log)
            sim.fault("reset", after=transfers)
            wait_until(lambda: state(server) == "halted")
            at_reset = sim.truth()["pc"] == symbols(sim.elf)["reset_handler"].start
            assert at_reset or "it has run on a little" in server.log[seen:]
            held += at_reset
            server.rpc("resume")
    assert held >= 7


def test_an_external_halt_is_found_within_a_batch_and_honoured(sim):
    with serve(sim) as server:
        server.rpc("profile start -method halt -budget 100")
        gather(server, 100)
        # A request that comes during one of the profiler's own halts has no effect.
        wait_until(lambda: state(server) == "halted" or sim.fault("external-halt"))
        server.rpc("profile stop")
    assert sim.truth()["state"] == "halted"
