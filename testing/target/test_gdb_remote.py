"""The gdb_remote target, against QEMU, OpenOCD, and servers that fail."""
import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness.clients import PATIENCE, TclError
from harness.gdb import Gdb, Remote, packet
from harness.gprof import ROW
from harness.ocdprof import Process, Server, as_flags, batch, run
from harness.paths import OPENOCD
from harness.qemu import MACHINES, Relay, addresses, config, qemu
from harness.reports import counted_shares
from harness.sampling import gather, sample, standard_errors, wait_until

FAST = "-budget 70"
FAMILIES = ["cortex-m", "aarch64", "rv64", "m68k"]


def gprof(name, view, elf):
    """That architecture's own."""
    return subprocess.check_output([MACHINES[name].tools + "gprof", "-b", view, elf, "gmon.out"],
                                   text=True)


def gprof_seconds(name, elf):
    rows = ROW.findall(gprof(name, "-p", elf))
    return {name: float(percent) for percent, _, _, name in rows}, float(rows[-1][1])


def pc_of(server):
    return int(server.rpc("dict get [get_reg pc] pc"), 16)


def was_running(port):
    client = Remote(port)  # QEMU reports a stop unasked only if the connection made it
    client.start("qAttached")
    try:
        return client.reply().startswith("T")
    finally:
        client.close()


@pytest.mark.parametrize("name, layout", [
    ("cortex-m", "<2I"), ("aarch64", "<2Q"), ("rv64", "<2Q"), ("m68k", ">2I")])
def test_gprof_reads_a_capture_with_the_right_seconds(name, layout):
    with qemu(name) as machine:
        with Server(*config(machine.port)) as server:
            status = sample(server, 300, FAST)
            server.rpc("profile save gmon.out")
        assert was_running(machine.port)
    percents, total = gprof_seconds(name, machine.elf)
    assert (status["method"], status["halts"]) == ("halt", status["samples"])
    assert total == pytest.approx(status["seconds"], rel=0.02, abs=0.02)
    assert percents["heavy"] > percents["light"] > 0
    low, high = struct.unpack_from(layout, Path("gmon.out").read_bytes(), 21)
    assert low <= addresses(machine.elf)["heavy"] + 32 < high + 32 and high - low < 0x1000


@pytest.mark.parametrize("name", FAMILIES)
def test_run_control_registers_memory_and_breakpoints(name):
    with qemu(name) as machine, Server(*config(machine.port)) as server:
        places = addresses(machine.elf)
        light, rounds = places["light"], places["rounds"]
        wait_until(lambda: int(server.rpc(f"read_memory {rounds} 32 1"), 16) > 0)
        assert server.rpc("remote.cpu curstate") == "running"

        for _ in range(2):
            server.rpc(f"catch {{bp {light} 2}}; catch resume; wait_halt 60000")
            assert pc_of(server) == light
        server.rpc("step")
        stepped = pc_of(server)
        assert 0 < stepped - light <= 10
        server.rpc(f"reg pc {light}")
        assert pc_of(server) == light
        server.rpc(f"reg pc {stepped}; rbp all; mww {rounds} 0x01020304")
        assert server.rpc(f"read_memory {rounds} 8 1") == ("0x1" if name == "m68k" else "0x4")

        server.rpc(f"wp {rounds} 4 w; resume; wait_halt 60000; resume; wait_halt 60000")
        assert "halted due to watchpoint" in server.log
        assert int(server.rpc(f"read_memory {rounds} 32 1"), 16) in (0x01020305, 0x01020306)

        pattern = bytes(range(251)) * 20
        Path("pattern.bin").write_bytes(pattern)
        server.rpc(f"load_image pattern.bin {rounds + 0x4001}; "
                   f"dump_image back.bin {rounds + 0x4001} {len(pattern)}")
        assert Path("back.bin").read_bytes() == pattern


@pytest.mark.parametrize("name", FAMILIES)
def test_gdb_debugs_through_both_servers(name):
    with qemu(name) as machine, Server(*config(machine.port)) as server, Gdb(machine.elf) as gdb:
        assert "warning" not in gdb.connect(server)
        assert "Breakpoint 1, " in gdb("break light", "continue")
        assert re.search(r"#0 .*light.*#1 .*main", gdb("backtrace"), re.DOTALL)
        assert gdb.value("*(int *)&rounds = 77") == gdb.value("*(int *)&rounds") == 77


