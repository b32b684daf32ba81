"""The CPU load under kernels that spin, and whose tasks each core gets."""
import pytest

from harness import qemu, sampling
from harness.firmware import in_ram, start_in_ram
from harness.lockstep import Bench, build
from harness.ocdprof import Server
from harness.reports import percents, report
from harness.tasks import capture, shares_by

FIRST_CORE = {"first": 50, "second": 30, "IDLE": 20}
NO_TASKS = {"[not measured]": 100}


def idler(start_sim, board, kernel):
    # A hart's timer runs on in a halt, so there a tick has to be much longer than one.
    clock = 4_000_000 if board == "stm32f4" else 100_000
    return Bench(start_sim, board, build(board, "idler", kernel), core_clock=clock, latency=50)


@pytest.mark.parametrize("board, kernel, flags", [
    ("stm32f4", "-DTHREADX", "--rate 8000"),
    ("stm32f4", "-DTHREADX", "--method halt --budget 30"),
    ("rv32", "-DTHREADX", "--budget 5"),
    ("rv32", "-DFREERTOS", "--budget 5"),
    ("cortex-a9", "-DFREERTOS", "--budget 5"),
    ("cortex-a53", "-DFREERTOS", "--budget 5")])
def test_interrupts_are_load_and_a_spinning_kernel_is_none(start_sim, board, kernel, flags):
    bench = idler(start_sim, board, kernel)
    result = bench.record(1 if board == "stm32f4" else 20, f"--tasks on -o run.pb.gz {flags}")
    work, interrupts = result.true_percent("work"), result.true_percent("on_tick")
    truth = {"worker": work, "[interrupts]": interrupts,
             "(idle)" if "THREADX" in kernel else "IDLE": 100 - work - interrupts}
    # The truth leaves out the way into a handler and out of it, which is under 1 point.
    margin = 1 + 4 * sampling.standard_error(50, result.ranking["samples"])
    assert margin < 11
    shares = shares_by("task")
    assert shares.pop("(none)", 0) < 0.2
    assert shares == pytest.approx(truth, abs=margin)
    assert result.ranking["load"]["percent"] == pytest.approx(work + interrupts, abs=margin)


@pytest.mark.parametrize("kernel, flags", [
    ("-DTHREADX", ""), ("-DTHREADX", "--exceptions on"), ("-DFREERTOS", "")])
def test_a_known_idle_loop_is_no_load_without_tasks(start_sim, kernel, flags):
    result = idler(start_sim, "stm32f4", kernel).record(0.5, f"-o run.pb.gz {flags}")
    load = result.true_percent("work") + result.true_percent("on_tick")
    assert report("run.pb.gz")["load"]["percent"] == pytest.approx(load, abs=1.5)


def test_a_cortex_m_behind_a_gdb_server_tells_its_exception(start_sim):
    sim = start_sim(build("stm32f4", "idler", "-DTHREADX"), packet_size=512)
    sim.run(0.01)
    with sampling.serve(sim) as other, Server(*qemu.config(other.port("gdb"))) as server:
        capture(sim, server, 150, "-tasks on -budget 100")
    assert shares_by("task") == pytest.approx(
        {"(idle)": 65, "worker": 20, "[interrupts]": 15}, abs=19)


def tasks_of(core):
    return percents(report("run.pb.gz", "--by", "task", "--only", f"core={core}"))


@pytest.mark.parametrize("flags, first, second", [
    ("-DFREERTOS -DSMP", FIRST_CORE, {"second": 100}),
    ("-DFREERTOS -DOLD_ESP_IDF", FIRST_CORE, {"second": 100}),
    ("-DZEPHYR -DCONFIG_THREAD_NAME", {"first": 50, "second": 30, "idle": 20}, {"second": 100}),
    ("-DTHREADX_SMP", FIRST_CORE, {"second": 100}),
    ("-DFREERTOS", FIRST_CORE, NO_TASKS),
    ("-DFREERTOS -DON_CORE_1", NO_TASKS, FIRST_CORE)])
def test_each_core_has_its_own_tasks(start_sim, flags, first, second):
    elf = build("rp2040", "lookalike", f"-DCORES=2 {flags}")
    bench = Bench(start_sim, "rp2040", elf, halted=False, core_clock=16_000_000)
    profile = f"-elf {elf} -tasks on -targets"
    bench.batch(f"sleep 20; profile 0.4 run.pb.gz {profile} rp2040.core1,rp2040.core0",
                f"profile 0.4 alone.pb.gz {profile} rp2040.core1")
    assert tasks_of("rp2040.core0") == pytest.approx(first, abs=4)
    assert tasks_of("rp2040.core1") == pytest.approx(second, abs=4)
    assert percents(report("alone.pb.gz", "--by", "task")) == pytest.approx(second, abs=4)


def test_cores_with_programs_of_their_own_follow_their_own_kernels(start_sim):
    first = build("rp2040", "lookalike", "-DFREERTOS -DCORES=2")
    second = in_ram("lookalike", "rp2040", ["-DFREERTOS", '-DSECOND_NAME="own"'])
    bench = Bench(start_sim, "rp2040", first, halted=False, core_clock=16_000_000)
    bench.batch(f"sleep 20; targets rp2040.core1; {start_in_ram(second)}",
                "mww 0xE000ED20 0x00FF0000; targets rp2040.core0; catch resume; sleep 5",
                f"profile 1 run.pb.gz -elf {first} -elf {second} -tasks on -targets all")
    assert tasks_of("rp2040.core0") == pytest.approx(FIRST_CORE, abs=4)
    shares = tasks_of("rp2040.core1")
    assert shares.pop("[not measured]", 0) < 2
    assert shares == pytest.approx({"first": 50, "own": 30, "IDLE": 20}, abs=4)
