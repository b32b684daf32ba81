"""-method swo against the simulator's truth."""
import re

import pytest

from harness import probe_runs
from harness.firmware import firmware, symbols
from harness.gprof import flat_profile
from harness.lockstep import Bench
from harness.ocdprof import Server
from harness.reports import report
from harness.sampling import debug_state, errors, gather, sample, serve, wait_until
from harness.tasks import (HANDLER_HOMES, by_exception, capture, misplaced_percent, shares_by,
                           true_shares, with_kernel)

TPIU = "stm32f4x.tpiu"
CLOCK = f"{TPIU} configure -traceclk 4000000"
SWO = "-method swo"
TRCENA, TIMER_FIELDS = 1 << 24, 0x1FE


def ranking(server, sim):
    server.rpc(f"profile save run.pb.gz -elf {sim.elf}")
    return shares_by("symbol")


def worst_error(server, sim):
    return max(errors(ranking(server, sim), sim.shares()).values())


@pytest.mark.parametrize("program", ["mix", "tick"])
def test_shares_and_seconds_are_true_and_only_the_counter_is_left_on(start_sim, program):
    sim = start_sim(program)
    found = debug_state(sim)
    with serve(sim, CLOCK) as server:
        sim.clear()
        status = sample(server, 15_000, SWO)
        assert worst_error(server, sim) <= 1
        server.rpc("profile save gmon.out")
    assert flat_profile(sim.elf, "gmon.out").total == pytest.approx(status["seconds"], rel=0.02)
    assert status["seconds"] <= status["elapsed"]
    assert [status[key] for key in ("method", "halts", "lost", "invalid")] == ["swo", 0, 0, 0]
    left = debug_state(sim)
    assert (left["demcr"], left["dwt_ctrl"] & ~TIMER_FIELDS) == (TRCENA, found["dwt_ctrl"] | 1)
    assert (sim.truth()["halts"], {**left, "demcr": 0, "dwt_ctrl": found["dwt_ctrl"]}) == (0, found)


def test_a_counter_that_a_capture_left_on_is_not_taken_for_the_firmware_s(sim):
    for _ in range(2):
        with serve(sim, CLOCK) as server:
            assert sample(server, 100, SWO)["method"] == "swo"


@pytest.mark.parametrize("model, transport", [
    ("cmsis-dap", None), ("cmsis-dap-hid", None), ("cmsis-dap-hs", None), ("stlink-v2", None),
    ("stlink-v3", None), ("stlink-v2-j17", "hla_swd")])
def test_usb_probes_receive_it(usb, model, transport):
    probe = usb.attach(model, "tick")
    with probe_runs.serve(usb, probe, transport, CLOCK) as server:
        status = sample(server, 5000, SWO)
        assert ranking(server, probe.sim)["load"] == pytest.approx(30, abs=1)
    assert status["lost"] == 0


def test_st_link_goes_on_after_it_was_unplugged(usb):
    probe = usb.attach("stlink-v2-1")
    usb.expect_unplugging()
    with probe_runs.serve(usb, probe, None, CLOCK) as server:
        server.rpc(f"profile start {SWO}")
        gather(server, 100)
        probe.unplug()
        server.wait_for_log("sampling is interrupted")
        probe.plug()
        gather(server, 500)
        server.rpc("profile stop")


def test_firmware_in_step_with_the_dwt_is_not_aliased(start_sim):
    sim = start_sim("metronome")
    with serve(sim, CLOCK) as server:
        sample(server, 25_000, SWO)
        # Each fetch sees one phase only. Aliased, the share would be 0 or 100.
        assert ranking(server, sim)["systick_handler"] == pytest.approx(25, abs=7)


@pytest.mark.parametrize("rate", [100, 5000])
def test_rate_is_met(start_sim, rate):
    sim = start_sim(latency=10_000)
    with serve(sim, CLOCK) as server:
        server.rpc(f"profile start {SWO} -rate {rate}")
        gather(server, 10)
        sim.clear()
        before = server.status()["samples"]
        gather(server, 600 + rate)
        taken = server.status()["samples"] - before
        assert taken / sim.truth()["seconds"] == pytest.approx(rate, rel=0.2)


