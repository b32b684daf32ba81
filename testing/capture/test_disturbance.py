"""What sampling does to the firmware, and what the firmware does to sampling, changes no figure."""
import pytest

from harness.lockstep import CORE_HERTZ, Bench, build
from harness.sampling import standard_error

SEMIHOSTING = ["init", "arm semihosting enable"]


@pytest.fixture
def bench(start_sim):
    def start(board, program, flags="", **options):
        return Bench(start_sim, board, build(board, program, flags), **options)
    return start


def true_load(truth):
    return 100 - 100 * truth["sleep_cycles"] / truth["cycles"]


def undisturbed_load(start_sim, board, elf):
    sim = start_sim(elf, board=board)
    sim.run(0.2)
    return true_load(sim.truth())


@pytest.mark.parametrize("latency", [125, 1000])
@pytest.mark.parametrize("flags", ["", "--method halt --budget 30"])
def test_samples_travel_with_the_resume_after_semihosting(bench, flags, latency):
    result = bench("stm32f4", "caller_of_host", "-DSTRETCH=5000", latency=latency).record(
        3, flags, commands=SEMIHOSTING)
    assert result.rows["early"]["percent"] == pytest.approx(60, abs=2)
    assert result.ranking["seconds"] == pytest.approx(result.true_seconds, rel=0.04)


def test_a_semihosting_request_does_not_wait_for_a_long_burst(bench):
    board = bench("stm32f4", "caller_of_host", "-DSTRETCH=100000")
    result = board.record(1.5, commands=SEMIHOSTING)
    stopped = result.ranking["elapsed"] - result.true_seconds
    assert stopped / result.truth["halts"] < 0.007


def test_a_core_that_stops_at_a_bkpt_for_good_is_reported(bench):
    result = bench("stm32f4", "caller_of_host", "-DSTRETCH=100000").record(0.4)
    assert result.ranking["seconds"] == pytest.approx(0.1, rel=0.02)
    assert result.ranking["gaps"]["halted"] == pytest.approx(0.3, rel=0.05)
    assert "Warn" in result.log and "semihosting" in result.log


@pytest.mark.parametrize("work, period", [(20, 400), (500, 10_000), (4000, 40_000), (800, 1000)])
@pytest.mark.parametrize("board, flags", [("stm32f4", "--method halt"), ("stm32f4", "--stacks on"),
                                          ("rv32", "")])
def test_work_that_a_halt_sets_off_is_no_load(start_sim, bench, board, flags, work, period):
    sampled = bench(board, "superloop", f"-DWORK={work} -DPERIOD={period}")
    result = sampled.record(10, flags)
    load = undisturbed_load(start_sim, board, sampled.sim.elf)
    tolerance = 4 * standard_error(load, result.ranking["samples"])
    if board == "rv32":  # its timer runs on in halts
        tolerance += result.ranking["stopped_percent"]
    assert result.ranking["load"]["percent"] == pytest.approx(load, abs=tolerance)
    assert true_load(result.truth) < load + 12  # the budget holds the extra work back


def test_a_handler_that_starts_just_before_the_halt_is_not_asleep(bench):
    result = bench("stm32f4", "superloop", "-DWORK=2 -DPERIOD=200 -DHANDLER=10").record(
        3, "--method halt --budget 30")
    assert [name for name, row in result.rows.items() if row.get("asleep")] == ["main"]
    share = result.true_percent("systick_handler")
    assert result.rows["systick_handler"]["percent"] == pytest.approx(
        share, abs=4 * standard_error(share, result.ranking["samples"]))


@pytest.mark.parametrize("flags, seconds, points", [("--method halt --budget 20", 3, 2),
                                                    ("--stacks on", 20, 5)])
def test_halting_two_cores_leaves_their_waits_as_they_are(bench, flags, seconds, points):
    """Stops that the host decides may add to the waits, but no more than their budget."""
    result = bench("rp2040", "relay").record(seconds, f"--targets all {flags}")
    assert result.rows["await_turn"]["percent"] == pytest.approx(25, abs=points)


@pytest.mark.parametrize("commands, counts_in_sleep", [
    (["init", "mww 0xE0042004 0"], False), (["init", "mww 0xE0042004 7"], True)])
def test_cycles_go_to_sleep_only_if_the_counter_runs_in_it(bench, commands, counts_in_sleep):
    result = bench("stm32f4", "superloop", "-DWORK=5000 -DPERIOD=10000 -DCOUNT_CYCLES").record(
        1, commands=commands)
    true_work = result.truth["functions"]["work"]
    assert result.rows["work"]["cycles"] == pytest.approx(true_work, rel=0.01)
    asleep = 0.5 * CORE_HERTZ if counts_in_sleep else 0
    assert result.rows["main"]["cycles"] == pytest.approx(asleep, abs=0.01 * CORE_HERTZ)


def test_the_cycles_of_passes_are_exact(bench):
    result = bench("stm32f4", "superloop", "-DWORK=4000 -DPERIOD=5000 -DCOUNT_CYCLES").record(
        60, "--from work --until work --passes 50")
    assert result.ranking["cycles"] == pytest.approx(50 * 5000, abs=50)
