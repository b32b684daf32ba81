"""Runs ocdprof: a command line, a batch of commands, or a server.

    run("report", "a.pb.gz").stdout
    batch(config, "init", "profile 1 gmon.out").stderr
    with Server(config) as server:
        server.rpc("halt")
        server.telnet()("targets")

`config` is Tcl like any other command: for a simulated board, what harness.sim gives for it.
All ports are free ones. A sanitizer's report or a crash fails the test.
"""
from __future__ import annotations

import os
import re
import select
import signal
import subprocess
import threading
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence, TypeVar, Union

from harness.clients import PATIENCE, Connection, Rpc, Telnet
from harness.paths import OCDPROF

Word = Union[str, Path]
Client = TypeVar("Client", bound=Connection)

FREE_PORTS = "tcl_port 0; telnet_port 0; gdb_port 0"
NO_PORTS = FREE_PORTS.replace(" 0", " disabled")
DEFECT = re.compile(r"\w+Sanitizer|runtime error: |assertion .*failed")


def environment(additions: Optional[Mapping[str, str]] = None) -> dict[str, str]:
    """Keeps the user's own scripts out, and lets ASan see GLib's allocations."""
    inherited = {name: value for name, value in os.environ.items() if name != "OPENOCD_SCRIPTS"}
    return {**inherited, "HOME": os.getcwd(), "XDG_CONFIG_HOME": os.getcwd(),
            "G_SLICE": "always-malloc", **(additions or {})}


def as_flags(*commands: str) -> list[str]:
    return [word for command in commands for word in ("-c", command)]


def run(*arguments: Word, status: Optional[int] = 0, env: Optional[Mapping[str, str]] = None,
        program: Word = OCDPROF, **options: Any) -> subprocess.CompletedProcess[str]:
    """Expects that exit status; with None, any but a crash. Options are subprocess.run()'s."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", PATIENCE)
    result = subprocess.run([program, *arguments], capture_output=True, text=True,
                            errors="replace", env=environment(env), **options)
    assert not DEFECT.search(result.stderr), result.stderr
    as_expected = result.returncode >= 0 if status is None else result.returncode == status
    assert as_expected, f"exit status {result.returncode}\n{result.stderr}"
    return result


def batch(*commands: str, flags: Sequence[Word] = (), **options: Any
          ) -> subprocess.CompletedProcess[str]:
    """Runs the flags, the commands and `shutdown`. Results and the log are in stderr."""
    return run(*as_flags(NO_PORTS), *flags, *as_flags(*commands, "shutdown"), **options)


def tcl_dict(text: str) -> dict[str, Any]:
    """A dict of single words, such as `profile status`: numbers as such, and None for empty."""
    def value(word: str) -> Union[None, int, float, str]:
        if re.fullmatch(r"-?\d+(\.\d+)?", word):
            return float(word) if "." in word else int(word)
        return None if word == "{}" else word

    words = text.split()
    return {key: value(word) for key, word in zip(words[::2], words[1::2], strict=True)}


class Process:
    """ocdprof in the background. Options are subprocess.Popen()'s."""

    def __init__(self, *arguments: Word, env: Optional[Mapping[str, str]] = None,
                 program: Word = OCDPROF, **options: Any) -> None:
        options.setdefault("stdin", subprocess.DEVNULL)
        self.process = subprocess.Popen([program, *arguments], stderr=subprocess.PIPE,
                                        env=environment(env), **options)
        assert self.process.stderr
        self._pipe = self.process.stderr
        self._log = ""
        self._log_ended = False
        self._log_changed = threading.Condition()
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()

    def _read_log(self) -> None:
        while not self._log_ended:
            select.select([self._pipe], [], [])
            self._catch_up()

    def _catch_up(self) -> None:
        with self._log_changed:
            while not self._log_ended and select.select([self._pipe], [], [], 0)[0]:
                data = os.read(self._pipe.fileno(), 1 << 16)
                self._log += data.decode(errors="replace")
                self._log_ended = not data
                self._log_changed.notify_all()

    @property
    def log(self) -> str:
        """All that has been written, however far the reading thread lags."""
        self._catch_up()
        return self._log

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        with self._log_changed:
            self._log_changed.wait_for(lambda: self._log_ended or re.search(pattern, self._log),
                                       PATIENCE)
            match = re.search(pattern, self.log)
        assert match, f"the log lacks {pattern!r}:\n{self.log}"
        return match

    def wait(self) -> int:
        """Returns the exit status, which is negative after a signal."""
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join(PATIENCE)
        assert not DEFECT.search(self.log), self.log
        return status

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return self.wait()

    def __enter__(self: Running) -> Running:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.process.returncode is None:
            assert self.stop() in (0, -signal.SIGTERM), self.log


Running = TypeVar("Running", bound=Process)


class Server(Process):
    """Runs the flags and the commands, then `init`, and serves. `rpc` is a client of it."""

    def __init__(self, *commands: str, flags: Sequence[Word] = (), **options: Any) -> None:
        super().__init__(*as_flags(FREE_PORTS), *flags, *as_flags(*commands), **options)
        self._clients: list[Connection] = []
        try:
            self.port("telnet")  # the last to open
            self.rpc = self.connect(Rpc, "tcl")
        except BaseException:
            self.process.kill()
            raise

    def port(self, service: str) -> int:
        """Of "telnet", "tcl" or "gdb", which is the first target's."""
        return int(self.wait_for_log(rf"Listening on port (\d+) for {service} conn")[1])

    def connect(self, kind: type[Client], service: str) -> Client:
        client = kind(self.port(service))
        self._clients.append(client)
        return client

    def telnet(self) -> Telnet:
        return self.connect(Telnet, "telnet")

    def status(self) -> dict[str, Any]:
        return tcl_dict(self.rpc("profile status"))

    def __exit__(self, *exception: object) -> None:
        """Ends by `shutdown`, since leaks are reported only at an ordinary exit."""
        try:
            if self.process.returncode is None:
                self._shut_down()
        finally:
            self.process.kill()
            for client in self._clients:
                client.close()

    def _shut_down(self) -> None:
        try:
            self.rpc.start("shutdown")
        except ConnectionError:
            pass  # it has ended already: the status tells how
        assert self.wait() == 0, self.log
