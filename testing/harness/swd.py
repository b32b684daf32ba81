"""An SWD host that works clock by clock, and so can break any rule."""
import socket
from typing import Optional

from harness.sim import Simulator

OK, WAIT, FAULT, NO_ANSWER = 1, 2, 4, 7

# Registers: APnDP in bit 0, and A[3:2] in place.
DPIDR = ABORT = 0x0
CTRL_STAT, SELECT = 0x4, 0x8
RDBUFF = TARGETSEL = 0xC
CSW, TAR, DRW = 0x1, 0x5, 0xD

WORDS, INCREMENT = 0x23000002, 0x10
SELECTION_ALERT = 0x19BC0EA2E3DDAFE986852D956209F392


def parity(value: int) -> int:
    return value.bit_count() & 1


class SwdHost:
    """Speaks remote_bitbang."""

    def __init__(self, sim: Simulator) -> None:
        self.socket = socket.create_connection(("127.0.0.1", sim.bitbang_port), 60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.always_data_phase = False

    def send(self, bits: int, count: int) -> None:
        self.socket.sendall(b"O" + b"".join(b"eg" if bits >> i & 1 else b"df"
                                            for i in range(count)))

    def receive(self, count: int) -> int:
        self.socket.sendall(b"o" + b"dcf" * count)
        return int(self.input.read(count)[::-1], 2)

    def set_srst(self, asserted: bool) -> None:
        self.socket.sendall(b"s" if asserted else b"r")

    def line_reset(self) -> None:
        self.send(2**50 - 1, 52)

    def transfer(self, register: int, value: Optional[int] = None) -> tuple[int, int]:
        """Reads, or writes `value`. Returns the ACK, and the data with any parity error in
        bit 32."""
        request = register | (2 if value is None else 0)
        self.send(0x81 | request << 1 | parity(request) << 5, 8)
        ack, data = self.receive(4) >> 1, 0
        has_data = ack == OK or self.always_data_phase or request == TARGETSEL
        if has_data and value is None:
            bits = self.receive(33)
            data = bits % 2**32 | parity(bits) << 32
        self.receive(1)
        if has_data and value is not None:
            self.send(value | parity(value) << 32, 33)
        return ack, data

    def read(self, register: int) -> int:
        ack, data = self.transfer(register)
        assert ack == OK
        return data

    def write(self, register: int, value: int) -> None:
        assert self.transfer(register, value)[0] == OK

    def switch_from_jtag(self) -> None:
        self.send(0xE79E << 50 | 2**50 - 1, 66)
        self.line_reset()

    def wake(self) -> None:
        self.send(0x1A << 140 | SELECTION_ALERT << 8 | 0xFF, 148)
        self.line_reset()

    def power_up(self) -> None:
        self.read(DPIDR)
        self.write(SELECT, 0)
        self.write(CTRL_STAT, 0x50000000)
        assert any(self.read(CTRL_STAT) >> 28 == 0xF for _ in range(10))
        self.write(CSW, WORDS)

    def load(self, address: int) -> int:
        self.write(TAR, address)
        self.read(DRW)
        return self.read(RDBUFF)

    def store(self, address: int, value: int) -> None:
        self.write(TAR, address)
        self.write(DRW, value)
        self.read(RDBUFF)


def attach(sim: Simulator) -> SwdHost:
    """Connects to the stm32f4 board by the rules."""
    host = SwdHost(sim)
    host.switch_from_jtag()
    host.power_up()
    return host
