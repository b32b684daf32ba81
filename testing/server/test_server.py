"""The telnet and Tcl ports, without a board."""
import os
import pty
import random
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from harness.clients import Connection, Rpc
from harness.ocdprof import Server

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
HOME, END, DELETE = "\x1b[H", "\x1bOF", "\x1b[3~"


@pytest.fixture
def server():
    with Server("noinit") as running:
        yield running


def test_ports_listen_on_loopback_only(server):
    listening = [row[1] for row in map(str.split, Path("/proc/net/tcp").read_text().splitlines())
                 if row[3] == "0A"]
    for service in ("telnet", "tcl"):
        assert f"0100007F:{server.port(service):04X}" in listening


def test_telnet_speaks_as_openocd_does(server):
    telnet = server.telnet()
    assert telnet.greeting == bytes.fromhex("fffb03fffb01fffd03fffe01") + (
        b"Open On-Chip Debugger\r\n")
    for line_end in (b"\r\n", b"\r\0", b"\n"):
        telnet.send(b"list a" + line_end)
        assert telnet.read_until(b"\r> ") == b"list a\r\n\0a\r\n"
    assert telnet("nonsense") == 'Error: invalid command name "nonsense"'


def test_line_editing(server):
    telnet = server.telnet()
    for keys, result in {
        f"list ac{LEFT}b": "abc",
        f"ist a{HOME}l{END}b": "ab",
        f"list abc{LEFT}{LEFT}{DELETE}{RIGHT}d": "acd",
        "list ab\x7f\x08c": "c",
        "list éa\x02\x02\x04": "a",
        "list one two\x17three": "one three",
        "junk\x15list a": "a",
        "list ab\x02\x0b": "a",
        "list a\x1b[15~\x1b[1;5Cb": "ab",
    }.items():
        assert telnet(keys) == result, repr(keys)


def test_history_keeps_the_unfinished_line(server):
    telnet = server.telnet()
    telnet("list first")
    telnet("list second")
    assert telnet(UP * 5) == "first"
    assert telnet(f"{UP}{UP} again") == "second again"
    assert telnet(f"list draft{UP}{DOWN}{DOWN}") == "draft"


def test_completion(server):
    telnet = server.telnet()
    assert telnet("prof\tcg\t-budget") == "5"
    assert telnet("list [command m\t]") == "config"
    assert telnet("list\ta\tb") == "a b"
    telnet.send(b"profile st\t")
    assert b"profile start\r\nprofile status\r\nprofile stop" in telnet.read_until(telnet.PROMPT)


@pytest.mark.parametrize("command", ["sleep 100000", "ms", "while 1 {}"])
def test_ctrl_c_drops_the_line_or_ends_the_script(server, command):
    telnet = server.telnet()
    telnet.send(b"set typed 1\x03")
    assert telnet.reply().endswith("^C")
    telnet.start(f"echo begun; while 1 {{catch {{{command}}}}}")
    telnet.read_until(b"begun\r\n")
    telnet.send(b"\x03")
    assert telnet.reply() == "Error: interrupted"
    assert telnet("info exists typed") == "0"


def test_real_telnet_client(server):
    keyboard, terminal = pty.openpty()

    def type_and_expect(keys, expected):
        os.write(keyboard, keys.encode())
        screen = b""
        while expected not in screen:
            screen += os.read(keyboard, 4096)
        return screen

    with subprocess.Popen(["telnet", "127.0.0.1", str(server.port("telnet"))], stdin=terminal,
                          stdout=terminal, stderr=terminal) as client:
        try:
            os.close(terminal)
            type_and_expect("", b"\r> ")
            assert type_and_expect("expr 6*7\r", b"42\r\n").count(b"expr") == 1
            type_and_expect(f"{UP}\x7f9\r", b"54\r\n")
            type_and_expect("hel\tprofile stop\r", b"End the capture")
            type_and_expect("echo [expr 5*5]; sleep 100000\r", b"25\r\n")
            type_and_expect("\x03", b"interrupted")
            type_and_expect("exit\r", b"Connection closed")
        finally:
            client.kill()
            os.close(keyboard)


@pytest.mark.parametrize("keys", [b"exit\n", b"\x04"])
def test_leaving_closes_only_that_connection(server, keys):
    telnet = server.telnet()
    telnet.send(keys + b"set after 1\n")
    telnet.read_to_end()
    assert server.rpc("info exists after") == "0"


def test_log_reaches_every_prompt_and_keeps_the_typed_line(server):
    telnet = server.telnet()
    telnet.send(b"list ty")
    telnet.read_until(b"list ty")
    assert server.rpc("echo news") == ""
    assert telnet.reply() == "news"
    assert telnet("ped") == "typed"


def test_rpc_requests_may_be_split_pipelined_and_of_several_lines(server):
    rpc = server.rpc
    rpc.send(b"\xef\xbb\xbfset a 1\r\nincr \\\r\na\x1aerror broken\x1a\x1alist a\\x1a")
    assert [rpc.reply() for _ in range(3)] == ["2", "broken", ""]
    rpc.send(b"b\x1a")
    assert rpc.reply() == "a?b"
    assert server.telnet()("set a") == "2"


