"""What a capture measures, against the simulator's truth, as gprof reads it."""
import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.ocdprof import batch, tcl_dict
from harness.reports import counted_shares
from harness.sampling import (debug_state, errors, gather, sample, serve, standard_errors,
                              wait_until)

FAST_HALTING = "-method halt -budget 100"


def gprof_shares(sim, server, *bounds):
    server.rpc(f"profile save gmon.out {' '.join(map(str, bounds))}")
    return flat_profile(sim.elf, "gmon.out")


@pytest.mark.parametrize("program, driver, transport", [
    ("mix", "cmsis-dap", "swd"), ("spin", "cmsis-dap", "swd"), ("ram", "cmsis-dap", "jtag"),
    ("tick", "remote_bitbang", "swd"), ("mix", "remote_bitbang", "jtag")])
def test_pcsr_finds_the_true_shares_without_a_halt(start_sim, program, driver, transport):
    sim = start_sim(program, host_clock=driver == "cmsis-dap")
    found = debug_state(sim)
    with serve(sim, driver=driver, transport=transport) as server:
        sim.clear()
        status = sample(server, 100_000)
        truth = sim.shares()
        profile = gprof_shares(sim, server)
        shares = profile.percents if driver == "cmsis-dap" else counted_shares(server, sim)
    assert (status["method"], status["halts"], status["invalid"]) == ("pcsr", 0, 0)
    assert max(errors(shares, truth).values()) <= 0.5
    assert profile.total == pytest.approx(status["seconds"], rel=0.01, abs=0.01)
    assert (sim.truth()["halts"], debug_state(sim)) == (0, found)


@pytest.mark.parametrize("program, driver, transport", [
    ("mix", "cmsis-dap", "swd"), ("spin", "cmsis-dap", "swd"), ("ram", "cmsis-dap", "jtag"),
    ("tick", "remote_bitbang", "swd"), ("mix", "remote_bitbang", "jtag")])
def test_halting_finds_the_true_shares_and_counts_its_halts(start_sim, program, driver, transport):
    sim = start_sim(program, host_clock=driver == "cmsis-dap")
    found = debug_state(sim)
    with serve(sim, driver=driver, transport=transport) as server:
        sim.clear()
        status = sample(server, 4000, FAST_HALTING)
        truth = sim.shares()
        profile = gprof_shares(sim, server)
        shares = profile.percents if driver == "cmsis-dap" else counted_shares(server, sim)
    # Five, where a person would take four: this runs often enough to meet rare events.
    assert max(standard_errors(shares, truth, status["samples"]).values()) <= 5
    assert profile.total == pytest.approx(status["seconds"], rel=0.01, abs=0.01)
    assert status["samples"] == status["halts"] == sim.truth()["halts"]
    assert status["seconds"] <= status["elapsed"] * (1 - status["stopped_percent"] / 100) + 1e-4
    assert debug_state(sim) == found


def test_a_range_changes_no_function_s_seconds(sim):
    medium = symbols(sim.elf)["medium"]
    with serve(sim) as server:
        sample(server, 50_000)
        whole = gprof_shares(sim, server)
        part = gprof_shares(sim, server, medium.start, medium.stop)
    assert part.seconds == {"medium": whole.seconds["medium"]}


def test_profile_in_a_config_file_samples_for_the_whole_time(sim):
    log = batch(*sim.adapter_commands(), "source [find target/stm32f4x.cfg]", "init",
                "profile 1.5 gmon.out", "echo [profile status]").stderr
    status = tcl_dict(next(line for line in log.splitlines() if line.startswith("state ")))
    assert status["elapsed"] >= 1.5
    assert flat_profile(sim.elf, "gmon.out").total == pytest.approx(status["seconds"], rel=0.01)


@pytest.mark.parametrize("pcsr, reason", [("absent", "no PC sample register"),
                                          ("stub", "gives no addresses")])
def test_auto_halts_where_it_must_and_says_so(start_sim, pcsr, reason):
    with serve(start_sim(pcsr=pcsr)) as server:
        assert sample(server, 10)["method"] == "halt"
        server.wait_for_log(f"{reason}.*\n.*by halting it")


def test_pcsr_is_refused_on_a_core_without_one(start_sim):
    sim = start_sim(pcsr="absent")
    with serve(sim) as server:
        assert "no PC sample register" in server.rpc.error_of("profile 1 gmon.out -method pcsr")
    assert sim.truth()["halts"] == 0


def test_words_that_are_no_address_are_counted_apart(start_sim):
    with serve(start_sim(pcsr="stub")) as server:
        status = sample(server, 100, "-method pcsr")
        assert "without an address" in server.rpc.error_of("profile save gmon.out")
    assert status["invalid"] == status["samples"]


def test_halting_tells_sleep_from_work(start_sim):
    sim = start_sim("sleeper")
    with serve(sim) as server:
        sim.clear()
        status = sample(server, 3000, FAST_HALTING)
    truth = sim.truth()
    assert status["asleep"] / status["samples"] == pytest.approx(
        truth["sleep_cycles"] / truth["cycles"], abs=0.08)


@pytest.mark.parametrize("method", ["pcsr", "halt"])
def test_a_timed_capture_runs_a_halted_core_and_halts_it_again(start_sim, method):
    sim = start_sim(halted=True)
    with serve(sim) as server:
        server.rpc(f"catch {{profile 0.3 gmon.out -method {method}}}")
        assert server.rpc("stm32f4x.cpu curstate") == "halted"
    assert sim.truth()["state"] == "halted"
    assert sim.truth()["cycles"] > 0


@pytest.mark.parametrize("method", ["pcsr", "halt"])
def test_a_background_capture_samples_only_while_the_core_runs(start_sim, method):
    sim = start_sim(halted=True)
    with serve(sim) as server:
        server.rpc(f"profile start -method {method}")
        wait_until(lambda: server.status()["elapsed"] > 0.2)
        assert (server.status()["samples"], server.status()["seconds"]) == (0, 0)
        assert sim.truth()["cycles"] == 0

        server.rpc("resume")
        gather(server, 100)
        server.rpc("halt")
        before = server.status()
        wait_until(lambda: server.status()["elapsed"] > before["elapsed"] + 0.2)
        server.rpc("profile stop")
        after = server.status()
    assert (after["samples"], after["seconds"]) == (before["samples"], before["seconds"])
    assert (after["invalid"], sim.truth()["state"]) == (0, "halted")


def test_runs_add_up_until_a_reset(sim):
    with serve(sim) as server:
        first = sample(server, 1000)
        both = sample(server, 50, FAST_HALTING)
        assert both["samples"] == first["samples"] + both["halts"]
        assert both["seconds"] > first["seconds"]
        assert both["method"] == "mixed"
        server.rpc("profile reset")
        assert server.status()["samples"] == 0
