"""Tasks, exceptions and sleep, against the simulator's truth."""
import json
from pathlib import Path

import pytest

from harness.firmware import firmware
from harness.ocdprof import Server, run
from harness.reports import report
from harness.sampling import debug_state, errors, sample, serve, standard_errors
from harness.tasks import (DEMO_KERNEL, EXCEPTIONS, HANDLER_HOMES, TASK_HOMES, asleep_percent,
                           by_exception, by_task, capture, follow_tasks, load_percent,
                           misplaced_percent, shares_by, true_shares, with_kernel)

OWN_KERNEL = "profile kernel own -current scheduler.running -name about.label -idle laz."


def test_tasks_interrupts_and_sleep_without_a_halt(start_sim):
    sim = start_sim(with_kernel(), packet_size=512)
    follow_tasks(sim)
    before = debug_state(sim)
    with serve(sim, DEMO_KERNEL) as server:
        status = capture(sim, server, 30_000)
        server.rpc("profile save run.html; profile save callgrind.out")
    assert (status["method"], sim.truth()["halts"], debug_state(sim)) == ("pcsr", 0, before)
    assert max(errors(shares_by("task"), true_shares(sim, by_task)).values()) < 1
    assert 100 * status["asleep"] / status["samples"] == pytest.approx(asleep_percent(sim), abs=1)
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(load_percent(sim), abs=1)

    # Two of the handlers are over long before the probe can make its next access.
    assert shares_by("exception") == pytest.approx(true_shares(sim, by_exception), rel=0.3, abs=0.5)
    assert misplaced_percent(TASK_HOMES) < 3.5 and misplaced_percent(HANDLER_HOMES) < 10
    for name in ("run.html", "callgrind.out"):
        assert all(frame in Path(name).read_text() for frame in ("[task left]", EXCEPTIONS[16]))


@pytest.mark.parametrize("options, count, halt_microseconds", [
    ("", 1500, 0), ("-stacks on", 400, 0), ("-stacks on", 150, 200)])
def test_halting_gives_each_sample_its_exact_context(start_sim, options, count, halt_microseconds):
    sim = start_sim(with_kernel(flags=["-DSPIN"]), packet_size=512)
    follow_tasks(sim)
    sim.fault("slow-halt", halt_microseconds)
    with serve(sim, DEMO_KERNEL) as server:
        status = capture(sim, server, count, f"-tasks on -method halt -budget 100 {options}")
    # In mid-switch a stack still leads into the old task.
    assert misplaced_percent(TASK_HOMES | HANDLER_HOMES) <= (2 if options else 0)
    truth = true_shares(sim, by_task)
    assert max(standard_errors(shares_by("task"), truth, status["samples"]).values()) < 6
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(100 - shares_by("task")["idle"])
    assert "; in the idle task " in run("report", "run.pb.gz").stdout.splitlines()[0]
    assert "wakes it from sleep" in server.log
    if options:
        assert "[task left];run_task;left;left_work" in Path("run.folded").read_text()


def test_a_core_that_wakes_just_before_its_halt_counts_as_load(start_sim):
    sim = start_sim(with_kernel(), packet_size=512)
    with serve(sim, DEMO_KERNEL, khz=500) as server:  # so slow that many do
        capture(sim, server, 1000, "-tasks on -method halt -budget 100")
    load = report("run.pb.gz")["load"]["percent"]
    assert load == pytest.approx(100 - shares_by("task")["idle"], abs=0.5)


def test_memory_that_reads_as_zeros_in_sleep_makes_up_no_tasks(start_sim):
    sim = start_sim(with_kernel(), packet_size=512)
    follow_tasks(sim)
    sim.fault("memory-sleeps")
    with serve(sim, DEMO_KERNEL) as server:
        capture(sim, server, 4000, warm_up=2000)  # until each name has been read while awake
    shares = shares_by("task")
    shares["idle"] = shares.get("idle", 0) + shares.pop("(none)")
    assert shares.pop("(unknown)", 0) < 2
    assert shares == pytest.approx(true_shares(sim, by_task), abs=3)


def test_an_interrupt_is_named_through_zephyrs_dispatcher(start_sim):
    sim = start_sim("dispatcher")
    with serve(sim) as server:
        capture(sim, server, 300, "-exceptions on")
    assert shares_by("exception") == pytest.approx(
        {"Thread": 50, "IRQ 0 (receive)": 30, "IRQ 1 (transmit)": 20}, abs=12)


def test_exceptions_need_no_elf_until_the_report(start_sim):
    sim = start_sim("tick")
    with serve(sim) as server:
        sample(server, 3000, "-exceptions on")
        assert "SysTick\n" in server.rpc("profile report -by exception")
        assert EXCEPTIONS[15] in server.rpc(f"profile report -by exception -elf {sim.elf}")


def test_tasks_that_share_a_control_block_stay_apart(start_sim):
    sim = start_sim(with_kernel("recycler"), packet_size=512)
    follow_tasks(sim)
    with serve(sim, DEMO_KERNEL.replace("-serial serial", "")) as server:
        capture(sim, server, 5000, warm_up=10_000)
    assert max(errors(shares_by("task"), true_shares(sim, by_task)).values()) < 2
    assert misplaced_percent({"long_job": "[task long]", "short_job": "[task short]"}) < 5


