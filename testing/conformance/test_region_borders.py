"""-from and -until, on Cortex-A, Cortex-R, AArch64 and RISC-V, and through GDB servers."""
import pytest

from harness import application, qemu, riscv, sampling
from harness.firmware import firmware, symbols
from harness.ocdprof import Server
from harness.reports import percents, report
from harness.sampling import gather, sample, standard_errors, wait_until
from harness.stacks import names, take_stacks

REGION = "-from first -until other"
BRIEF = "-DOTHER_CYCLES=2000"  # in lockstep, the wait for a breakpoint takes many polls


@pytest.fixture
def start(start_sim):
    """Gives the simulator, a function that starts the server, and one that reads the state."""
    def start(board, **options):
        if board in riscv.RAM:
            sim = start_sim(firmware("phases", board=board, flags=[BRIEF]), board=board, **options)
            return sim, lambda: riscv.serve(sim, board), lambda: riscv.debug_state(sim)
        if board == "stm32f4":
            sim = start_sim(firmware("phases", flags=[BRIEF]), **options)
            return sim, lambda: sampling.serve(sim), lambda: sampling.debug_state(sim)
        sim = start_sim(application.application(board, "phases", BRIEF), board=board, **options)
        return sim, lambda: application.serve(sim, board), lambda: application.untouched(sim)
    return start


def shares(server, elf):
    server.rpc("profile save out.pb.gz")
    return percents(report("out.pb.gz", "--elf", elf, "--by", "symbol"))


@pytest.mark.parametrize("board", ["cortex-a7", "cortex-a53"])
def test_a_sample_register_sees_each_pass_from_its_very_start(start, board):
    sim, serve, state = start(board, host_clock=True, packet_size=512)
    found = state()
    with serve() as server:
        status = sample(server, 4000, f"-elf {sim.elf} {REGION}")
        measured = shares(server, sim.elf)
    assert "halted due to" not in server.log
    assert max(standard_errors(measured, {"first": 25, "second": 75}, 4000).values()) <= 5
    assert (status["method"], status["invalid"], state()) == ("pcsr", 0, found)


@pytest.mark.parametrize("board", ["cortex-r5", "cortex-a53", "rv32", "rv64"])
def test_halting_counts_only_the_region(start, board):
    sim, serve, state = start(board)
    found = state()
    with serve() as server:
        sample(server, 60, f"-method halt -budget 100 -elf {sim.elf} {REGION}")
        measured = shares(server, sim.elf)
        assert "halted due to" not in server.log
    assert {"first", "second"} <= set(measured) <= {"first", "second", "main"}
    assert state() == found


@pytest.mark.parametrize("board", ["stm32f4", "cortex-a7", "cortex-a53"])
def test_from_alone_halts_once(start, board):
    sim, serve, _ = start(board)
    with serve() as server:
        status = sample(server, 2000, f"-elf {sim.elf} -from second")
        assert {"first", "second", "other"} <= set(shares(server, sim.elf))
    assert status["halts"] == sim.truth()["halts"] == 1


@pytest.mark.parametrize("flags", ["-marm", "-mthumb"])
def test_without_a_free_comparator_code_is_patched_in_its_own_instruction_set(start_sim, flags):
    elf = application.application("cortex-a7", "phases", f"{BRIEF} {flags}")
    sim = start_sim(elf, board="cortex-a7")
    code = sim.peek(symbols(elf)["first"].start & ~3)
    with application.serve(sim, "cortex-a7") as server:
        server.rpc("halt; for {set at 0} {![catch {bp $at 4 hw}]} {incr at 4} {}")
        server.rpc(f"profile start -elf {elf} {REGION} -passes 3; resume")
        wait_until(lambda: server.status()["state"] == "stopped")
        assert {"first", "second"} <= set(shares(server, elf)) <= {"first", "second", "main"}
    assert sim.peek(symbols(elf)["first"].start & ~3) == code


def test_borders_on_neighbouring_instructions(start):
    sim, serve, state = start("cortex-r5")
    found, other = state(), symbols(sim.elf)["other"].start
    with serve() as server:
        server.rpc(f"profile start -elf {sim.elf} -from {other + 4} -until {other} -passes 3")
        wait_until(lambda: server.status()["state"] == "stopped")
    assert state() == found


@pytest.mark.parametrize("board", ["cortex-a7", "rv64"])
def test_stacks_within_a_region(start, board):
    sim, serve, _ = start(board)
    with serve() as server:
        verdict = take_stacks(sim, server, 20, REGION)
    assert verdict.percent_right == 100
    assert "other" not in {names(sim.elf, stack)[0] for stack in verdict.right}


@pytest.mark.parametrize("board", ["stm32f4", "cortex-a7", "cortex-a53", "rv32"])
def test_no_failure_at_a_border_leaves_the_core_halted(start, board):
    sim, serve, state = start(board, breaches_allowed=True)
    found = state()
    with serve() as server:
        server.rpc(f"profile start -budget 100 -rate 2000 -elf {sim.elf} {REGION}")
        # There is time to recover between two faults, and each falls elsewhere in a pass.
        last = sim.truth()["transfers"] + 61 * 251
        for step in range(1, 60):
            sim.fault(("bus-error", "no-answer", "parity")[step % 3], after=step * 251)
        wait_until(lambda: sim.truth()["transfers"] > last or "halted due to" in server.log)
        assert "halted due to" not in server.log
        gather(server, 20)
        server.rpc("profile stop")
        assert "other" not in shares(server, sim.elf)
    assert state() == found
    assert set(sim.truth()["breaches"]) <= {riscv.BREACH_AFTER_A_LOST_WRITE}


@pytest.mark.parametrize("name", ["cortex-m", "aarch64", "rv64", "m68k"])
def test_through_a_gdb_server(name):
    with qemu.qemu(name) as machine, Server(*qemu.config(machine.port)) as server:
        server.rpc(f"profile start -budget 100 -elf {machine.elf} -from heavy -until light "
                   "-passes 20")
        wait_until(lambda: server.status()["state"] == "stopped")
        status = server.status()
        assert status["halts"] - status["samples"] >= 2 * 20
        assert "halted due to" not in server.log
        rounds = f"mdw {symbols(machine.elf)['rounds'].start}"
        before = server.rpc(rounds)
        wait_until(lambda: server.rpc(rounds) != before)
