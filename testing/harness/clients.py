"""Clients of ocdprof's telnet and Tcl RPC ports."""
from __future__ import annotations

import socket

PATIENCE = 120.0


class Connection:
    """A byte stream to a port on loopback."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self._unread = bytearray()

    def send(self, data: bytes) -> None:
        self.socket.sendall(data)

    def read_until(self, ending: bytes) -> bytes:
        """Returns what comes before `ending`, and skips that."""
        searched = 0
        while (position := self._unread.find(ending, searched)) < 0:
            searched = max(0, len(self._unread) - len(ending))
            data = self.socket.recv(1 << 16)
            assert data, f"closed before {ending!r}, after {bytes(self._unread[-500:])!r}"
            self._unread += data
        head = bytes(self._unread[:position])
        del self._unread[:position + len(ending)]
        return head

    def read_to_end(self) -> bytes:
        try:
            while data := self.socket.recv(1 << 16):
                self._unread += data
        except ConnectionResetError:
            pass  # how a close arrives when the server has left input unread
        rest, self._unread = bytes(self._unread), bytearray()
        return rest

    def close(self) -> None:
        self.socket.close()


class Telnet(Connection):
    """`telnet("targets")` returns what the prompt prints, log lines and "Error: " included."""

    PROMPT = b"\r> "

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.greeting = self.read_until(self.PROMPT)

    def start(self, line: str) -> None:
        self.send(line.encode() + b"\r\n")
        self.read_until(b"\r\n\0")

    def reply(self) -> str:
        """As the screen shows it in the end: without the progress lines that were erased."""
        rows = self.read_until(self.PROMPT).decode().split("\r\n")
        return "\n".join(row.rpartition("\r")[2] for row in rows).rstrip("\n")

    def __call__(self, line: str) -> str:
        self.start(line)
        return self.reply()


class TclError(Exception):
    """A script failed."""


class Rpc(Connection):
    """`rpc("mdw 0")` returns the script's result, or raises TclError."""

    TERMINATOR = b"\x1a"

    def start(self, script: str) -> None:
        self.send(script.encode() + self.TERMINATOR)

    def reply(self) -> str:
        """The next frame: a result, an error's text or a notification."""
        return self.read_until(self.TERMINATOR).decode()

    def __call__(self, script: str) -> str:
        self.start(f"format %d%s [catch {{{script}}} rpc_result] $rpc_result")
        reply = self.reply()
        if not reply.startswith("0"):
            raise TclError(reply[1:])
        return reply[1:]

    def error_of(self, script: str) -> str:
        """The message of a script that has to fail."""
        try:
            result = self(script)
        except TclError as error:
            return str(error)
        raise AssertionError(f"{script!r} did not fail, but gave {result!r}")
