"""An SMP group halts, resumes and takes breakpoints together."""
import contextlib

import pytest

from harness import application, riscv
from harness.firmware import symbols
from harness.gdb import Gdb
from harness.ocdprof import Server, batch
from harness.sampling import gather, wait_until

SHARED_RAM = ["rp2040", "rp2350", "rv64"]
RUNNING, HALTED = ["running"] * 2, ["halted"] * 2


class Pair:
    """A board with two cores, and its server."""

    def __init__(self, sim, server):
        self.sim, self.server, self.rpc = sim, server, server.rpc
        self.names = server.rpc("target names").split()

    def true(self, key):
        return [core[key] for core in self.sim.truth()["cores"]]

    def address(self, name):
        return symbols(self.sim.elf)[name].start & ~1

    def rounds(self):
        return [self.sim.peek(self.address(f"{core}_rounds")) for core in ("first", "second")]

    def assert_both_make_progress(self):
        before = self.rounds()
        self.sim.run(0.005)
        assert self.true("state") == RUNNING
        assert all(now > then for now, then in zip(self.rounds(), before))


@pytest.fixture
def start(start_sim):
    def attach(board, grouped):
        if board.startswith("cortex-a"):
            sim = start_sim(application.application(board), board=board, latency=250)
            config = [*sim.adapter_commands(), *application.target_commands(board, cores=2)]
        elif board == "rv64":
            sim = start_sim("twins", board=board, riscv="harts=2", latency=250)
            config = riscv.attach_commands(sim, board, harts=2)
        else:
            sim = start_sim("twins", board=board, latency=250)
            config = [*sim.adapter_commands(), f"source [find target/{board}.cfg]"]
        sim.run(0.01)
        group = ["target smp {*}[target names]"] if grouped else []
        return Pair(sim, stack.enter_context(Server(*config, *group, "targets 0")))

    with contextlib.ExitStack() as stack:
        yield lambda board, grouped=True: attach(board, grouped)


@pytest.mark.parametrize("board", [*SHARED_RAM, "cortex-a9", "cortex-a55"])
def test_either_core_halts_and_resumes_both_but_steps_alone(start, board):
    pair = start(board)
    for halter, resumer in (0, 1), (1, 0):
        pair.rpc(f"targets {halter}; halt")
        assert pair.true("state") == HALTED
        before = pair.true("cycles")
        pair.rpc("step")
        assert [now - then for now, then in zip(pair.true("cycles"), before)] == [
            halter == 0, halter == 1]
        pair.rpc(f"targets {resumer}; resume")
        assert pair.true("state") == RUNNING


@pytest.mark.parametrize("command, states", [("halt", HALTED), ("bp {} 2; wait_halt", HALTED),
                                             ("resume", RUNNING)])
def test_the_group_holds_before_the_first_poll(start_sim, command, states):
    sim = start_sim("twins", board="rp2350", latency=250)
    sim.run(0.01)
    config = [*sim.adapter_commands(), "source [find target/rp2350.cfg]", "init"]
    if command == "resume":
        batch(*config, "halt")
    batch(*config, command.format(symbols(sim.elf)["on_first"].start & ~1))
    assert [core["state"] for core in sim.truth()["cores"]] == states


def test_handlers_run_once_for_each_core_and_find_both_halted(start):
    pair = start("rp2350")
    states = " ".join(f"\\[{name} curstate\\]" for name in pair.names)
    for name in pair.names:
        pair.rpc(f'{name} configure -event halted "lappend ::seen {name} {states}"; '
                 f'{name} configure -event resumed "lappend ::resumed {name}"')
    pair.rpc(f"bp {pair.address('on_second')} 2 hw; wait_halt; rbp all; resume")
    seen = pair.rpc("set seen").split()
    assert sorted(seen[::3]) == sorted(pair.rpc("set resumed").split()) == pair.names
    assert seen[1::3] == seen[2::3] == HALTED


@pytest.mark.parametrize("board, kind", [*((board, "") for board in SHARED_RAM),
                                         ("rp2350", "hw"), ("rv64", "hw")])
def test_a_breakpoint_that_only_the_other_core_reaches_halts_both(start, board, kind):
    pair = start(board)
    place = pair.address("on_second")
    code = pair.sim.peek(place & ~3)
    pair.rpc(f"halt; bp {place} 2 {kind}; resume; wait_halt")
    assert (pair.true("state"), pair.true("pc")[1]) == (HALTED, place)
    before = pair.rounds()[1]
    pair.rpc("resume; wait_halt")
    assert (pair.true("pc")[1], pair.rounds()[1]) == (place, before + 1)

    pair.rpc(f"targets 1; rbp {place}; resume")
    assert (pair.sim.peek(place & ~3), pair.true("breakpoints")) == (code, [0, 0])
    pair.assert_both_make_progress()