@pytest.mark.parametrize("name", ["cortex-m", "aarch64", "aarch64-big", "rv64"])
def test_stacks_become_arcs_for_gprof(name):
    with qemu(name) as machine:
        with Server(*config(machine.port), "gdb_remote register_order little") as server:
            status = sample(server, 60, f"{FAST} -stacks on -elf {machine.elf}")
            server.rpc("profile save gmon.out; profile save out.folded")
    stacks = [line.rsplit(" ", 1) for line in Path("out.folded").read_text().splitlines()]
    in_heavy = sum(int(count) for stack, count in stacks if ";heavy" in stack)
    assert in_heavy > status["samples"] / 5
    assert all(";main;heavy" in stack for stack, _ in stacks if "heavy" in stack)
    graph = gprof(name, "-q", machine.elf)
    # Both files count weights in mean samples, and round them each by itself.
    arc = re.search(r" (\d+)/\1 +main \[\d+\]\n\[\d+\].* heavy \[", graph)
    assert arc and abs(int(arc[1]) - in_heavy) <= 1, graph


def test_a_range_above_4_gib_keeps_its_seconds():
    with qemu("aarch64") as machine, Server(*config(machine.port)) as server:
        places = addresses(machine.elf)
        sample(server, 100, f"{FAST} -rate 500")
        server.rpc("profile save gmon.out")
        percents, total = gprof_seconds("aarch64", machine.elf)
        server.rpc(f"profile save gmon.out {places['heavy']:#x} {places['light']:#x}")
    assert places["heavy"] >= 1 << 32
    ranged, heavy_seconds = gprof_seconds("aarch64", machine.elf)
    assert ranged["heavy"] == 100
    assert heavy_seconds == pytest.approx(total * percents["heavy"] / 100, abs=0.015)


def test_the_command_line():
    with qemu("rv64") as machine:
        flags = ["-f", "board/gdb-remote.cfg", "-c", config(machine.port)[1], "--elf", machine.elf]
        assert re.search(r"heavy|light", run("record", *flags, "-t", "0.5", "--budget=100").stdout)
        refusal = run("record", *flags, "--method", "pcsr", status=1).stderr
        checks = run("doctor", *flags[:-2])
    assert "only of a halted core" in refusal
    assert "(gdb_remote) is running\n" in checks.stdout and "Listening" not in checks.stderr


def test_attaching_halted_and_resetting():
    with qemu("cortex-m", "-S") as machine:
        entry = addresses(machine.elf)["reset_handler"]
        with Server(*config(machine.port), "gdb_remote attach halt") as server:
            assert pc_of(server) == entry
            server.rpc("profile 0.2 gmon.out")
            assert pc_of(server) != entry
            with pytest.raises(TclError, match="gdb_remote reset_command"):
                server.rpc("reset halt")
            assert server.rpc("remote.cpu curstate") == "halted"
            with pytest.raises(TclError, match="refuses"):
                server.rpc("mdw 0xf0000000")
        assert not was_running(machine.port)

        with Server(*config(machine.port), "gdb_remote reset_command system_reset") as server:
            server.rpc("reset halt")
            assert pc_of(server) == entry
            server.rpc("reset")
            assert server.rpc("remote.cpu curstate") == "running"


def test_a_breakpoint_during_a_capture_is_the_user_s():
    with qemu("rv64") as machine, Server(*config(machine.port)) as server:
        light = addresses(machine.elf)["light"]
        server.rpc("profile start -budget 90")
        gather(server, 20)
        server.rpc(f"bp {light} 2; wait_halt 60000")
        assert pc_of(server) == light
        server.rpc("rbp all; resume")
        gather(server, 20)


@pytest.mark.parametrize("name", ["aarch64", "m68k"])
def test_without_a_description_the_elf_tells_the_architecture(name):
    def without(requests):
        return re.sub(rb"\$(qSupported|[pP][0-9a-f]+)[^#]*#..", packet(b"qUnknown"), requests)

    with qemu(name) as machine, Relay(machine.port) as relay:
        relay.request = without
        with Server(*config(relay.port)) as server:
            with pytest.raises(TclError, match="-elf"):
                server.rpc("profile start")
            sample(server, 100, f"{FAST} -elf {machine.elf}")
            light = addresses(machine.elf)["light"]
            server.rpc(f"profile save gmon.out; halt; reg pc {light}")
            assert pc_of(server) == light
    assert gprof_seconds(name, machine.elf)[0]["heavy"] > 40


