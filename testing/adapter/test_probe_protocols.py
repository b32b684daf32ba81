"""What OpenOCD never asks of the simulated probes: their limits, quirks and timing."""
import errno
import socket
import struct

import pytest

from harness.clients import PATIENCE

DPIDR = struct.pack("<I", 0x2ba01477)
DHCSR, CPUID, RAM, UNMAPPED = 0xe000edf0, 0xe000ed00, 0x20010000, 0x60000000

ASK_COUNT, ASK_SIZE = b"\x00\xfe", b"\x00\xff"
ASK_IDS = b"\x06\x00\x0f\x00\x02"  # 15 reads of DPIDR: a response of 64 bytes


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def dap_write(request, value):
    return bytes([request]) + words(value)


def dap_transfer(*items):
    return bytes([0x05, 0, len(items)]) + b"".join(items)


DAP_ATTACH = [
    b"\x02\x01", b"\x12\x88" + b"\xff" * 7 + b"\x9e\xe7" + b"\xff" * 7 + b"\x00",
    dap_transfer(b"\x02", dap_write(0x08, 0), dap_write(0x04, 0x50000000)),
    b"\x04\x00\x10\x00\x20\x00",
    dap_transfer(dap_write(0x20, 0xa0000000), dap_write(0x16, 0xa0000000),
                 dap_write(0x01, 0x23000002)),
]


class DapOverTcp:
    def __init__(self, sim):
        self.socket = socket.create_connection(("127.0.0.1", sim.cmsis_dap_port), PATIENCE)
        self.input = self.socket.makefile("rb")

    def send(self, *requests):
        self.socket.sendall(b"".join(struct.pack("<4sHH", b"DAP", len(request), 1) + request
                                     for request in requests))

    def receive(self):
        signature, size, kind = struct.unpack("<4sHH", self.input.read(8))
        assert (signature, kind) == (b"DAP\0", 2)
        return self.input.read(size)

    def __call__(self, request):
        self.send(request)
        return self.receive()


class Node:
    """A usbfs node, spoken to as the preloaded library does. See sim/usb/message.h."""
    HEADER = struct.Struct("=QIiIIII")
    OPEN, SUBMIT, DISCARD = 0, 5, 6

    def __init__(self, probe, out, into):
        self.out, self.into = out, into
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(probe.sim.addresses["usb"])
        self.socket.send(self.HEADER.pack(0, self.OPEN, 0, 0, 0, 0, 0))
        self.socket.recv(self.HEADER.size)
        self.transfers = 0
        self.completed = {}

    def submit(self, endpoint, length, data=b""):
        self.transfers += 1
        self.socket.send(self.HEADER.pack(self.transfers, self.SUBMIT, 0, endpoint, length, 0, 0) +
                         data)
        return self.transfers

    def reap(self, transfer):
        """Returns the data, or the error number."""
        while transfer not in self.completed:
            message = self.socket.recv(1 << 16)
            number, _, status, *_ = self.HEADER.unpack_from(message)
            self.completed[number] = -status or message[self.HEADER.size:]
        return self.completed.pop(transfer)

    def control(self, request, value):
        return self.reap(self.submit(0, 0, struct.pack("<BBHHH", 0x40, request, value, 1, 0)))

    def settle(self):
        """Returns once the probe has done all that it can, which in lockstep takes no time."""
        for _ in range(2):
            self.reap(self.submit(0, 2, struct.pack("<BBHHH", 0x80, 0, 0, 0, 2)))

    def is_stuck(self, transfer):
        self.settle()
        return transfer not in self.completed

    def write(self, data):
        return self.submit(self.out, len(data), data)

    def start_read(self, size):
        return self.submit(self.into, size)

    def read(self, size=1024):
        return self.reap(self.start_read(size))

    def __call__(self, request, size=1024):
        self.write(request)
        return self.read(size)


def attached(dap):
    for request in DAP_ATTACH:
        assert dap(request)[0] == request[0]
    return dap


def breaches(sim):
    return "\n".join(sim.truth()["breaches"])