@pytest.mark.parametrize("capture", ["", "profile start", "profile start -method halt -budget 50"])
@pytest.mark.parametrize("board", SHARED_RAM)
def test_neither_core_passes_a_software_breakpoint_unseen(start, board, capture):
    pair = start(board)
    place = pair.address("on_both")
    pair.rpc(f"{capture}; halt; bp {place} 2; resume; wait_halt")
    before, hits = pair.rounds(), [0, 0]
    for _ in range(8):
        hits = [count + (pc == place) for count, pc in zip(hits, pair.true("pc"))]
        pair.rpc("resume; wait_halt")
        assert pair.true("state") == HALTED
    # A core may have been halted between the breakpoint and its count.
    assert [now - then for now, then in zip(pair.rounds(), before)] == pytest.approx(hits, abs=1)
    assert sum(hits) >= 8
    pair.rpc("rbp all; resume; profile stop")
    pair.assert_both_make_progress()


@pytest.mark.parametrize("board", ["rp2350", "rv64"])
def test_gdb_stops_and_continues_the_group(start, board):
    pair = start(board)
    with Gdb(pair.sim.elf) as gdb:
        gdb.connect(pair.server)
        assert pair.true("state") == HALTED
        assert "Breakpoint 1, " in gdb("break on_first", "continue")
        before = pair.true("cycles")
        gdb("stepi")
        assert (pair.true("state"), pair.true("cycles")) == (HALTED, [before[0] + 1, before[1]])

        gdb("delete", "break *on_second", "continue")
        assert (pair.true("state"), pair.true("pc")[1]) == (HALTED, pair.address("on_second"))
        assert gdb.value("$pc") == pair.true("pc")[0]

        gdb("delete")
        gdb.start("continue")
        wait_until(lambda: pair.true("state") == RUNNING)
        assert "SIGINT" in gdb.interrupt()
        assert pair.true("state") == HALTED
        gdb("detach")
    assert pair.true("breakpoints") == [0, 0]
    pair.assert_both_make_progress()


def test_all_hear_of_a_resume_that_a_watchpoint_ends_at_once(start):
    """Core 1 has a breakpoint on the very instruction that trips the watchpoint."""
    pair = start("rp2350")
    place = pair.address("on_both")
    pair.rpc(f"targets 1; bp {place} 2 hw; wait_halt")
    while pair.true("pc")[1] != place:
        pair.rpc("resume; wait_halt")
    pair.rpc("rbp all")
    before = pair.rounds()[1]
    while pair.rounds()[1] == before:
        store = pair.true("pc")[1]
        pair.rpc("step")
    pair.rpc(f"reg pc {store}; bp {store} 2 hw; wp {pair.address('second_rounds')} 4 w")
    with Gdb(pair.sim.elf) as gdb:
        gdb.connect(pair.server)
        assert "Program received signal" in gdb("continue")
        assert pair.true("state") == HALTED


@pytest.mark.parametrize("targets", ["", "-targets rp2350.cm1"])
def test_a_timed_capture_runs_a_halted_group_and_halts_it_again(start, targets):
    pair = start("rp2350")
    pair.rpc("halt")
    before = pair.rounds()
    pair.rpc(f"profile 0.2 out.pb.gz {targets}")
    assert pair.true("state") == HALTED and "Warn" not in pair.server.log
    assert all(now > then for now, then in zip(pair.rounds(), before))
    pair.rpc("resume")
    pair.assert_both_make_progress()


def test_a_timed_capture_halts_no_core_that_it_found_running(start):
    pair = start("rp2040", grouped=False)
    pair.rpc("targets 1; halt; target smp {*}[target names]; profile 0.2 out.pb.gz; sleep 150")
    assert pair.true("state") == ["running", "halted"]


def test_the_halts_of_a_region_leave_the_other_core_running(start):
    pair = start("rp2350")
    pair.rpc(f"profile start -targets rp2350.cm0 -elf {pair.sim.elf} -from on_first -until on_both")
    gather(pair.server, 100)
    pair.rpc("profile stop")
    halts = pair.true("halts")
    assert halts[0] > 0 == halts[1]
    pair.assert_both_make_progress()


@pytest.mark.parametrize("command", ["profile 0.1 out.pb.gz", "profile start"])
def test_a_core_that_stays_halted_beside_the_capture_is_named(start, command):
    pair = start("rp2040", grouped=False)
    pair.rpc(f"{command}; profile stop")
    assert "Warn" not in pair.server.log
    pair.rpc(f"targets 1; halt; targets 0; {command}")
    assert "rp2040.core1 stays halted" in pair.server.log
    assert pair.true("state") == ["running", "halted"]
