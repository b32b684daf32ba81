"""Other GDB servers on loopback: QEMU's machines, and a relay that spoils what one of them says."""
from __future__ import annotations

import contextlib
import functools
import os
import select
import socket
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from harness.firmware import PROGRAMS, firmware
from harness.paths import BUILD


@dataclass(frozen=True)
class Machine:
    qemu: str
    tools: str
    compile: str = ""  # a command whose last word is a file in testing/firmware
    base: int = 0
    as_kernel: bool = False  # loaded by -kernel, which also sets the byte order


CLANG = "clang -O1 -g -ffreestanding -c"
AARCH64 = "aarch64 -M virt -cpu cortex-a53 -m 3100M"
MACHINES = {
    "cortex-m": Machine("arm -M netduinoplus2", "arm-none-eabi-", as_kernel=True),
    "aarch64": Machine(AARCH64, "aarch64-linux-gnu-",
                       f"{CLANG} --target=aarch64-none-elf portable.c", 0x1_0000_0000),
    "aarch64-big": Machine(AARCH64, "aarch64-linux-gnu-",
                           f"{CLANG} --target=aarch64_be-none-elf portable.c", 0x1_0000_0000,
                           as_kernel=True),
    "rv64": Machine("riscv64 -M virt -bios none", "riscv64-linux-gnu-",
                    f"{CLANG} --target=riscv64-none-elf -mcmodel=medany -mno-relax portable.c",
                    0x8000_0000),
    "m68k": Machine("m68k -M none -cpu m68020 -m 16M", "m68k-linux-gnu-",
                    "m68k-linux-gnu-as portable_m68k.s", 0x1_0000),
}


@functools.cache
def program(name: str) -> Path:
    """One with functions `heavy` and `light`, and a variable `rounds`."""
    machine = MACHINES[name]
    if not machine.compile:
        return firmware("mix")
    elf = BUILD / "firmware" / f"qemu-{name}.elf"
    elf.parent.mkdir(parents=True, exist_ok=True)
    partial = elf.with_suffix(f".{os.getpid()}")  # tests run side by side
    *command, source = machine.compile.split()
    subprocess.run([*command, PROGRAMS / source, "-o", "portable.o"], check=True)
    order = ["-EB"] if name.endswith("-big") else []
    subprocess.run([machine.tools + "ld", *order, f"-Ttext={machine.base:#x}", "portable.o", "-o",
                    partial], check=True)
    return partial.replace(elf)


def addresses(elf: Path) -> dict[str, int]:
    listing = subprocess.check_output(["llvm-nm", elf], text=True)
    return {name: int(address, 16) for address, _, name in map(str.split, listing.splitlines())}


@dataclass
class Qemu:
    elf: Path
    port: int
    process: subprocess.Popen[bytes]


@contextlib.contextmanager
def qemu(name: str, *options: str) -> Iterator[Qemu]:
    elf = program(name)
    load = ["-kernel", str(elf)] if MACHINES[name].as_kernel else [
        "-device", f"loader,file={elf},cpu-num=0"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        process = subprocess.Popen(
            [*f"qemu-system-{MACHINES[name].qemu}".split(), "-nodefaults", "-display", "none",
             "-chardev", f"socket,id=gdb,fd={descriptor},server=on,wait=off,nodelay=on",
             "-gdb", "chardev:gdb", *load, *options],
            stdin=subprocess.DEVNULL, pass_fds=[descriptor])
    try:
        yield Qemu(elf, port, process)
    finally:
        process.kill()
        process.wait()


def config(port: int) -> list[str]:
    return ["source [find board/gdb-remote.cfg]",
            f"gdb_remote host 127.0.0.1; gdb_remote port {port}"]


class Relay:
    """Passes connections on to a server. `request` and `reply` may be replaced to edit bytes."""

    def __init__(self, port: int) -> None:
        self.request: Callable[[bytes], bytes] = bytes
        self.reply: Callable[[bytes], bytes] = bytes
        self._server = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                with self._listener.accept()[0] as client, contextlib.suppress(OSError):
                    with socket.create_connection(self._server) as server:
                        self._pass_on(client, server)

    def _pass_on(self, client: socket.socket, server: socket.socket) -> None:
        for end in client, server:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := (end := select.select([client, server], [], [])[0][0]).recv(1 << 16):
            if end is client:
                server.sendall(self.request(data))
            else:
                client.sendall(self.reply(data))

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