def test_a_failed_match_ends_the_transfer(sim):
    dap = attached(DapOverTcp(sim))
    before = sim.peek(RAM)
    response = dap(dap_transfer(dap_write(0x05, DHCSR), dap_write(0x20, 1 << 17),
                                dap_write(0x1f, 1 << 17), dap_write(0x05, RAM),
                                dap_write(0x0d, before ^ 1)))
    assert response == b"\x05\x02\x11"
    assert sim.peek(RAM) == before


@pytest.mark.parametrize("model, second_reply", [("debugprobe", b"\x00\x02\x40\x00"),
                                                 ("cmsis-dap-1024", b"\x00\x01\x04")])
def test_old_reference_firmware_skips_too_much_after_a_failed_transfer(usb, model, second_reply):
    dap = attached(Node(usb.attach(model, breaches_allowed=True), 0x04, 0x85))
    mismatch = dap_transfer(dap_write(0x12, 0xffffffff))
    reply = dap(b"\x7f\x02" + mismatch + ASK_COUNT + bytes(3) + ASK_SIZE)
    assert reply == b"\x7f\x02\x05\x00\x11" + second_reply


def test_a_posted_read_counts_before_its_data_comes(sim):
    dap = attached(DapOverTcp(sim))
    assert dap(dap_transfer(dap_write(0x05, UNMAPPED), b"\x0f", b"\x0f")) == b"\x05\x02\x04"


def test_queued_commands_are_answered_as_executed_ones(sim):
    dap = DapOverTcp(sim)
    dap.send(b"\x7e\x02" + ASK_COUNT + ASK_SIZE, ASK_COUNT)
    assert dap.receive() == b"\x7f\x02" + b"\x00\x01\x04" + b"\x00\x02\x00\x04"
    assert dap.receive() == b"\x00\x01\x04"


@pytest.mark.parametrize("requests, complaint", [
    ([ASK_COUNT] * 3, "more than 2 requests"),
    ([b"\x05\x00\x02\x02"], "cut short"),
    ([ASK_COUNT + bytes(63)], "request 0x00 exceeds 64"),
    ([b"\x06\x00\x10\x00\x02"], "response to 0x06 exceeds 64"),
])
def test_limits_are_enforced(start_sim, requests, complaint):
    sim = start_sim(packet_size=64, packet_count=2, breaches_allowed=True)
    dap = attached(DapOverTcp(sim))
    dap.send(*requests)
    dap.receive()
    assert complaint in breaches(sim)


@pytest.mark.parametrize("model, count, seconds_each", [
    ("cmsis-dap-hid", 1, 2e-3), ("cmsis-dap-hid", 4, 1e-3), ("edbg", 4, 125e-6),
    ("cmsis-dap", 1, 250e-6), ("cmsis-dap", 4, 250e-6 / 4)])
def test_frames_and_round_trips_set_the_pace(usb, model, count, seconds_each):
    probe = usb.attach(model, packet_count=count)
    size = probe.describe()["link"]["packet_size"]
    node = Node(probe, *((0x04, 0x85) if model == "cmsis-dap" else (0x01, 0x81)))
    for _ in range(200):
        node(ASK_COUNT.ljust(size, b"\0"), size)
    assert probe.sim.truth()["seconds"] == pytest.approx(200 * seconds_each, rel=0.03)


def test_a_request_that_ends_with_a_full_packet_waits(usb):
    node = Node(usb.attach("daplink", packet_size=512), 0x04, 0x85)
    node.write(ASK_COUNT + bytes(62))
    reading = node.start_read(512)
    assert node.is_stuck(reading)
    node.write(b"")
    assert node.reap(reading) == b"\x00\x01\x04"


@pytest.mark.parametrize("model, terminated", [("orbtrace", True), ("cmsis-dap-hs", False)])
def test_only_some_probes_terminate_a_full_response(usb, model, terminated):
    node = attached(Node(usb.attach(model, packet_size=512, packet_count=4), 0x04, 0x85))
    assert node(b"\x06\x00\x7f\x00\x02", 512) == b"\x06\x7f\x00\x01" + DPIDR * 127
    assert node(ASK_COUNT) == (b"" if terminated else b"\x00\x01\x04")


