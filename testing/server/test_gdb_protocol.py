"""What GDB would never send, and the limits."""
import random
from pathlib import Path

import pytest

from harness.gdb import Remote, config, packet, wait_until
from harness.ocdprof import Server

RAM = 0x20001000
PACKET_SIZE = 0x4000


@pytest.fixture
def server(sim):
    """Its capture has to outlive whatever the test does."""
    with Server(config(sim), "init", "profile start -rate 100") as server:
        yield server
        assert server.status()["state"] == "running"


@pytest.fixture
def remote(server):
    return server.connect(Remote, "gdb")


def test_encodings(remote):
    assert f"PacketSize={PACKET_SIZE:x};" in remote("qSupported")
    assert remote(b"X%x,4:}\x03}\x04}]}\x0a" % RAM) == "OK"
    assert remote(f"m{RAM:x},4") == b"#$}*".hex()
    assert remote(f"M{RAM:x},4:7*\"01") == "OK"
    assert remote(f"m{RAM:x},4") == "77777701"
    remote.send(b"-")
    assert remote.reply() == "77777701"
    assert remote("vUnheardOf") == ""


def test_description_comes_in_pieces(remote):
    xml = ""
    while (piece := remote(f"qXfer:features:read:target.xml:{len(xml):x},64"))[0] == "m":
        xml += piece[1:]
    assert "l" + xml + piece[1:] == remote("qXfer:features:read:target.xml:0,ffffffff")
    assert remote("qXfer:features:read:target.xml:ffffffffffffffff,10") == "l"


def test_malformed_requests_get_an_error(remote):
    for request in ["m", "m0", "mzz,4", "m11112222333344445,4", f"M{RAM:x},4:00",
                    f"M{RAM:x},1:0000", f"M{RAM:x},ffffffffffffffff:00", f"X{RAM:x},9:a", "pffff",
                    "p", "P0=1", "P0=zzzzzzzz", "G00", "Z0,", "Z2,20000000,0", "z0,1", "qRcmd,6",
                    "qRcmd,zz", "qRcmd,610062", "vCont;x", "cx", "vFlashWrite:", "m100000000,4",
                    "qXfer:features:read:target.xml:"]:
        assert remote(request).startswith("E0"), request
    remote("qSupported:error-message+")
    assert remote("pffff") == "E.there is no register 65535"


def test_corrupt_packets_are_refused(remote):
    for corrupt in [b"$g#00", b"$g#zz", packet(b"g}"), packet(b"* "), packet(b"g*"), b"hello"]:
        remote.send(corrupt)
        assert remote.read_until(b"-") == b""
    remote.send(b"$cut short")
    assert remote("QStartNoAckMode") == "OK"
    remote.send(b"$g#00")
    assert remote.read_until(b"#") == b"$E01"


def test_packet_size(remote):
    header = b"X%x,3ff1:" % RAM
    assert remote(header + b"a" * (PACKET_SIZE - len(header))) == "OK"
    assert remote(f"m{RAM:x},ffffffff") == "61" * (PACKET_SIZE // 2)

    remote.send(b"$" + b"a" * (PACKET_SIZE + 1))
    assert remote.reply() == "E01"
    remote.send(b"a" * 1_000_000 + b"#00")
    assert remote("qAttached") == "1"


def test_noise_does_no_harm(server, remote):
    remote.send(random.Random(1).randbytes(50_000))
    remote.start("qAttached")
    remote.read_until(packet(b"1"))
    assert server.rpc("expr {6 * 7}") == "42"


def test_web_request_runs_nothing(sim, server, remote):
    remote.send(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n"
                + packet(b"qRcmd," + b"set reached 1".hex().encode()))
    assert b"$" not in remote.read_to_end()
    assert server.rpc("info exists reached") == "0"
    assert sim.truth()["halts"] == 0


def test_connection_limit(server, remote):
    assert remote("qAttached") == "1"
    second = server.connect(Remote, "gdb")
    second.start("qAttached")
    assert second.read_to_end() == b""
    server.wait_for_log("rejected 'gdb' connection")

    server.rpc("chip.cpu configure -gdb-max-connections 2")
    third = server.connect(Remote, "gdb")
    assert third("D") == "OK"
    assert server.rpc("chip.cpu curstate") == "halted"
    assert remote("D") == "OK"
    assert server.rpc("chip.cpu curstate") == "running"


def test_client_that_stops_reading_stalls_nobody(server, remote):
    remote.monitor("resume; set done 1; string repeat x 15000000")
    wait_until(lambda: server.rpc("info exists done") == "1")
    server.wait_for_log("dropped 'gdb' connection")
    samples = server.status()["samples"]
    wait_until(lambda: server.status()["samples"] > samples)
    assert server.connect(Remote, "gdb")("qAttached") == "1"


@pytest.mark.parametrize("command", ["profile 1000 gmon.out -rate 100", "while 1 {version}"])
def test_keep_alives_flow_until_an_interrupt(sim, command):
    with Server(config(sim)) as server:
        remote = server.connect(Remote, "gdb")
        remote.monitor(command)
        for _ in range(2):
            remote.read_until(packet(b"O"))
        remote.send(b"\x03")
        reply = remote.reply()
        if command.startswith("profile"):
            assert reply == "OK" and "Wrote gmon.out" in remote.console
            assert Path("gmon.out").exists()
        else:
            assert reply == "E01" and "interrupted" in remote.console


def test_a_write_to_peripherals_reads_nothing(sim, remote):
    sim.clear()
    assert remote("M40010000,10:" + "00" * 12 + "01020304") == "OK"
    assert (sim.peek(0x4001000C), sim.truth()["peripheral_reads"]) == (0x04030201, 0)


def test_a_write_to_flash_is_only_compared(sim, remote):
    held = remote("m8000000,4")
    assert remote(f"M8000000,4:{held}") == "OK"
    assert remote("M8000000,4:00000000").startswith("E")
    assert sim.peek(0x40023C0C) == 0, "FLASH_SR has an error flag"
