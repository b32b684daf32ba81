"""Tasks and sleep on the cores that are sampled by pausing them."""
import pytest

from harness import application, qemu, riscv, sampling
from harness.firmware import firmware
from harness.ocdprof import Server, run
from harness.reports import report
from harness.tasks import (DEMO_KERNEL, TASK_HOMES, capture, misplaced_percent, shares_by,
                           with_kernel)

SAMPLES = 250
TASKS = "-tasks on -budget 100"
SHARES = {"first": 50, "second": 30, "IDLE": 20}


def start(start_sim, board, flags, program="lookalike", **options):
    """The board, the way to serve it, and what a debugger must leave as it found it."""
    if board in riscv.RAM:
        elf = firmware(program, board=board, flags=flags.split())
        serve, state = riscv.serve, riscv.debug_state
    else:
        elf = application.application(board, program, flags)
        serve, state = application.serve, application.untouched
    sim = start_sim(elf, board=board, packet_size=512, **options)
    sim.run(0.01)
    return sim, lambda *commands: serve(sim, board, *commands), lambda: state(sim)


def assert_shares(expected):
    measured = shares_by("task")
    assert measured.keys() == expected.keys()
    assert max(sampling.standard_errors(measured, expected, SAMPLES).values()) < 5


@pytest.mark.parametrize("board, options", [
    ("cortex-a8", ""), ("cortex-r5", "-stacks on"), ("cortex-a53", "-stacks on"), ("rv32", ""),
    ("rv64", "-stacks on")])
def test_tasks_are_named(start_sim, board, options):
    sim, serve, state = start(start_sim, board, "-DFREERTOS")
    found = state()
    with serve() as server:
        assert capture(sim, server, SAMPLES, f"{TASKS} {options}")["method"] == "halt"
        assert "by halting it" in server.log
    assert_shares(SHARES)
    ranking = report("run.pb.gz")
    assert ranking["load"]["percent"] == pytest.approx(100 - shares_by("task")["IDLE"])
    assert state() == found


def test_a_name_may_be_a_constant_behind_a_wide_pointer(start_sim):
    sim, serve, _ = start(start_sim, "rv64", "")
    with serve("profile kernel own -current scheduler.running -name about.label") as server:
        capture(sim, server, SAMPLES, TASKS)
    assert_shares({"first": 50, "second": 30, "lazy": 20})


def test_tasks_are_right_through_a_gdb_server(start_sim):
    sim = start_sim(with_kernel(), packet_size=512)
    sim.run(0.01)
    with sampling.serve(sim) as other:
        with Server(*qemu.config(other.port("gdb")), DEMO_KERNEL) as server:
            capture(sim, server, 100, TASKS)
    assert misplaced_percent(TASK_HOMES) == 0


def test_a_wild_pointer_is_not_followed(start_sim):
    sim, serve, _ = start(start_sim, "cortex-a7", "-DFREERTOS -DWILD")
    with serve() as server:
        capture(sim, server, SAMPLES, TASKS)
        assert server.log.count("not known to be memory") == 1
    assert_shares({"first": 25, "second": 15, "IDLE": 10, "(unknown)": 25, "(none)": 25})


@pytest.mark.parametrize("address, options, name", [
    (0x10018000, "", "second"),  # between the data and stack_top
    (0x10008000, "", "(unknown)"), (0x10008000, "-stack-memory 0x10008000-0x10009000", "second")])
def test_a_task_on_the_heap_is_read_if_that_is_known_memory(start_sim, address, options, name):
    sim, serve, _ = start(start_sim, "cortex-a9", f"-DFREERTOS -DHEAP={address}")
    with serve() as server:
        capture(sim, server, 80, f"{TASKS} {options}")
    assert shares_by("task").keys() == {"first", name, "IDLE"}


def test_what_a_core_cannot_tell_is_refused(start_sim):
    sim, serve, state = start(start_sim, "cortex-a9", "-DFREERTOS")
    with serve() as server:
        command = f"profile start -elf {sim.elf}"
        assert "only while it is halted" in server.rpc.error_of(f"{command} -method pcsr {TASKS}")
        assert "needs a Cortex-M" in server.rpc.error_of(f"{command} -exceptions on")
    assert sim.truth()["halts"] == 0


def test_a_hart_s_sleep_is_inferred_from_its_code(start_sim):
    sim, serve, _ = start(start_sim, "rv32", "", "sleeper", host_clock=True)
    with serve() as server:
        capture(sim, server, 1000, "-budget 5")
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(11, abs=5)
    assert run("report", "run.pb.gz").stdout.splitlines()[0].endswith("inferred from the code)")