@pytest.mark.parametrize("flags, names", [
    ("-DFREERTOS -gdwarf-2", "first second IDLE"),
    ("-DFREERTOS -DSMP -flto", "first second IDLE"),
    ("-DZEPHYR -DCONFIG_THREAD_NAME", "first second idle"),
    ("-DZEPHYR", "first_block second_block z_idle_threads"),
    ('-DSECOND_NAME=""', "first second_block lazy")])
def test_layouts_come_from_the_debug_information(start_sim, flags, names):
    sim = start_sim(firmware("lookalike", flags=flags.split()), packet_size=512)
    with serve(sim, OWN_KERNEL) as server:
        capture(sim, server, 2000)
    assert shares_by("task") == pytest.approx(dict(zip(names.split(), (50, 30, 20))), abs=3)
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(80, abs=3)


def test_a_pointer_may_be_cast_to_its_control_block(start_sim):
    sim = start_sim(firmware("lookalike", flags=["-DUNTYPED"]), packet_size=512)
    with serve(sim, OWN_KERNEL.replace("running", "untyped -type Block")) as server:
        capture(sim, server, 2000)
    assert shares_by("task") == pytest.approx({"first": 50, "second": 30, "lazy": 20}, abs=3)


def test_names_are_untrusted_bytes(start_sim):
    unterminated = r'-DSECOND_NAME="\033[2J;\n\377<b>"'
    sim = start_sim(firmware("lookalike", flags=["-DFREERTOS", unterminated]))
    with serve(sim) as server:
        capture(sim, server, 500)
        text = server.rpc("profile report -by task")
        server.rpc("profile save run.folded; profile save run.html")
    assert "\033" not in text and r"\x1b[2J;\x0a\xff<b>" in text
    assert all(line.startswith("[task ") for line in Path("run.folded").read_text().splitlines())
    assert "\\xff<b>" not in Path("run.html").read_text()


@pytest.mark.parametrize("options", ["-method pcsr", "-method halt", "-stacks on"])
def test_a_wild_pointer_is_not_followed(start_sim, options):
    sim = start_sim(firmware("lookalike", flags=["-DFREERTOS", "-DWILD"]), packet_size=512)
    before = debug_state(sim)
    with serve(sim) as server:
        capture(sim, server, 400, f"-tasks on -budget 100 {options}")
    assert shares_by("task") == pytest.approx(
        {"first": 25, "second": 15, "IDLE": 10, "(unknown)": 25, "(none)": 25}, abs=12)
    assert (debug_state(sim), sim.truth()["peripheral_reads"]) == (before, 0)


@pytest.mark.parametrize("fault", ["bus-error", "parity", "reset"])
def test_a_capture_of_tasks_outlasts_a_fault(start_sim, fault):
    sim = start_sim(with_kernel())
    with serve(sim, DEMO_KERNEL) as server:
        sim.fault(fault, after=8000)
        capture(sim, server, 3000)
    assert shares_by("task")["left"] == pytest.approx(30, abs=4)


def test_a_kernel_with_one_current_task_runs_on_the_first_core(start_sim):
    sim = start_sim(with_kernel(board="rp2040"), board="rp2040")
    with Server(*sim.adapter_commands(), "source [find target/rp2040.cfg]", DEMO_KERNEL) as server:
        capture(sim, server, 2000, "-tasks on -targets all")
    assert "no current task for rp2040.core1" in server.log
    assert shares_by("task")["[not measured]"] == pytest.approx(50, abs=10)


def test_what_stands_in_the_way_is_named(start_sim):
    sim = start_sim(firmware("lookalike"))
    start = f"profile start -tasks on -elf {sim.elf}"
    cases = [
        ("profile start -tasks on", "needs the firmware's ELF"),
        (start, "finds no kernel"),
        ("profile kernel own -name label", "-current must name"),
        ("profile kernel own -current x -idle (", "regular expression"),
        (f"profile kernel own -current misspelt; {start}", "looked for own (misspelt)"),
        (f"profile kernel own -current scheduler.ticks; {start}", "is not a pointer"),
        (f"profile kernel own -current {{z_idle_threads[1]}}; {start}", "no element [1]"),
        (f"{OWN_KERNEL} -name title; {start}", "no member 'title'"),
        (f"{OWN_KERNEL} -type Brick; {start}", "no structure 'Brick'"),
        (f"{OWN_KERNEL} -nesting depth; {start}", "depth is not a variable"),
        (f"{OWN_KERNEL} -name number; {start}", "neither characters nor"),
        (f"{OWN_KERNEL}; {start}@0x20000000", "where peripherals may be")]
    before = debug_state(sim)
    with serve(sim) as server:
        for script, cause in cases:
            assert cause in server.rpc(f"catch {{{script}}} message; set message")
        assert server.status()["state"] == "idle"
    assert debug_state(sim) == before


@pytest.mark.parametrize("program", ["sleeper", "handler_only", "tick"])
def test_plain_sampling_measures_sleep_without_an_elf(start_sim, program):
    sim = start_sim(program, packet_size=512)
    with serve(sim) as server:
        status = sample(server, 60_000)
        server.rpc("profile save run.json")
    ranking = json.loads(Path("run.json").read_text())
    assert (ranking["sleep"], ranking["asleep"]) == ("measured", status["asleep"])
    assert ranking["load"]["percent"] == pytest.approx(100 - asleep_percent(sim), abs=1)
    assert sim.truth()["halts"] == 0
