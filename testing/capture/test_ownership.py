"""A capture beside everything else that acts on its core: handlers, GDB, commands and signals."""
import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest

from harness import application
from harness.firmware import firmware, symbols
from harness.gdb import Gdb, debugging
from harness.ocdprof import Process, Server, run
from harness.probe_runs import STOCK_SCRIPTS
from harness.reports import board_flags
from harness.sampling import debug_state, gather, serve, wait_until

CORE = "stm32f4x.cpu"


def ranking(path, elf):
    found = json.loads(run("report", path, "--elf", elf, "--by", "symbol", "--json").stdout)
    return {**found, "rows": {row["name"]: row for row in found["rows"]}}


@pytest.fixture
def phases(start_sim):
    return start_sim("phases", latency=250, packet_size=512)


def once(event, script):
    return f"{CORE} configure -event {event} {{{CORE} configure -event {event} {{}}; {script}}}"


# Event handlers.

@pytest.mark.parametrize("script", ["profile 0.1 inner.pb.gz", "profile save inner.pb.gz"])
def test_the_halt_that_ends_a_capture_may_profile_again(phases, script):
    with serve(phases) as server:
        server.rpc(f"halt; {once('halted', script)}; profile 0.2 outer.pb.gz")
        assert "rror" not in server.log
    for name in "inner", "outer":
        assert "other" in ranking(f"{name}.pb.gz", phases.elf)["rows"]
    assert phases.truth()["state"] == "halted"


def test_the_resume_that_starts_a_capture_cannot_start_a_second(phases):
    with serve(phases) as server:
        server.rpc(f"halt; {once('resumed', 'catch {profile start} ::refusal')}")
        server.rpc("profile 0.2 out.pb.gz -method halt -budget 50")
        assert "busy" in server.rpc("set refusal")
        status = server.status()
        assert status["state"] == "stopped"
    assert phases.truth()["halts"] == status["halts"] + 2


@pytest.mark.parametrize("method", ["pcsr", "halt -budget 100"])
def test_handlers_profile_from_each_resume_to_its_halt(phases, method):
    places = symbols(phases.elf)
    with serve(phases) as server:
        server.rpc(f"bp {places['other'].start} 2 hw; wait_halt; bp {places['first'].start} 2 hw")
        server.rpc(f"{CORE} configure -event resumed {{profile start -method {method}}}")
        server.rpc(f"{CORE} configure -event halted {{profile stop; incr ::halts}}")
        for count in range(1, 7):
            assert server.rpc("resume; wait_halt; set halts") == str(count)
            assert phases.truth()["pc"] == places["first" if count % 2 else "other"].start
            assert server.status()["state"] == "stopped"
        assert "rror" not in server.log


# Breakpoints with two owners.

@pytest.mark.parametrize("border", ["second", "other"])
def test_gdb_s_breakpoint_on_a_border_stops_the_core_and_leaves_the_region_whole(phases, border):
    frames = symbols(phases.elf)["frames"].start
    with debugging(phases) as (server, gdb):
        gdb(f"monitor profile start -elf {phases.elf} -from second -until other",
            f"break *{border}", "continue")
        first = phases.peek(frames)
        for count in range(1, 4):
            assert "Breakpoint 1, " in gdb("continue")
            assert (phases.truth()["pc"], phases.peek(frames)) == (
                symbols(phases.elf)[border].start, first + count)
        gdb("delete")
        assert phases.truth()["breakpoints"] == 2
        gdb.start("continue")
        wait_until(lambda: phases.peek(frames) > first + 10)
        assert "SIGINT" in gdb.interrupt()
        gdb("monitor profile stop", "monitor profile save out.pb.gz")
        assert phases.truth()["breakpoints"] == 0
    found = ranking("out.pb.gz", phases.elf)
    assert found["rows"]["second"]["percent"] > 95
    assert found["passes"]["count"] == pytest.approx(phases.peek(frames) - first, abs=2)


def test_the_end_of_a_region_leaves_gdb_s_breakpoint(phases):
    with debugging(phases) as (server, gdb):
        gdb("set breakpoint always-inserted on", "break *other",
            f"monitor profile start -elf {phases.elf} -from second -until other",
            "monitor profile stop")
        assert phases.truth()["breakpoints"] == 1
        assert "Breakpoint 1, " in gdb("continue")


def test_commands_neither_see_nor_remove_a_region_s_breakpoints(phases):
    """They also walk the list while the capture's thread frees its entries."""
    other = symbols(phases.elf)["other"].start
    with serve(phases) as server:
        for _ in range(10):
            server.rpc(f"profile start -elf {phases.elf} -from first -until other -passes 1")
            assert "no breakpoint" in server.rpc.error_of(f"rbp {other}")
            while server.status()["state"] == "running":
                assert server.rpc("rbp all; bp") == ""
        server.rpc("profile stop; profile save out.pb.gz")
    assert ranking("out.pb.gz", phases.elf)["passes"]["count"] == 10
    assert (phases.truth()["state"], phases.truth()["breakpoints"]) == ("running", 0)


