"""Every kind of core, by every method, against the true cycles and the true clock."""
import pytest

from harness import riscv
from harness.lockstep import CORE_HERTZ, Bench, build
from harness.sampling import standard_error

# With its calls, a round of `periodic` takes a millisecond to within a few cycles.
SHAPES = {"steady": "", "periodic": "-DSHALLOW=300 -DDEEP=580",
          "phased": "-DSHALLOW=150000 -DDEEP=150000"}
CORES = {"cortex-m": ("stm32f4", {}), "cortex-a": ("cortex-a7", {}), "cortex-r": ("cortex-r5", {}),
         "aarch64": ("cortex-a53", {}), "rv32": ("rv32", {}),
         "rv64-program-buffer": ("rv64", {"riscv": riscv.PROGRAM_ONLY})}
SAMPLE_REGISTERS = ["cortex-m", "cortex-a", "aarch64"]
WAYS = [*((core, flags) for core in SAMPLE_REGISTERS
          for flags in ("--method pcsr", "--method pcsr --rate 2000")),
        *((core, "--method halt --budget 30") for core in CORES),
        *((core, "--method halt --stacks on --budget 50") for core in CORES)]


@pytest.fixture
def bench(start_sim):
    def start(core, program="shapes", flags="", **options):
        board, features = CORES[core]
        return Bench(start_sim, board, build(board, program, flags), khz=10000, **features,
                     **options)
    return start


def assert_true_share(result, function, truth=None):
    """Within four standard errors of independent samples. The seed is fixed."""
    truth = result.true_percent(function) if truth is None else truth
    tolerance = max(4 * standard_error(truth, result.ranking["samples"]), 0.5)
    assert result.rows[function]["percent"] == pytest.approx(truth, abs=tolerance)


def assert_all_time_is_accounted_for(ranking):
    stopped = ranking["stopped_percent"] / 100 * ranking["elapsed"]
    assert ranking["seconds"] + stopped + sum(ranking["gaps"].values()) == pytest.approx(
        ranking["elapsed"], rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("core, flags", WAYS)
def test_shares_and_seconds_are_true(bench, core, flags, shape):
    seconds = 0.3 if flags == "--method pcsr" else 1.2
    result = bench(core, flags=SHAPES[shape]).record(seconds, flags)
    assert_true_share(result, "deep")
    assert result.ranking["seconds"] == pytest.approx(result.true_seconds, rel=0.03)
    assert_all_time_is_accounted_for(result.ranking)
    assert result.ranking["lost"] == 0 and "Warn" not in result.log


@pytest.mark.parametrize("core, flags", [*((core, "") for core in CORES),
                                         ("cortex-m", "--stacks on"), ("rv32", "--stacks on")])
def test_halting_uses_its_budget_and_no_more(bench, core, flags):
    result = bench(core).record(3, f"--method halt {flags}")
    truly_stopped = 100 * (1 - result.true_seconds / result.ranking["elapsed"])
    assert 4 <= truly_stopped <= 5
    assert result.ranking["stopped_percent"] == pytest.approx(truly_stopped, abs=0.5)


@pytest.mark.parametrize("packet_size", [64, 512])
@pytest.mark.parametrize("core", ["cortex-a", "cortex-r", "aarch64", "rv64-program-buffer"])
def test_a_halt_that_needs_a_scratch_register_is_short_and_booked(bench, core, packet_size):
    result = bench(core, packet_size=packet_size).record(1, "--method halt --budget 30")
    ranking = result.ranking
    truly_stopped = ranking["elapsed"] - result.true_seconds
    assert truly_stopped / result.truth["halts"] <= 600e-6
    assert ranking["stopped_percent"] / 100 * ranking["elapsed"] == pytest.approx(
        truly_stopped, rel=0.03)


@pytest.mark.parametrize("method, rate", [("pcsr", 20), ("pcsr", 20_000), ("halt", 300)])
def test_the_rate_is_kept(bench, method, rate):
    ranking = bench("cortex-m").record(2, f"--method {method} --rate {rate}").ranking
    assert ranking["samples"] == pytest.approx(rate * ranking["elapsed"], rel=0.02, abs=1.5)


def test_a_deep_stack_weighs_no_less_than_a_shallow_one(bench):
    """Deep stacks stop the core for longer, so the budget allows fewer of them."""
    result = bench("cortex-m", flags="-DSHALLOW=1000000 -DDEEP=1000000").record(
        6, "--method halt --stacks on")
    assert result.rows["deep"]["samples"] < 0.8 * result.rows["shallow"]["samples"]
    assert result.rows["deep"]["percent"] == pytest.approx(result.true_percent("deep"), abs=2)


def test_the_same_seed_replays_a_capture(bench):
    first, again, other = (bench("cortex-m").record(0.3, "--method halt", seed=seed).rows["deep"]
                           for seed in (7, 7, 8))
    assert first == again != other


@pytest.mark.parametrize("stalls", ["0.2 0.8 1 1", "0.2 0.09 0.1 9"])
@pytest.mark.parametrize("flags", ["--method pcsr", "--method pcsr --rate 1000", "--method halt"])
def test_a_stall_of_the_host_is_a_gap(bench, flags, stalls):
    """The stalls fall into `shallow`, which runs for the first 1.2 s."""
    result = bench("cortex-m", flags="-DSHALLOW=1200000 -DDEEP=5000000").record(
        1.8, flags, stalls=stalls)
    true_deep = result.truth["functions"]["deep"] / CORE_HERTZ
    assert result.rows["deep"]["seconds"] == pytest.approx(true_deep, abs=0.03)
    assert 0.5 < result.ranking["gaps"]["host"] < 0.82
    assert_all_time_is_accounted_for(result.ranking)


REGION = "--from first --until other"
REGION_WAYS = [*((core, "") for core in SAMPLE_REGISTERS),
               # A halt takes effect at the next cycle, here up to 1 µs late. At a Cortex-M's
               # 17,000 halts a second that alone would use up the bound.
               *((core, f"--method halt --budget {30 if core == 'cortex-m' else 50}")
                 for core in CORES),
               ("cortex-m", "--rate 100"), ("cortex-m", "--method halt --stacks on --budget 50")]


@pytest.mark.parametrize("core, flags", REGION_WAYS)
def test_passes_are_sampled_from_their_start_and_timed(bench, core, flags):
    """A pass takes 8 ms, the first quarter of it in `first`."""
    board = bench(core, "phases", "-DOTHER_CYCLES=500")
    result = board.record(60, f"{REGION} --passes 100 {flags}")
    assert_true_share(result, "first", 25)
    assert "other" not in result.rows
    passes = result.ranking["passes"]
    assert passes["count"] == 100
    assert passes["mean"] == pytest.approx(0.008, rel=0.03)
    assert result.ranking["seconds"] == pytest.approx(0.8, rel=0.03)
    assert_all_time_is_accounted_for(result.ranking)