def test_debugprobe_mixes_up_the_lengths_of_queued_responses(usb):
    node = attached(Node(usb.attach("debugprobe-2.2.3", breaches_allowed=True), 0x04, 0x85))
    for request in ASK_IDS, ASK_IDS, ASK_COUNT:
        node.write(request)
    node.settle()
    assert [len(node.read(64)) for _ in range(3)] == [64, 3, 3]


def test_debugprobe_loses_the_request_that_fills_its_ring(usb):
    node = Node(usb.attach("debugprobe-2.3.0", breaches_allowed=True), 0x04, 0x85)
    for _ in range(8):
        node.write(ASK_COUNT)
    assert [node.read() for _ in range(7)] == [b"\x00\x01\x06"] * 7
    assert node.is_stuck(node.start_read(64))


def test_debugprobe_takes_an_empty_packet_for_a_command(usb):
    node = Node(usb.attach("debugprobe", breaches_allowed=True), 0x04, 0x85)
    assert node(ASK_COUNT) == node(b"")


@pytest.mark.parametrize("how, expected", [
    ("short", b"\x00\x02"), ("garbled", b"\xff\xfd\xbf\xff"), ("oversized", errno.EOVERFLOW)])
def test_a_reply_can_be_spoiled(usb, how, expected):
    probe = usb.attach("cmsis-dap")
    node = Node(probe, 0x04, 0x85)
    probe.spoil(how, reply=2)
    assert [node(ASK_SIZE, 32), node(ASK_SIZE, 32)] == [b"\x00\x02\x40\x00", expected]


def test_a_reply_can_be_lost(usb):
    probe = usb.attach("cmsis-dap")
    node = Node(probe, 0x04, 0x85)
    probe.spoil("silent")
    node.write(ASK_SIZE)
    assert node(ASK_COUNT) == b"\x00\x01\x04"


def stlink_command(*parts):
    return b"".join(parts).ljust(16, b"\0")


def stlink(probe):
    node = Node(probe, 0x01 if probe.model in ("stlink-v2-1", "stlink-v3") else 0x02, 0x81)
    node.write(stlink_command(b"\xf3\x07"))
    assert node(stlink_command(b"\xf2\x30\xa3")) == b"\x80\x00"
    return node


@pytest.mark.parametrize("model, last_status", [("stlink-v2", 0x80), ("stlink-v3", 0x11)])
def test_an_stlink_batch_may_go_on_after_an_error(usb, model, last_status):
    node = stlink(usb.attach(model))
    node.write(stlink_command(b"\xf2\x51", words(3)))
    node.write(b"\x03\x03\x03\x00" + words(CPUID, UNMAPPED, CPUID))
    cpuid, _, _, *statuses = struct.unpack("<6I", node(stlink_command(b"\xf2\x52")))
    assert cpuid >> 4 & 0xfff == 0xc24
    assert statuses == [0x80, 0x11, last_status]


@pytest.mark.parametrize("opcode", [0x51, 0x54])
def test_an_old_stlink_lacks_the_fast_commands(usb, opcode):
    probe = usb.attach("stlink-v2-old", breaches_allowed=True)
    node = stlink(probe)
    node.write(stlink_command(bytes([0xf2, opcode]), words(CPUID, 8)))
    assert node.is_stuck(node.start_read(8))
    assert f"no command f2{opcode:x}" in breaches(probe.sim)


def test_an_stlink_blocks_until_its_reply_is_read(usb):
    node = stlink(usb.attach("stlink-v3"))
    node.write(stlink_command(b"\xf5"))
    second = node.write(stlink_command(b"\xf5"))
    assert node.is_stuck(second)
    assert node.read() == node.read() == b"\x02\x00"


def test_an_ftdi_chip_stalls_when_nobody_reads(usb):
    node = Node(usb.attach("ft2232d"), 0x02, 0x81)
    node.control(0x0b, 0x0200)
    node.write(b"\x80\x00\x0b\x84")  # TDI is an output, and looped back
    data = bytes(range(256)) * 2
    writing = node.write(b"\x39\xff\x01" + data + b"\x87")
    assert node.is_stuck(writing)

    echoed = b""
    while len(echoed) < len(data):
        packet = node.read(64)
        assert packet[:2] == b"\x32\x60"
        echoed += packet[2:]
    assert echoed == data
