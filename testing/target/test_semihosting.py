"""Firmware's use of the host. The tests make requests through a mailbox in its memory."""
import contextlib
import errno
import os
import pty
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.gdb import Gdb, config, wait_until
from harness.ocdprof import Server

(OPEN, CLOSE, WRITEC, WRITE0, WRITE, READ, READC, ISERROR, ISTTY, SEEK, _, FLEN, TMPNAM, REMOVE,
 RENAME, CLOCK, TIME, SYSTEM, ERRNO, _, GET_CMDLINE, HEAPINFO, _, EXIT) = range(1, 25)
EXIT_EXTENDED, ELAPSED, TICKFREQ = 0x20, 0x30, 0x31
R, R_PLUS, W, A = 0, 2, 4, 8
APPLICATION_EXIT, RUNTIME_ERROR = 0x20026, 0x20023


class Firmware:
    def __init__(self, sim, server):
        self.sim, self.server = sim, server
        self.mailbox = symbols(sim.elf)["mailbox"].start
        self.block = symbols(sim.elf)["arena"].start
        self.buffer = self.block + 32

    def put(self, address, data):
        self.server.rpc(f"write_memory {address} 8 {{{' '.join(map(str, data))}}}")
        return address

    def get(self, address, size):
        return bytes(int(word, 16)
                     for word in self.server.rpc(f"read_memory {address} 8 {size}").split())

    def text(self, text, place=0):
        """Its address and length."""
        return self.put(self.buffer + 400 * place, text.encode() + b"\0"), len(text.encode())

    def start(self, operation, *fields, parameter=None, repeats=1):
        if fields:
            self.put(self.block, struct.pack(f"<{len(fields)}I", *fields))
        words = f"{operation} {self.block if parameter is None else parameter} {repeats}"
        self.server.rpc.start(f"write_memory {self.mailbox} 32 {{{words}}}")
        self.server.rpc.reply()

    def result(self):
        wait_until(lambda: self.sim.peek(self.mailbox + 8) == 0)
        return struct.unpack("<i", struct.pack("<I", self.sim.peek(self.mailbox + 12)))[0]

    def __call__(self, *request, **options):
        self.start(*request, **options)
        return self.result()

    def open(self, name, mode):
        address, length = self.text(name)
        return self(OPEN, address, mode, length)

    def read(self, handle, size):
        return self.get(self.buffer, size - self(READ, handle, self.buffer, size))

    def error(self, *request, **options):
        assert self(*request, **options) == -1
        return self(ERRNO)


@pytest.fixture
def start(start_sim):
    with contextlib.ExitStack() as stack:
        def start(*commands, **options):
            sim = start_sim("semihost", latency=500)
            sim.run(0.01)
            server = Server(config(sim), "init", "arm semihosting enable", *commands, **options)
            return Firmware(sim, stack.enter_context(server))

        yield start


def test_console(start):
    firmware = start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process = firmware.server.process
    firmware(WRITE0, parameter=firmware.text("long " * 30)[0])
    firmware(WRITEC, parameter=firmware.text("\x1b")[0])
    assert firmware(WRITE, firmware.open(":tt", W), *firmware.text("end\n")) == 0
    assert process.stdout.readline() == b"long " * 30 + b"\x1bend\n"
    firmware(WRITE, firmware.open(":tt", A), *firmware.text("complaint"))
    firmware.server.wait_for_log("complaint")

    keyboard = firmware.open(":tt", R)
    assert firmware(ISTTY, keyboard) == 1
    firmware.start(READC)
    wait_until(lambda: firmware.sim.truth()["state"] == "halted")
    assert firmware.server.rpc("expr {6 * 7}") == "42"
    os.write(process.stdin.fileno(), b"abc")
    assert firmware.result() == ord("a")
    assert firmware.read(keyboard, 10) == b"bc"

    firmware.start(READC)
    wait_until(lambda: firmware.sim.truth()["state"] == "halted")
    firmware.server.rpc("halt; resume")
    assert (firmware.result(), firmware(ERRNO)) == (-1, errno.EINTR)
    assert firmware.server.log.count("halted due to") == 1