def test_sleep_is_measured(start_sim):
    sim = start_sim("sleeper")
    with serve(sim, CLOCK) as server:
        sim.clear()
        status = sample(server, 10_000, SWO)
    truth = sim.truth()
    assert status["asleep"] / status["samples"] == pytest.approx(
        truth["sleep_cycles"] / truth["cycles"], abs=0.01)


def test_exceptions_get_their_true_shares(start_sim):
    sim = start_sim(with_kernel())
    with serve(sim, CLOCK) as server:
        status = capture(sim, server, 30_000, f"{SWO} -exceptions on")
    assert status["lost"] > 0  # three handlers in a row overflow the FIFO
    assert max(errors(shares_by("exception"), true_shares(sim, by_exception)).values()) <= 1
    assert misplaced_percent(HANDLER_HOMES) < 1


def test_sleep_that_stops_the_clock_is_counted_all_the_same(start_sim):
    sim = start_sim("sleeper", host_clock=True, packet_size=512)
    with serve(sim, CLOCK) as server:
        server.rpc(f"mww 0xE0042004 0; profile 2 run.pb.gz {SWO}")
    truth = sim.truth()
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(
        100 - 100 * truth["sleep_cycles"] / truth["cycles"], abs=1)


def test_the_trace_clock_is_measured(start_sim):
    sim = start_sim("tick", lockstep=False, core_clock=1_000_000)
    with serve(sim) as server:
        sample(server, 2000, SWO)
        clock = server.wait_for_log(r"trace clock of ([\d.]+) MHz \(measured\)")[1]
        assert float(clock) == pytest.approx(1, rel=0.03)


def test_a_clock_that_stops_in_sleep_is_asked_for_and_one_that_runs_is_measured(start_sim):
    sim = start_sim("sleeper", lockstep=False, core_clock=1_000_000)
    with serve(sim) as server:
        refusal = server.rpc.error_of(f"mww 0xE0042004 0; profile start {SWO}")
        assert re.search("the core sleeps.*-traceclk", refusal)
        server.rpc("mww 0xE0042004 1")
        sample(server, 200, SWO)


def test_overflows_are_lost_and_explained(sim):
    with serve(sim, CLOCK + " -pin-freq 8000") as server:
        server.rpc(f"profile start {SWO}")
        wait_until(lambda: server.status()["lost"] >= 5)
        server.rpc("profile stop")
        server.wait_for_log("sends no fewer than")
        count = server.wait_for_log(r"overflowed (\d+) times.*sleep reads too high")[1]
        assert int(count) == server.status()["lost"]


def test_noise_a_full_buffer_and_a_reset_cost_samples_but_invent_none(sim):
    with serve(sim, CLOCK) as server:
        server.rpc(f"profile start {SWO}")
        for upset in (lambda: sim.fault("swo-noise", 300), lambda: sim.run(0.1),
                      lambda: sim.fault("reset"), lambda: server.rpc("halt; resume")):
            gather(server, 300)
            upset()
        gather(server, 300)
        server.rpc("profile stop")
        server.wait_for_log(r"bytes were garbled(.|\n)*buffer ran full")
        assert server.status()["lost"] > 0
        assert set(ranking(server, sim)) <= set(symbols(sim.elf))


def test_the_firmware_s_own_counter_and_output_are_left_alone(start_sim):
    sim = start_sim("stopwatch")
    sim.run(0.01)
    found = debug_state(sim)
    with serve(sim, CLOCK) as server:
        sim.clear()
        assert sample(server, 40_000, SWO)["method"] == "pcsr"
        assert "could keep step with the firmware's loops" in server.log
        assert worst_error(server, sim) <= 1
    assert sim.peek(symbols(sim.elf)["uneven"].start) == 0
    assert debug_state(sim) == found