def test_through_openocd(start_sim):
    sim = start_sim(lockstep=False)
    commands = as_flags("gdb_port 0; tcl_port disabled; telnet_port disabled",
                        *sim.adapter_commands("remote_bitbang", "jtag"),
                        "source [find target/stm32f4x.cfg]")
    with subprocess.Popen([OPENOCD, *commands], stderr=subprocess.PIPE, text=True) as openocd:
        try:
            port = next(int(found[1]) for line in openocd.stderr
                        if (found := re.search(r"port (\d+) for gdb", line)))
            with Server(*config(port)) as server:
                sim.clear()
                status = sample(server, 40, "-budget 80")
                shares = counted_shares(server, sim)
            wait_until(lambda: sim.truth()["state"] == "running")
        finally:
            openocd.kill()
    assert max(standard_errors(shares, sim.shares(), status["samples"]).values()) <= 5


SPOILERS = {
    "noise": (lambda data: b"\xff\x00HTTP" * 500, "garbage"),
    "checksums": (lambda data: re.sub(rb"#..", b"#zz", data), "garbage"),
    "nonsense": (lambda data: re.sub(rb"\$.*#..", packet(b"what?"), data), 'garbage: "what?"'),
    "short": (lambda data: re.sub(rb"\$[0-9a-f]{16}#..", packet(b"00"), data), "garbage"),
    "exit": (lambda data: re.sub(rb"\$T.*#..", packet(b"W03"), data), "has ended (status 3)"),
    "death": (None, "lost the link"),
}


@pytest.mark.parametrize("how", SPOILERS)
def test_a_server_that_fails_ends_the_capture_and_the_samples_are_kept(how):
    spoil, message = SPOILERS[how]
    with qemu("rv64") as machine, Relay(machine.port) as relay:
        stops = []
        relay.request = lambda data: stops.extend(re.findall(b"\x03", data)) or data
        commands = ["gdb_port disabled; tcl_port disabled; telnet_port disabled",
                    *config(relay.port), "init", f"profile {10 * PATIENCE} gmon.out {FAST}"]
        with Process(*as_flags(*commands)) as ocdprof:
            wait_until(lambda: len(stops) > 100)
            if spoil:
                relay.reply = spoil
            else:
                machine.process.kill()
            assert ocdprof.wait() == 1
    assert re.search(f"Error: .*{re.escape(message)}", ocdprof.log), ocdprof.log
    assert gprof_seconds("rv64", machine.elf)[0]["heavy"] > 40


def test_a_core_that_an_error_left_stopped_is_resumed():
    with qemu("rv64") as machine:
        with Relay(machine.port) as relay, Server(*config(relay.port)) as server:
            server.rpc(f"poll off; profile start {FAST}")
            relay.reply = SPOILERS["short"][0]
            server.wait_for_log("sampling is interrupted")
            assert "garbage" in server.rpc.error_of("profile stop")
        assert was_running(machine.port)


def test_a_silent_server_is_named():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        log = batch(*config(silent.getsockname()[1]), "init", "halt", status=1).stderr
    assert "does not answer; it may be serving another client" in log


@pytest.mark.parametrize("xml, cause", [
    (b'<target><xi:include href="target.xml"/></target>', "more than 64 files"),
    (b'<target><feature name="f"><reg name="a&lt;b" bitsize="8"/>', "no usable name")])
def test_a_bad_description_is_refused_and_the_core_runs_on(xml, cause):
    with qemu("rv64") as machine:
        with Relay(machine.port) as relay:
            relay.reply = lambda data: re.sub(rb"\$l<.*#..", packet(b"l" + xml), data)
            assert cause in batch(*config(relay.port), "init", "halt", status=1).stderr
        assert was_running(machine.port)


def test_no_server():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        assert f"cannot reach 127.0.0.1:{port}" in batch(*config(port), "init", status=1).stderr
