"""Starts ocdprof-sim and talks to its control channel. See doc/simulator.md."""
import json
import subprocess
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence, Union

import pytest

from harness.firmware import firmware
from harness.paths import LOCKSTEP, OCDPROF, SIMULATOR

Truth = dict[str, Any]
FOREVER = 2**32 - 1


class ControlError(Exception):
    """The simulator refused a control command."""


class Simulator:
    """A running board.

    `elf` is a file, or the name of a program in testing/firmware. Keywords are command-line
    options: packet_size=512 gives --packet-size=512, and halted=True gives --halted.
    """

    def __init__(self, elf: Union[str, Path] = "mix", *, board: str = "stm32f4",
                 lockstep: bool = True, arguments: Sequence[str] = (), **options: Any) -> None:
        self.host = LOCKSTEP if options.get("host_clock") else OCDPROF  # the one that suits it
        self.elf = elf if isinstance(elf, Path) else firmware(elf, board=board)
        options = {"board": board, "lockstep": lockstep, "cmsis_dap_port": 0, "bitbang_port": 0,
                   **options}
        self.process = subprocess.Popen([SIMULATOR, *_flags(options), *arguments, self.elf],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addresses: dict[str, str] = {}
        while (line := self._read_line()) != "ready":
            name, address = line.split(" ", 1)
            self.addresses[name] = address

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the simulator, which must exit cleanly."""
        if self.process.returncode is None:
            self.process.communicate(timeout=60)
            assert self.process.returncode == 0, "ocdprof-sim failed"

    @property
    def cmsis_dap_port(self) -> int:
        return int(self.addresses["cmsis-dap"])

    @property
    def bitbang_port(self) -> int:
        return int(self.addresses["remote-bitbang"])

    def adapter_commands(self, driver: str = "cmsis-dap", transport: str = "swd") -> list[str]:
        """The config commands that reach this board by `cmsis-dap` or `remote_bitbang`."""
        address = {
            "cmsis-dap": ["cmsis-dap backend tcp", "cmsis-dap tcp host 127.0.0.1",
                          f"cmsis-dap tcp port {self.cmsis_dap_port}"],
            "remote_bitbang": ["remote_bitbang host 127.0.0.1",
                               f"remote_bitbang port {self.bitbang_port}"],
        }[driver]
        return [f"adapter driver {driver}", *address, f"transport select {transport}"]

    def command(self, line: str) -> Any:
        assert self.process.stdin
        print(line, file=self.process.stdin, flush=True)
        reply = json.loads(self._read_line())
        if "error" in reply:
            raise ControlError(reply["error"])
        return reply

    def truth(self, core: int = 0) -> Truth:
        """The board's figures and those of one core, in one dictionary."""
        board = self.command("truth")
        return {**board, **board["cores"][core]}

    def shares(self, core: int = 0) -> dict[str, float]:
        """Percent of the time not stopped, by function. Sleep counts where the core sleeps."""
        cycles = self.truth(core)["functions"]
        return {name: 100 * count / sum(cycles.values()) for name, count in cycles.items()}

    def clear(self) -> None:
        """Starts the truth's counts afresh."""
        self.command("clear")

    def run(self, seconds: float) -> None:
        """Lets simulated time pass."""
        self.command(f"run {round(seconds * 1e6)}")

    def peek(self, address: int) -> int:
        """A word of flash or RAM, read behind the debug port's back."""
        return self.command(f"peek {address}")["value"]

    def interrupt(self, number: int) -> None:
        self.command(f"interrupt {number}")

    def fault(self, kind: str, amount: int = 1, *, after: int = 0) -> None:
        """Injects a fault now, or `after` more transfers. An amount of 0 ends it."""
        self.command(f"fault {kind} {amount} {after}")

    def _read_line(self) -> str:
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, f"ocdprof-sim exited with status {self.process.wait()}"
        return line.rstrip("\n")


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif value is not False and value is not None:
            yield f"{flag}={value}"


@pytest.fixture
def start_sim() -> Iterator[Callable[..., Simulator]]:
    """Takes Simulator's arguments. Any breach fails the test, unless `breaches_allowed`."""
    started: list[tuple[Simulator, bool]] = []

    def start(*arguments: Any, breaches_allowed: bool = False, **options: Any) -> Simulator:
        started.append((Simulator(*arguments, **options), breaches_allowed))
        return started[-1][0]

    yield start
    breaches: list[str] = []
    for board, allowed in started:
        with board:
            if not allowed and board.process.returncode is None:
                breaches += board.truth()["breaches"]
    assert not breaches


@pytest.fixture
def sim(start_sim: Callable[..., Simulator]) -> Simulator:
    """The default board, running `mix` in lockstep."""
    return start_sim()
