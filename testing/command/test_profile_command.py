"""The `profile` command: its forms, its errors, and what ends a capture."""
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.gprof import flat_profile
from harness.ocdprof import NO_PORTS, Process, Server, as_flags, batch, environment
from harness.paths import OCDPROF, PREFIX
from harness.sampling import gather, wait_until

TARGET = ["swd newdap chip cpu", "dap create chip.dap -chain-position chip.cpu",
          "target create chip.cpu cortex_m -dap chip.dap"]
OLDER = b"an older profile"


def config(sim):
    return [*sim.adapter_commands(), *TARGET]


@pytest.fixture
def board(start_sim):
    """In real time, since these tests are about waiting."""
    return start_sim(lockstep=False, core_clock=200_000, wire_clock=500_000)


@pytest.fixture
def server(board):
    with Server(*config(board)) as running:
        yield running


def functions_in(gmon, elf):
    return set(flat_profile(elf, gmon).percents)


def test_profile_with_a_fraction_a_range_and_options(board, server):
    heavy = symbols(board.elf)["heavy"]
    reply = server.telnet()(f"profile 0.4 {{my profile}} {heavy.start:#x} {heavy.stop} "
                            "-method pcsr -rate 2000 -bucket-size 2")
    assert re.search(r"Profiling completed\. \d+ samples\.", reply)
    assert reply.endswith("Wrote my profile")
    assert functions_in("my profile", board.elf) == {"heavy"}

    status = server.status()
    assert list(status) == ("state method elapsed seconds samples rate asleep invalid lost halts "
                            "stopped_percent").split()
    assert (status["state"], status["method"], status["halts"]) == ("stopped", "pcsr", 0)
    assert status["elapsed"] >= 0.39
    assert status["rate"] == pytest.approx(status["samples"] / status["seconds"], rel=1e-3)


def test_bad_arguments_fail_before_sampling(board, server):
    Path("folder").mkdir()
    board.clear()
    for arguments, message in {
        "": "usage:",
        "10": "usage:",
        "ten out": "time in seconds",
        "0 out": "time in seconds",
        "-1 out": "time in seconds",
        "nan out": "time in seconds",
        "1,5 out": "'1,5'",
        "10 out 0x100": "both START and END",
        "10 out 0x100 end": "END",
        "10 out 0x200 0x100": "range is empty",
        "10 -method halt": "file's name must come before",
        "10 out -method guess": "one of auto, ",
        "10 out -rate": "-rate needs a value",
        "10 out -rate 0": "-rate",
        "10 out -budget 101": "-budget",
        "10 out -bucket-size 3": "even",
        "10 out -pc-size 2": "-pc-size",
        "10 out -endian middle": "-endian",
        "10 out -fast": "unknown option '-fast'",
        "10 absent/out": "cannot write absent/out: No such file",
        "10 folder": "cannot write folder: Is a directory",
        "10 {}": "empty",
        "start -endian big": "unknown option '-endian'",
        "save out": "nothing has been profiled",
        "cget -fast": "unknown option",
    }.items():
        assert message in server.rpc.error_of(f"profile {arguments}"), arguments
    assert server.status()["state"] == "idle"
    assert board.truth()["pc_samples"] == 0
    assert os.listdir() == ["folder"]


def test_defaults_can_be_set_before_init_and_only_all_at_once():
    with Server("noinit") as server:
        rpc = server.rpc
        settings = {"-method": "halt", "-rate": "250.5", "-budget": "20", "-bucket-size": "4",
                    "-pc-size": "8", "-endian": "big"}
        assert [rpc(f"profile cget {name}") for name in settings] == [
            "auto", "max", "5", "2", "auto", "auto"]
        rpc("profile configure " + " ".join(map(" ".join, settings.items())))
        assert "-budget" in rpc.error_of("profile configure -rate 1 -budget 0")
        assert {name: rpc(f"profile cget {name}") for name in settings} == settings
        assert re.search(r"^-rate +250.5 ", rpc("profile configure"), re.MULTILINE)
        assert "after 'init'" in rpc.error_of("profile 1 out")
        assert server.status()["rate"] is None


def test_options_of_one_call_override_the_defaults_just_once(server):
    server.rpc("profile configure -method halt -budget 50 -endian big")
    server.rpc("profile 0.2 little -method pcsr -endian little")
    assert server.status()["method"] == "pcsr"
    server.rpc("profile 0.2 big")
    assert server.status()["method"] == "halt"
    assert Path("little").read_bytes()[:8] == b"gmon\1\0\0\0"
    assert Path("big").read_bytes()[:8] == b"gmon\0\0\0\1"


def test_background_runs_add_up_until_reset(board, server):
    rpc = server.rpc
    rpc("profile start")
    assert "already running" in rpc.error_of("profile start")
    assert "already running" in rpc.error_of("profile 1 out")
    gather(server, 200)
    assert rpc("profile save early") == "Wrote early\n"
    assert "heavy" in functions_in("early", board.elf)
    assert server.status()["state"] == "running"

    rpc("profile stop; profile stop")
    first = server.status()["samples"]
    rpc("profile start")
    assert server.status()["samples"] >= first
    gather(server, 1)
    rpc("profile stop; profile reset")
    assert server.status()["samples"] == 0


