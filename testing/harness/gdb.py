"""Clients of ocdprof's GDB port: the real gdb-multiarch, and one that sends bare packets.

    with debugging(sim) as (server, gdb):
        gdb("break main", "continue")
        gdb.value("$pc")
"""
from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, Union

from harness.clients import PATIENCE, Connection
from harness.ocdprof import DEFECT, Server, environment
from harness.sim import Simulator

PROMPT = "<prompt>"


class Gdb:
    """gdb-multiarch at its command line. A call returns all that its commands print."""

    def __init__(self, elf: Path) -> None:
        self.process = subprocess.Popen(
            ["gdb-multiarch", "-nx", "-q", "-iex", f"set prompt {PROMPT}",
             "-iex", "set confirm off", "-iex", "set width 0",
             "-iex", f"set remotetimeout {PATIENCE:.0f}", elf],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env=environment(), start_new_session=True)
        self._unread = ""
        self.finish()

    def start(self, command: str) -> None:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), f"{command}\n".encode())

    def read_until(self, ending: str) -> str:
        assert self.process.stdout
        while ending not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], self._unread
            data = os.read(self.process.stdout.fileno(), 1 << 16)
            assert data, f"GDB ended before {ending!r}:\n{self._unread}"
            self._unread += data.decode(errors="replace")
        head, self._unread = self._unread.split(ending, 1)
        assert not DEFECT.search(head), head
        return head

    def finish(self) -> str:
        return self.read_until(PROMPT)

    def __call__(self, *commands: str) -> str:
        output = ""
        for command in commands:
            self.start(command)
            output += self.finish()
        return output

    def value(self, expression: str) -> int:
        return int(self(f"output/x {expression}"), 16)

    def connect(self, server: Server, protocol: str = "extended-remote") -> str:
        return self(f"target {protocol} 127.0.0.1:{server.port('gdb')}")

    def interrupt(self) -> str:
        """Ctrl-C. Returns the rest of the running command's output."""
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def __enter__(self) -> Gdb:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            if exception[0] is None:
                output = self.process.communicate(timeout=PATIENCE)[0].decode(errors="replace")
                assert not DEFECT.search(output), output
        finally:
            self.process.kill()
            self.process.wait()


def packet(payload: bytes) -> bytes:
    return b"$%s#%02x" % (payload, sum(payload) % 256)


class Remote(Connection):
    """`remote("m0,4")` returns the reply. `console` collects what comes in O packets."""

    console = ""

    def start(self, payload: Union[str, bytes]) -> None:
        self.send(packet(payload.encode() if isinstance(payload, str) else payload))

    def next_packet(self) -> str:
        self.read_until(b"$")
        payload = self.read_until(b"#")
        self.read_until(packet(payload)[-2:])
        return payload.decode()

    def reply(self) -> str:
        while (payload := self.next_packet()).startswith("O") and payload != "OK":
            self.console += bytes.fromhex(payload[1:]).decode()
        return payload

    def __call__(self, payload: Union[str, bytes]) -> str:
        self.start(payload)
        return self.reply()

    def monitor(self, command: str) -> None:
        """Only starts it."""
        self.start("qRcmd," + command.encode().hex())


def config(sim: Simulator, port: str = "") -> str:
    """`port` holds further options of `dap create`."""
    return "; ".join([*sim.adapter_commands(), "swd newdap chip cpu",
                      f"dap create chip.dap -chain-position chip.cpu {port}",
                      "target create chip.cpu cortex_m -dap chip.dap"])


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def debugging(sim: Simulator, *commands: str, protocol: str = "extended-remote",
              port: str = "") -> Iterator[tuple[Server, Gdb]]:
    """A server for the board, after further config commands, with GDB attached."""
    with Server(config(sim, port), *commands) as server, Gdb(sim.elf) as gdb:
        assert "Remote debugging using" in gdb.connect(server, protocol)
        yield server, gdb
