"""Error bars of real captures. The seeds are fixed; testing/bench/error_bars.py takes many more."""
import pytest

from harness.error_bars import PHASED, PHASED_ROUND, long_run_shares, repeat
from harness.lockstep import CORE_HERTZ, Bench, build
from harness.reports import report

FREEZE_TIMER = "mmw 0xE0042008 1 0"


@pytest.mark.parametrize("options", ["-method pcsr -rate 4000", "-method halt", "-method swo"])
def test_a_period_of_the_firmware_is_not_taken_for_noise(start_sim, options):
    """The spread of sixteenths of such a run would give a bar of 4 points."""
    elf = build("stm32f4", "shapes", PHASED)
    truths = long_run_shares(start_sim(elf, core_clock=CORE_HERTZ), ["deep"], 5)
    bars = repeat(Bench(start_sim, "stm32f4", elf), truths, 8, 20.4 * PHASED_ROUND, options)["deep"]
    assert sum(bars.covered) >= 7
    assert bars.width <= 3 * bars.spread


def test_checks_for_sleep_do_not_keep_step_with_the_firmware(start_sim):
    """Nothing is sampled during one. At this clock, three of their intervals make about a round."""
    bench = Bench(start_sim, "stm32f4", build("stm32f4", "mix"), khz=1000)
    truths = long_run_shares(start_sim("mix", core_clock=CORE_HERTZ), ["heavy", "light"], 2)
    bars = repeat(bench, truths, 20, 0.5, "-method pcsr")
    assert sum(bars["heavy"].covered + bars["light"].covered) >= 36


def timer_capture(start_sim, flags, **options):
    bench = Bench(start_sim, "stm32f4", build("stm32f4", "timer", flags))
    return bench.record(2, "--method halt --budget 20 -o run.pb.gz", **options)


@pytest.mark.parametrize("flags, load", [("", 30), ("-DSLEEPS -DLOAD=70", 70)])
def test_the_bar_covers_a_timer_that_runs_on_in_halts(start_sim, flags, load):
    result = timer_capture(start_sim, flags)
    ran = 1 - result.ranking["stopped_percent"] / 100
    assert result.true_percent("work") == pytest.approx(load / ran, abs=1)
    assert result.true_percent("work") > load + 5
    for name, truth in ("work", load), ("rest", 100 - load):
        row = result.rows[name]
        assert abs(row["percent"] - truth) <= row["error"] < 20
    saved = report("run.pb.gz", "--elf", build("stm32f4", "timer", flags), "--by", "symbol")
    assert {row["name"]: row["error"] for row in saved["rows"]} == pytest.approx(
        {name: row["error"] for name, row in result.rows.items()})


def test_the_simulated_timer_can_be_frozen_in_halts(start_sim):
    result = timer_capture(start_sim, "", commands=["init", FREEZE_TIMER])
    assert result.true_percent("work") == pytest.approx(30, abs=0.5)


def test_firmware_without_interrupts_gets_no_allowance_for_timers(start_sim):
    bench = Bench(start_sim, "stm32f4", build("stm32f4", "mix"))
    assert bench.record(2, "--method halt --budget 20").rows["heavy"]["error"] < 1