def test_firmware_cannot_steer_a_terminal(start):
    controller, terminal = pty.openpty()
    with open(controller, "rb") as screen, open(terminal, "wb") as output:
        firmware = start(stdout=output)
        for byte in "\x1b[2Jé\r\n".encode():
            firmware(WRITEC, parameter=firmware.put(firmware.buffer, [byte]))
        assert screen.readline().decode() == "\\x1b[2Jé\r\n"


def test_files(start):
    firmware = start()
    handle = firmware.open("données.txt", W)
    assert firmware(WRITE, handle, *firmware.text("hello world")) == 0
    assert (firmware(FLEN, handle), firmware(ISTTY, handle), firmware(CLOSE, handle)) == (11, 0, 0)
    assert firmware.error(CLOSE, handle) == errno.EBADF
    assert firmware(WRITE, handle, *firmware.text("lost")) == 4
    firmware(WRITE, firmware.open("données.txt", A), *firmware.text("!"))

    handle = firmware.open("données.txt", R_PLUS)
    firmware(WRITE, handle, *firmware.text("J"))
    assert firmware(SEEK, handle, 6) == 0
    assert (firmware.read(handle, 20), firmware.read(handle, 20)) == (b"world!", b"")
    assert firmware(RENAME, *firmware.text("données.txt"), *firmware.text("new", 1)) == 0
    assert Path("new").read_text() == "Jello world!"
    assert firmware(REMOVE, *firmware.text("new")) == 0
    assert (firmware.open("new", R), firmware(ERRNO)) == (-1, errno.ENOENT)
    assert firmware.read(firmware.open(":semihosting-features", R), 8) == b"SHFB\x03"

    assert firmware(TMPNAM, firmware.buffer, 7, 100) == 0
    name = firmware.get(firmware.buffer, 100).split(b"\0")[0].decode()
    assert firmware.open(name, W) > 0 and Path(name).exists()


def test_files_stay_inside_the_base_folder(start, tmp_path):
    Path("base/inner").mkdir(parents=True)
    Path("base2").mkdir()
    Path("secret").write_text("secret")
    Path("base/mine").write_text("mine")
    for name, target in {"to_file": "../secret", "to_folder": "..", "dangling": "../created",
                         "harmless": "inner/../mine"}.items():
        Path("base", name).symlink_to(target)
    os.mkfifo("base/fifo")
    firmware = start("chip.cpu arm semihosting_basedir base")

    for name in ["../secret", str(tmp_path / "secret"), "inner/../../secret", "../base2/created",
                 "../absent/created", "to_file", "to_folder/secret", "to_folder/created",
                 "dangling", "fifo"]:
        assert (firmware.open(name, W), firmware(ERRNO)) == (-1, errno.EACCES), name
    for name in ["../secret", "to_folder/secret"]:
        outside, inside = firmware.text(name), firmware.text("mine", 1)
        assert firmware.error(REMOVE, *outside) == errno.EACCES
        assert firmware.error(RENAME, *outside, *inside) == errno.EACCES
        assert firmware.error(RENAME, *inside, *outside) == errno.EACCES
    assert firmware(REMOVE, *firmware.text("to_file")) == 0
    assert Path("secret").read_text() == "secret"
    assert not list(tmp_path.glob("created")) and not list(Path("base2").iterdir())

    for name in ["harmless", "inner/../mine", str(tmp_path / "base/mine")]:
        assert firmware.read(firmware.open(name, R), 10) == b"mine"
    assert "not a folder" in firmware.server.rpc.error_of("arm semihosting_basedir secret")


def test_refusals(start):
    firmware = start()
    assert firmware.error(SYSTEM, *firmware.text("touch ran")) == errno.EPERM
    assert not Path("ran").exists()
    assert firmware.error(0x7777) == errno.ENOSYS
    assert firmware.error(OPEN, parameter=0x30000000) == errno.EFAULT
    assert firmware.error(OPEN, firmware.buffer, R, 0xFFFFFFFF) == errno.ENAMETOOLONG
    assert firmware.error(OPEN, firmware.buffer, 12, 1) == errno.EINVAL
    assert firmware.error(FLEN, 0xFFFFFFFF) == errno.EBADF
    assert "not supported" in firmware.server.rpc.error_of("arm semihosting_fileio enable")

    address, length = firmware.text("file")
    assert firmware(OPEN, address, W, length, repeats=128) > 0
    assert firmware.error(OPEN, address, W, length) == errno.EMFILE
    firmware.server.rpc("reset")
    firmware.sim.run(0.01)
    assert firmware.open("file", W) > 0


