"""-from and -until."""
import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.sampling import debug_state, sample, serve, standard_errors, wait_until


@pytest.fixture
def sim(start_sim):
    return start_sim("phases", host_clock=True, packet_size=512)


def shares(sim, server):
    server.rpc("profile save gmon.out")
    return flat_profile(sim.elf, "gmon.out").percents


def run_to_the_end(server, options):
    server.rpc(f"profile start {options}")
    wait_until(lambda: server.status()["state"] == "stopped")


@pytest.mark.parametrize("method, count", [("auto", 3000), ("halt -budget 100", 500)])
def test_only_the_region_counts_from_its_very_start(sim, method, count):
    found = debug_state(sim)
    with serve(sim) as server:
        status = sample(server, count, f"-method {method} -elf {sim.elf} -from first -until other")
        server.wait_for_log("use breakpoints")
        percents = shares(sim, server)
        assert "halted due to" not in server.log
    assert max(standard_errors(percents, {"first": 25, "second": 75}, count).values()) <= 5
    assert status["invalid"] == 0
    assert (debug_state(sim), sim.truth()["breakpoints"]) == (found, 0)


def test_short_passes_on_a_slow_wire_are_sampled_evenly(sim):
    """A pass has 43 samples, and the accesses that end a burst take as long as 20."""
    with serve(sim, khz=1000) as server:
        run_to_the_end(server, f"-elf {sim.elf} -from first -until other -passes 60")
        assert shares(sim, server)["first"] == pytest.approx(25, abs=4)


def test_the_capture_ends_after_its_passes_and_the_core_runs_on(sim):
    addresses = symbols(sim.elf)
    with serve(sim) as server:
        run_to_the_end(server, f"-from {addresses['first'].start + 1} "
                               f"-until {addresses['other'].start} -passes 3")
        assert (sim.truth()["state"], sim.truth()["breakpoints"]) == ("running", 0)
        status = server.status()
    assert status["halts"] in (6, 7)  # both borders of each pass, and perhaps an end before them
    # A pass has 8000 cycles at 4 MHz, and a sample takes 46 clocks at 4 MHz. A busy host sends
    # shorter bursts, whose ends take some of those.
    assert 0.5 < status["samples"] / (3 * 8000 / 46) < 1.1


def test_until_alone_counts_from_where_a_halted_core_stands(start_sim):
    sim = start_sim("phases", halted=True, host_clock=True, packet_size=512, latency=1000)
    with serve(sim) as server:
        server.rpc(f"profile 100 gmon.out -elf {sim.elf} -until other")
        assert server.status()["elapsed"] < 100
        percents = shares(sim, server)
    assert percents == pytest.approx({"first": 25, "second": 75}, abs=2)
    assert (sim.truth()["state"], sim.truth()["pc"]) == ("halted", symbols(sim.elf)["other"].start)


def test_a_breakpoint_of_the_user_s_at_a_border_still_stops_the_core(sim):
    other = symbols(sim.elf)["other"].start
    with serve(sim) as server:
        server.rpc(f"halt; reg pc {symbols(sim.elf)['main'].start}; bp {other} 2 hw")
        server.rpc(f"profile start -elf {sim.elf} -from second -until other; resume")
        wait_until(lambda: "halted due to breakpoint" in server.log)
        server.rpc("profile stop")
        assert (sim.truth()["pc"], sim.truth()["breakpoints"]) == (other, 1)
        assert shares(sim, server)["second"] > 95


@pytest.mark.parametrize("options, cause", [
    ("-method pcsr -from 0x8000100", "promises not to halt"),
    ("-from first", "needs an ELF file"),
    ("-elf {elf} -until nowhere", "-until: there is no function 'nowhere'"),
    ("-elf {elf} -from unexpected_exception", "never reached")])
def test_a_region_that_cannot_work_is_an_error_that_leaves_no_trace(sim, options, cause):
    found = debug_state(sim)
    with serve(sim) as server:
        assert cause in server.rpc.error_of(f"profile 0.1 gmon.out {options.format(elf=sim.elf)}")
    assert debug_state(sim) == found