def test_others_are_served_at_global_level_during_a_wait(server):
    waiter = server.telnet()
    waiter.start("proc f {} {set place local; sleep 100000}; set place global; f")
    assert server.rpc("set place") == "global"
    assert server.rpc("sleep 5") == ""
    assert "busy" in server.rpc.error_of("sleep 5000")
    assert "busy" in server.rpc.error_of("while 1 {sleep 300}")
    server.rpc.start("shutdown")
    assert server.wait() == 0


def test_each_client_has_its_own_current_target():
    with Server("adapter driver cmsis-dap; swd newdap chip cpu",
                "dap create chip.dap -chain-position chip.cpu",
                "foreach name {a b} {target create $name cortex_m -dap chip.dap}",
                "noinit") as server:
        waiter = server.telnet()
        waiter.start("targets a; while {![info exists go]} {sleep 10}; target current")
        assert server.rpc("set go 1; target current") == "b"
        assert waiter.reply() == "a"
        assert server.telnet()("target current") == "b"


@pytest.mark.parametrize("service", ["telnet", "tcl"])
@pytest.mark.parametrize("head", [b"POST /", b"GET /", b"POST /" + b"a" * 70000],
                         ids=["post", "get", "long"])
def test_http_request_is_never_run(server, service, head):
    browser = server.connect(Connection, service)
    browser.send(head + b" HTTP/1.1\r\nHost: localhost\r\n\r\n\x1a\nset ran 1\n\x1a")
    browser.read_to_end()
    server.wait_for_log("SECURITY ATTACK")
    assert server.rpc("info exists ran") == "0"


def test_long_line_is_refused_before_its_end(server):
    telnet = server.telnet()
    assert telnet("string length " + "x" * 65000) == "65000"
    telnet.send(b"set ran " + b"x" * 70000)
    telnet.read_until(b"Error: the line is longer than 64 KiB")
    telnet.send(b"; set ran 1\r\n")
    assert telnet.reply() == ""
    assert telnet("info exists ran") == "0"


def test_long_or_binary_request_is_refused(server):
    rpc = server.rpc
    assert rpc("string length " + "x" * 4_000_000) == "4000000"
    rpc.send(b"set ran " + b"x" * (4 << 20))
    assert rpc.reply() == "the request is longer than 4 MiB"
    rpc.send(b"; set ran 1\x1aset ran 1\0\x1a")
    assert rpc.reply() == "the request has a NUL byte"
    assert rpc("info exists ran") == "0"


def test_nesting_limits(server):
    rpc = server.rpc
    assert rpc("list " + "[list " * 200 + "a" + "]" * 200) == "a"
    rpc.start("[" * 1_000_000)
    assert rpc.reply() == "brackets nest more than 256 deep"
    assert rpc("expr " + "1+" * 16000 + "1") == "16001"
    assert "longer than 32 KiB" in rpc.error_of("expr " + "1+" * 500_000 + "1")
    for endless in ("proc f {} {f}; f", "proc f {} {capture f}; f", "proc f {} {expr {[f]}}; f",
                    "set s {eval $s}; eval $s"):
        assert "nfinite" in rpc.error_of(endless)


def test_connection_limit(server):
    clients = [server.connect(Rpc, "tcl") for _ in range(63)]
    assert server.connect(Connection, "tcl").read_to_end() == b""
    assert clients[-1]("list served") == "served"
    clients[0].close()
    server.wait_for_log("dropped 'tcl' connection")
    assert server.connect(Rpc, "tcl")("list served") == "served"


@pytest.mark.parametrize("service", ["telnet", "tcl"])
def test_noise_does_no_harm(server, service):
    """No letters, so that it never spells a command."""
    alphabet = bytes(byte for byte in range(256) if not chr(byte).isalpha() or byte > 127)
    for seed in range(20):
        client = server.connect(Connection, service)
        client.send(bytes(random.Random(seed).choices(alphabet + b"\xff\x1b[" * 5, k=4000)))
        client.close()
    assert server.telnet()("list alive").endswith("alive")


def test_client_that_stops_reading_stalls_nobody(server):
    deaf = server.connect(Rpc, "tcl")
    deaf.send(b"incr served; string repeat x 1000000\x1a" * 40)
    while int(server.rpc("incr served 0")) < 8:
        pass
    assert all(int(server.rpc("set served")) < 40 for _ in range(100))
    assert all(len(deaf.reply()) == 1_000_000 for _ in range(40))


def test_prompt_that_never_reads_the_log_is_dropped():
    with Server("noinit") as server:
        server.telnet()
        server.rpc("log_output /dev/null; loop i 28 {echo [string repeat x 1000000]}; log_output")
        server.wait_for_log("dropped 'telnet' connection")


def test_100000_piped_commands_get_100000_replies(server):
    telnet = server.telnet()

    def pipe():
        telnet.send(b"incr n\n" * 100_000)
        telnet.socket.shutdown(socket.SHUT_WR)

    sender = threading.Thread(target=pipe)
    sender.start()
    replies = telnet.read_to_end().split(telnet.PROMPT)
    sender.join()
    assert replies == [b"incr n\r\n\0%d\r\n" % n for n in range(1, 100_001)] + [b""]