def test_a_counter_that_firmware_starts_meanwhile_stays_on(start_sim):
    sim = start_sim("stopwatch", halted=True)
    with serve(sim, CLOCK) as server:
        server.rpc(f"profile start {SWO}; resume")
        gather(server, 200)
        server.rpc("profile stop")
    assert sim.truth()["registers"]["dwt_ctrl"] & 0x1FFF == 1


def test_samples_do_not_keep_step_with_firmware_that_starts_the_counter(start_sim):
    elf = firmware("stopwatch")
    result = Bench(start_sim, "stm32f4", elf, core_clock=4_000_000).record(
        1, "--method swo", commands=[CLOCK])
    assert result.ranking["method"] == "mixed" and "Warn" not in result.log
    for name in ("timed", "print"):
        assert result.rows[name]["percent"] == pytest.approx(result.true_percent(name), abs=0.7)


def test_the_port_s_events_run_in_order(sim):
    events = ["pre-enable", "post-enable", "pre-disable", "post-disable"]
    with serve(sim, "swo create chip.swo -dap stm32f4x.dap -traceclk 4000000",
               *(f"chip.swo configure -event {event} {{lappend seen {event}; "
                 "mmw 0xE0042004 0x20 0}" for event in events)) as server:
        server.rpc(f"profile start {SWO}; profile stop")
        assert server.rpc("set seen").split() == events


@pytest.mark.parametrize("commands", [
    ["tpiu config internal swo.bin uart off 4000000 1000000"],
    ["tpiu create chip.tpiu -dap chip.dap -ap-num 0", "init",
     "chip.tpiu configure -protocol uart -traceclk 4000000 -pin-freq 1000000", "chip.tpiu enable"]])
def test_both_generations_of_commands_set_it_up(sim, commands):
    with Server(*sim.adapter_commands(), "swd newdap chip cpu",
                "dap create chip.dap -chain-position chip.cpu",
                "target create chip.cpu cortex_m -dap chip.dap", *commands) as server:
        server.rpc("mww 0xE0042004 0x20")
        sample(server, 200, SWO)
        server.wait_for_log("1000000 baud from a trace clock of 4 MHz")


@pytest.mark.parametrize("setting, cause", [
    ("-traceclk 3000000", "wrong baud rate"), ("-traceclk 1294000", "wrong baud rate"),
    ("-traceclk 4000000 -event pre-enable {}", "nothing arrives over SWO")])
def test_a_capture_without_samples_names_the_cause(sim, setting, cause):
    with serve(sim, f"{TPIU} configure {setting}") as server:
        server.rpc(f"profile start {SWO}")
        server.wait_for_log(cause)
        assert cause in server.rpc.error_of("profile stop; profile save gmon.out")


def test_refusals_leave_the_core_as_it_was(start_sim):
    sim = start_sim(halted=True)
    found = debug_state(sim)
    with serve(sim) as server:
        for command, cause in [
                (f"profile start {SWO}", "cannot be measured.*-traceclk"),
                (f"profile start {SWO} -from 0x8000100", "promises not to halt"),
                (f"profile start {SWO} -stacks on -elf {sim.elf}", "promises not to halt"),
                (f"profile start {SWO} -tasks on -elf {sim.elf}", "do not tell the task"),
                (f"{TPIU} configure -traceclk 4MHz; profile start {SWO}", "-traceclk"),
                (f"{CLOCK} -pin-freq 10; profile start {SWO}", "no baud rate up to 10 "),
                (f"{TPIU} configure -protocol manchester; profile start {SWO}", "-protocol uart")]:
            assert re.search(cause, server.rpc.error_of(command))
    assert debug_state(sim) == found


@pytest.mark.parametrize("model, transport, cause", [
    ("debugprobe", "swd", "firmware has no SWO"), ("cmsis-dap", "jtag", "select SWD"),
    ("jlink", "swd", "CMSIS-DAP or an ST-Link")])
def test_a_probe_without_it_says_so(usb, model, transport, cause):
    with probe_runs.serve(usb, usb.attach(model), transport, CLOCK) as server:
        assert cause in server.rpc.error_of(f"profile start {SWO}")