def test_clock_and_surroundings(start):
    started = time.time()
    firmware = start("arm semihosting_cmdline demo {an argument}")
    time.sleep(0.1)
    assert 10 <= firmware(CLOCK) <= 100 * (time.time() - started)
    assert int(started) - 1 <= firmware(TIME) <= time.time()
    assert firmware(ELAPSED) == 0
    ticks, = struct.unpack("<Q", firmware.get(firmware.block, 8))
    assert 0.1 <= ticks / firmware(TICKFREQ) <= time.time() - started

    assert firmware(GET_CMDLINE, firmware.buffer, 17) == 0
    assert firmware.get(firmware.buffer, 17) == b"demo an argument\0"
    assert firmware.sim.peek(firmware.block + 4) == 16
    assert firmware(GET_CMDLINE, firmware.buffer, 16) == -1
    assert firmware(HEAPINFO, firmware.buffer) == 0
    assert firmware.get(firmware.buffer, 16) == bytes(16)
    assert (firmware(ISERROR, 0xFFFFFFFF), firmware(ISERROR, 5)) == (1, 0)


@pytest.mark.parametrize("fields, parameter, status", [
    ([EXIT], APPLICATION_EXIT, 0), ([EXIT], RUNTIME_ERROR, 1),
    ([EXIT_EXTENDED, APPLICATION_EXIT, 42], None, 42)])
def test_exit_ends_the_server(start, fields, parameter, status):
    firmware = start()
    firmware.start(*fields, parameter=parameter)
    assert firmware.server.wait() == status


def test_resumable_exit_and_disabling(start):
    firmware = start("arm semihosting_resexit enable")
    firmware.start(EXIT, parameter=APPLICATION_EXIT)
    firmware.server.rpc("wait_halt 100000; resume")
    firmware.result()
    assert firmware(TICKFREQ) > TICKFREQ

    assert firmware.server.rpc("arm semihosting disable") == "semihosting is disabled\n"
    firmware.start(TICKFREQ)
    firmware.server.rpc("wait_halt 100000; resume")
    assert firmware.result() == TICKFREQ


@pytest.mark.parametrize("method", ["pcsr", "halt"])
def test_during_a_capture(start, method):
    firmware = start()
    handle = firmware.open("log", W)
    telnet = firmware.server.telnet()
    telnet.start(f"profile 1000 gmon.out -method {method} -budget 50")
    wait_until(lambda: firmware.server.status()["samples"] > 0)
    assert firmware(WRITE, handle, *firmware.text("line\n"), repeats=50) == 0
    assert Path("log").read_text() == "line\n" * 50

    firmware.start(EXIT, parameter=APPLICATION_EXIT)
    assert "Wrote gmon.out" in telnet.reply()
    assert firmware.server.rpc("chip.cpu curstate") == "halted"


def test_under_gdb(start):
    firmware = start()
    handle = firmware.open("log", W)
    with Gdb(firmware.sim.elf) as gdb:
        gdb.connect(firmware.server)
        firmware.start(WRITE, handle, *firmware.text("x"), repeats=4)
        assert "SIG" not in gdb("tbreak request", "continue", "stepi", "stepi")
        assert "Temporary breakpoint 2," in gdb("tbreak *trap", "continue")
        assert "Temporary breakpoint 3," in gdb("tbreak *(trap + 2)", "continue")
        gdb.start("continue")
        assert firmware.result() == 0
        assert Path("log").read_text() == "xxxx"

        firmware.start(EXIT, parameter=APPLICATION_EXIT)
        assert "SIGTRAP" in gdb.finish()
        assert gdb("monitor expr {6 * 7}") == "42\n"