@pytest.mark.parametrize("board", ["cortex-a7", "cortex-a53"])
def test_a_read_that_needs_a_halt_is_refused_during_a_capture_with_stacks(start_sim, board):
    sim = start_sim(application.application(board), board=board)
    with application.serve(sim, board) as server:
        sim.clear()
        server.rpc(f"profile start -stacks on -budget 100 -elf {sim.elf}")
        gather(server, 10)
        assert "would disturb" in server.rpc.error_of(f"mdw {symbols(sim.elf)['rounds'].start}")
        server.rpc("profile stop")
        assert sim.truth()["halts"] == server.status()["halts"]


# Reading a capture while it runs.

def test_a_save_during_a_capture_tells_of_a_wrong_elf(sim):
    warning = "is not what the target runs"
    with serve(sim) as server:
        server.rpc("profile start")
        gather(server, 1000)
        server.rpc(f"profile save out.pb.gz; profile save out.txt -elf {firmware('ram')}")
        assert warning in server.log
    assert warning in run("report", "out.pb.gz", "--elf", firmware("ram")).stderr
    assert warning not in run("report", "out.pb.gz", "--elf", sim.elf).stderr


@pytest.mark.parametrize("model, options", [("cmsis-dap-hs", "-exceptions on"),
                                            ("stlink-v3", "-stacks on -budget 50")])
def test_every_client_at_once(usb, model, options):
    """Telnet runs a script all the while, and GDB and the Tcl port take turns."""
    probe = usb.attach(model, "debuggee")
    sim = probe.sim
    sim.run(0.01)
    with Server(*probe.config(), "source [find target/stm32f4x.cfg]",
                flags=["-s", STOCK_SCRIPTS], env=usb.env) as server:
        server.rpc(f"profile start -elf {sim.elf} -watch rounds {options}")
        telnet = server.telnet()
        telnet.start("while {![info exists done]} "
                     "{set busy [list [profile status] [read_memory 0x20000000 32 8]]; sleep 5}")
        with Gdb(sim.elf) as gdb:
            gdb.connect(server)
            gdb("break twice", "continue")
            first = gdb.value("rounds")
            for count in range(1, 6):
                assert f"twice (number={first + count})" in gdb("continue")
                server.rpc(f"adapter speed {1000 * count}; profile reset")
            gdb("delete", "detach")
        for command in ("profile save out.pb.gz", "arm semihosting enable", "reset", "halt; resume",
                        "arm semihosting disable", "profile report"):
            gather(server, 20)
            server.rpc(command)
        server.rpc("set done 1; profile stop")
        assert "Error" not in telnet.reply()
    assert "first_phase" in ranking("out.pb.gz", sim.elf)["rows"]
    assert (sim.truth()["state"], sim.truth()["breakpoints"]) == ("running", 0)


def test_a_watchpoint_that_slows_the_sampling_leaves_the_shares_true(start_sim):
    """The watchpoint comes as `deep` starts, and makes each halt wait for the host."""
    sim = start_sim(firmware("shapes", flags=["-DSHALLOW=2000000", "-DDEEP=2000000"]), halted=True,
                    host_clock=True, core_clock=1_000_000, latency=250, pcsr="absent")
    places = symbols(sim.elf)
    with serve(sim) as server:
        server.rpc(f"bp {places['deep'].start} 2 hw; profile start; resume; wait_halt 1000000")
        server.rpc(f"rbp all; wp {places['rounds'].start} 4 w; resume; wait_halt 1000000")
        server.rpc("profile stop; profile save out.pb.gz")
    rows = ranking("out.pb.gz", sim.elf)["rows"]
    assert rows["deep"]["samples"] < rows["shallow"]["samples"] / 2
    assert rows["deep"]["percent"] == pytest.approx(sim.shares()["deep"], abs=2)


# Signals.

@pytest.fixture
def halting(start_sim):
    """A board in real time, and the flags of a capture that keeps its core halted half the time."""
    sim = start_sim("frames", lockstep=False, core_clock=200_000, latency=2000)
    return sim, ["record", *board_flags(sim), "--elf", sim.elf, "--stacks", "--budget", "100",
                 "-t", "1000", "-o", "out.pb.gz"]


def test_ctrl_z_leaves_the_core_running_and_its_time_is_a_gap(halting):
    sim, flags = halting
    suspended = 0
    # The kernel does not suspend a process group whose parent is in another session.
    with Process(*flags, process_group=0) as record:
        for _ in range(10):
            halts = sim.truth()["halts"]
            wait_until(lambda: sim.truth()["halts"] > halts + 3, interval=0.003)
            record.process.send_signal(signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(record.process.pid, os.WUNTRACED)[1])
            start = time.monotonic()
            time.sleep(0.1)
            state = sim.truth()["state"]
            suspended += time.monotonic() - start
            record.process.send_signal(signal.SIGCONT)
            assert state == "running"
        halts = sim.truth()["halts"]
        wait_until(lambda: sim.truth()["halts"] > halts + 3)
    assert ranking("out.pb.gz", sim.elf)["gaps"]["host"] > 0.8 * suspended


def test_ctrl_backslash_saves_the_capture_and_restores_the_core(halting):
    sim, flags = halting
    found = debug_state(sim)

    def as_in_a_terminal():
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with Process(*flags, preexec_fn=as_in_a_terminal) as record:
        wait_until(lambda: sim.truth()["halts"] > 10)
        assert record.stop(signal.SIGQUIT) == -signal.SIGQUIT
    assert Path("out.pb.gz").exists() and debug_state(sim) == found