@pytest.mark.parametrize("method", ["pcsr", "halt"])
def test_only_the_blocking_form_runs_a_halted_core(board, server, method):
    server.rpc(f"halt; profile configure -method {method}")
    board.clear()
    server.rpc("profile start; sleep 100; profile stop")
    assert board.truth()["cycles"] == 0
    server.rpc("profile 0.3 out")
    assert board.truth()["cycles"] > 0
    assert board.truth()["state"] == "halted"


def test_others_are_served_until_ctrl_c_keeps_the_result(board, server):
    telnet = server.telnet()
    telnet.start("profile 1000 out; set after 1")
    telnet.read_until(b" of 1000 s, ")
    gather(server, 200)
    assert server.rpc("read_memory 0x08000000 32 1") == hex(board.peek(0x08000000))
    for refused in ("profile 1 other", "profile start", "profile reset", "sleep 5000"):
        assert "busy" in server.rpc.error_of(refused)
    telnet.send(b"\x03")
    assert "Profiling completed" in telnet.reply()
    assert "heavy" in functions_in("out", board.elf)


@pytest.mark.parametrize("how", ["profile stop", "shutdown"])
def test_another_client_can_end_it(board, server, how):
    telnet = server.telnet()
    telnet.start("profile 1000 out")
    gather(server, 200)
    server.rpc.start(how)
    telnet.read_until(b"Wrote out")
    assert "heavy" in functions_in("out", board.elf)


def test_capture_outlives_its_client(board, server):
    telnet = server.telnet()
    telnet.start("profile 0.5 out")
    telnet.close()
    server.wait_for_log("dropped 'telnet'")
    assert "heavy" in functions_in("out", board.elf)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_keeps_the_result_and_leaves_the_core_running(board, number):
    commands = as_flags(NO_PORTS, *config(board), "init",
                        "profile 1000 out -method halt -budget 50", "exit")
    with Process(*commands) as ocdprof:
        wait_until(lambda: board.truth()["halts"] > 30)
        assert ocdprof.stop(number) == -number
    assert "Wrote out" in ocdprof.log
    assert "Profiling: " not in ocdprof.log
    assert "heavy" in functions_in("out", board.elf)
    assert board.truth()["state"] == "running"


def test_run_without_a_usable_sample_leaves_an_older_file(start_sim):
    sim = start_sim(lockstep=False, core_clock=200_000)
    Path("out").write_bytes(OLDER)
    with Server(*config(sim)) as server:
        assert "range" in server.rpc.error_of("profile 0.1 out 0x10 0x20")
        server.rpc("halt; profile reset; profile start; sleep 100; profile stop")
        assert "halted" in server.rpc.error_of("profile save out")
    assert Path("out").read_bytes() == OLDER


def test_lost_link_saves_what_was_sampled(board, server):
    telnet = server.telnet()
    telnet.start("profile 1000 out")
    gather(server, 200)
    board.fault("lost-link")
    telnet.read_until(b"sampling is interrupted")
    telnet.send(b"\x03")
    assert re.search(r"Error: .+; out holds what was sampled", telnet.reply())
    assert "heavy" in functions_in("out", board.elf)


def test_full_disk_leaves_the_older_file_and_the_samples(board, server):
    def limit_file_size(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    Path("out").write_bytes(OLDER)
    limit_file_size(len(OLDER))
    reply = server.telnet()("profile 0.3 out")
    assert "Error: cannot write out" in reply
    assert "profile save" in reply
    assert "No space left" in server.rpc.error_of("profile save /dev/full")
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], OLDER)

    limit_file_size(resource.RLIM_INFINITY)
    server.rpc("profile save out")
    assert "heavy" in functions_in("out", board.elf)


def test_notifications_go_to_the_client_that_asked(server):
    server.rpc("tcl_notifications on")
    server.telnet()("halt")
    while (frame := server.rpc.reply()).startswith("type target_event"):
        pass
    assert frame == "type target_state state halted\r\n"


def test_ctrl_c_at_a_terminal_spares_the_simulated_board():
    """The terminal signals the whole process group. Its end shows that both programs have gone."""
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", OCDPROF, "-f", "board/sim.cfg",
               *as_flags(NO_PORTS, "init", "profile 1000 out")]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal,
                          env=environment()) as ocdprof:
        os.close(terminal)
        screen = b""
        while not re.search(rb"Profiling: [\d.]+ of 1000 s, \d{4,} samples", screen):
            screen += os.read(keyboard, 4096)
        os.write(keyboard, b"\x03")
        with pytest.raises(OSError):
            while True:
                screen += os.read(keyboard, 4096)
    os.close(keyboard)
    assert ocdprof.returncode == -signal.SIGINT
    assert b"Wrote out" in screen and b"Error" not in screen
    assert "low_pass_filter" in functions_in("out", PREFIX / "share/ocdprof/demo/demo.elf")


def test_simulated_board_takes_other_firmware_and_options(board):
    log = batch(f"set SIM_FIRMWARE {board.elf}; set SIM_OPTIONS --pcsr=absent",
                "source board/sim.cfg; init; profile 0.3 out", "profile status").stderr
    assert "method halt" in log
    assert "heavy" in functions_in("out", board.elf)
    assert "absent.elf is missing" in batch("set SIM_FIRMWARE absent.elf; source board/sim.cfg",
                                            status=1).stderr
