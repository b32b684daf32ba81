"""A USB bus with emulated probes, each in front of a simulator. See doc/emulated-probes.md.

    def test_something(usb):
        probe = usb.attach("stlink-v3", "mix")
        batch(*probe.config(), "init", env=usb.env)
        probe.sim.truth()

A program that runs with `env` sees these probes and no others.
"""
import base64
import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

import pytest

from harness.clients import PATIENCE
from harness.ocdprof import as_flags
from harness.paths import BUILD, OPENOCD
from harness.sim import Simulator

PRELOAD = BUILD / "testing" / "usb" / "preload.so"
HIDRAW_MAJOR = 240  # as in usb/preload.c
MESSAGE = struct.Struct("=QIi16x")  # sim/usb/message.h: id, kind, status
ADMINISTER = 7

HUB = {
    "device": base64.b64encode(bytes.fromhex("1201000209000140 6b1d 0200 0106 03020101")),
    "configuration": base64.b64encode(bytes.fromhex(
        "09021900010100e000 090400000109000000 0705810304000c")),
    "manufacturer": "Linux", "product": "Hub", "serial": "0", "high_speed": True, "reports": None,
}

# The OpenOCD interface files that describe how each FTDI model is wired.
FTDI_FILES = {
    "ft2232h": ["minimodule"],
    "ft2232h-b": ["tigard"],
    "ft2232h-swd": ["minimodule-swd"],
    "ft2232h-swd-buffer": ["olimex-arm-usb-ocd-h", "olimex-arm-jtag-swd"],
    "ft232h": ["um232h"],
    "ft232h-swd": ["ft232h-module-swd"],
    "ft2232d": ["jtagkey"],
}


class Device:
    """What sysfs, /dev and udev show of a USB device."""

    def __init__(self, bus: "Bus", location: str) -> None:
        self.location = location  # as `adapter usb location` takes it, or "usbN" for a root hub
        self._bus = bus
        self._number = int(location.removeprefix("usb").split("-")[0])
        self._address = 0
        self._files: list[Path] = []
        parent = location.rpartition(".")[0] or f"usb{self._number}"
        above = bus.root / "sys/devices" if parent == location else bus.hub(parent).folder
        self.folder: Path = above / location

    def appear(self, description: dict[str, Any], node: Path) -> None:
        """`description` is as Probe.describe() gives it. Opening the device leads to `node`."""
        self._address = self._bus.next_address()
        descriptors = b"".join(base64.b64decode(description[part])
                               for part in ("device", "configuration"))
        vendor, product, release = struct.unpack_from("<3H", descriptors, 8)
        self._add(self.folder, "bus/usb", self._properties(), busnum=self._number,
                  devnum=self._address, bConfigurationValue=1, descriptors=descriptors,
                  speed=480 if description["high_speed"] else 12, idVendor=f"{vendor:04x}",
                  idProduct=f"{product:04x}", bcdDevice=f"{release:04x}",
                  **{name: description[name] for name in ("manufacturer", "product", "serial")})
        self._link(f"nodes/dev/{self._properties()['DEVNAME']}", node)
        if description["reports"]:
            self._add_hidraw(description, node)
        self._announce("add")

    def vanish(self) -> None:
        while self._files:
            path = self._files.pop()
            if path.is_symlink():
                path.unlink()
            else:
                shutil.rmtree(path)
        self._announce("remove")

    def _properties(self) -> dict[str, Any]:
        return {"DEVTYPE": "usb_device", "DEVNAME": f"bus/usb/{self._number:03}/{self._address:03}",
                "BUSNUM": f"{self._number:03}", "DEVNUM": f"{self._address:03}"}

    def _announce(self, action: str) -> None:
        path = self.folder.relative_to(self._bus.root / "sys")
        self._bus.announce({"ACTION": action, "DEVPATH": f"/{path}", **self._properties()})

    def _link(self, name: str, target: Path) -> None:
        path = self._bus.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(target, path.parent))
        self._files.append(path)

    def _add(self, folder: Path, subsystem: str, properties: dict[str, Any],
             **attributes: Any) -> Path:
        folder.mkdir(parents=True)
        self._files.append(folder)
        attributes["uevent"] = "\n".join(f"{name}={value}" for name, value in properties.items())
        for name, value in attributes.items():
            content = value if isinstance(value, bytes) else f"{value}\n".encode()
            (folder / name).write_bytes(content)
        self._link(f"{folder}/subsystem", self._bus.root / "sys" / subsystem)
        listing = f"{subsystem}/devices" if subsystem.startswith("bus/") else subsystem
        self._link(f"sys/{listing}/{folder.name}", folder)
        return folder

    def _add_hidraw(self, description: dict[str, Any], node: Path) -> None:
        vendor, product, minor = description["vendor_id"], description["product_id"], self._address
        interface = self._add(self.folder / f"{self.location}:1.0", "bus/usb",
                              {"DEVTYPE": "usb_interface"}, bInterfaceNumber="00")
        hid = self._add(interface / f"0003:{vendor:04X}:{product:04X}.{minor:04X}", "bus/hid",
                        {"HID_ID": f"0003:{vendor:08X}:{product:08X}",
                         "HID_NAME": f"{description['manufacturer']} {description['product']}",
                         "HID_UNIQ": description["serial"]},
                        report_descriptor=base64.b64decode(description["reports"]))
        raw = self._add(hid / "hidraw" / f"hidraw{minor}", "class/hidraw",
                        {"MAJOR": HIDRAW_MAJOR, "MINOR": minor, "DEVNAME": f"hidraw{minor}"},
                        dev=f"{HIDRAW_MAJOR}:{minor}")
        self._link(f"{raw}/device", hid)
        self._link(f"sys/dev/char/{HIDRAW_MAJOR}:{minor}", raw)
        self._link(f"nodes/dev/hidraw{minor}", node)


class Probe(Device):
    """One emulated probe. `sim` is the board behind it."""

    def __init__(self, bus: "Bus", model: str, location: str, sim: Simulator) -> None:
        super().__init__(bus, location)
        self.model = model
        self.sim = sim

    def config(self, transport: Optional[str] = None) -> list[str]:
        """The commands that choose this kind of probe, by OpenOCD's own interface files."""
        if self.model in FTDI_FILES:
            files = [f"ftdi/{name}" for name in FTDI_FILES[self.model]]
            transport = transport or ("swd" if "swd" in self.model else "jtag")
        elif self.model.startswith("stlink"):
            transport = transport or "dapdirect_swd"
            files = ["stlink" if transport.startswith("hla") else "stlink-dap"]
        else:
            files = ["jlink" if self.model.startswith("jlink") else "cmsis-dap"]
        return [*(f"source [find interface/{name}.cfg]" for name in files),
                f"transport select {transport or 'swd'}"]

    def describe(self) -> dict[str, Any]:
        """Has vendor_id, product_id, product, serial, replies (so far), pins_driven (FTDI), and
        link: packet_size, packet_count, round_trip, frame and max_clock."""
        return self._administer()

    @property
    def serial(self) -> str:
        """As users write it. An old ST-Link's descriptor has bytes in place of hex digits."""
        text = self.describe()["serial"]
        return text if text.isprintable() else text.encode("latin-1").hex().upper()

    def deny(self, denied: bool = True) -> None:
        """Opening the probe fails, as it does without a udev rule."""
        self._administer(denied=denied)

    def occupy(self, busy: bool = True) -> None:
        """Claiming an interface fails, as if another program had it. hidraw has no claims."""
        self._administer(busy=busy)

    def spoil(self, how: str, reply: int = 1) -> None:
        """Makes one reply "short", "oversized", "garbled" or "silent". 1 is the next."""
        self._administer(spoil=how, reply=reply)

    def unplug(self) -> None:
        self._administer(unplugged=True)
        self.vanish()

    def plug(self) -> None:
        """The probe gets a new address, and its firmware has started afresh."""
        self.appear(self._administer(unplugged=False), Path(self.sim.addresses["usb"]))

    def _administer(self, **changes: Any) -> dict[str, Any]:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(self.sim.addresses["usb"])
            connection.send(MESSAGE.pack(0, ADMINISTER, 0) + json.dumps(changes).encode())
            answer = connection.recv(1 << 16)
        assert MESSAGE.unpack_from(answer)[2] == 0, f"the probe refused {changes}"
        return json.loads(answer[MESSAGE.size:])


class Bus:
    """The sysfs tree that umockdev shows to a program. `start_sim` makes the boards."""

    def __init__(self, start_sim: Callable[..., Simulator] = Simulator) -> None:
        # Not in the test's own folder, whose name is too long for a socket's address.
        self._folder = tempfile.TemporaryDirectory(prefix="usb")
        self.root = Path(self._folder.name)
        self.probes: list[Probe] = []
        self._start_sim = start_sim
        self._hubs: dict[str, Device] = {}
        self._addresses = 0
        self._events = 0
        self._sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        for name in "sys/bus/usb/devices", "sys/class/hidraw", "sys/devices", "dev/bus/usb":
            (self.root / name).mkdir(parents=True)

    def __enter__(self) -> "Bus":
        return self

    def __exit__(self, *exception: object) -> None:
        self._folder.cleanup()

    @property
    def env(self) -> dict[str, str]:
        """What to add to a program's environment."""
        assert PRELOAD.exists(), f"{PRELOAD} is missing: `make check` builds it"
        return {"LD_PRELOAD": f"{PRELOAD} libumockdev-preload.so.0",
                "UMOCKDEV_DIR": str(self.root), "ASAN_OPTIONS": self._sanitizer}

    def expect_unplugging(self) -> None:
        """Only the slow unwinder sees enough of libusb's stack to match its entry in leaks.supp."""
        self._sanitizer += ":fast_unwind_on_malloc=0"

    def attach(self, model: str, *arguments: Any, serial: Optional[str] = None,
               location: Optional[str] = None, **options: Any) -> Probe:
        """Plugs in a probe with a new board. Other arguments are those of `start_sim`."""
        number = len(self.probes) + 1
        sim = self._start_sim(*arguments, usb=model, usb_socket=self.root / f"probe{number}",
                              usb_serial=serial, **options)
        self.probes.append(Probe(self, model, location or f"1-{number}", sim))
        self.probes[-1].plug()
        return self.probes[-1]

    def openocd(self, *commands: str) -> subprocess.CompletedProcess[str]:
        """Runs OpenOCD's commands and `shutdown`. Its results and log are in stderr."""
        ports = [f"{service}_port disabled" for service in ("gdb", "tcl", "telnet")]
        return subprocess.run([OPENOCD, *as_flags(*ports, *commands, "shutdown")],
                              env={**os.environ, **self.env}, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", timeout=PATIENCE)

    def hub(self, location: str) -> Device:
        """Made on first use. As on a real machine, users may not open it."""
        if location not in self._hubs:
            (self.root / "hub").touch()
            self._hubs[location] = Device(self, location)
            self._hubs[location].appear(HUB, self.root / "hub")
        return self._hubs[location]

    def next_address(self) -> int:
        self._addresses += 1
        return self._addresses

    def announce(self, properties: dict[str, Any]) -> None:
        """Sends udev's hot-plug event to each program that listens."""
        self._events += 1
        properties = {**properties, "SUBSYSTEM": "usb", "SEQNUM": self._events}
        body = "".join(f"{name}={value}\0" for name, value in properties.items()).encode()
        # libudev's header: magic, three sizes, and the hashes of "usb" and "usb_device".
        header = (b"libudev\0" + struct.pack(">I", 0xfeedcafe) +
                  struct.pack("=3I", 40, 40, len(body)) +
                  struct.pack(">2I8x", 0x0577c5e5, 0x27f8f50c))
        for listener in self.root.glob("event*"):
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
                if connection.connect_ex(str(listener)) == 0:  # else its program has ended
                    connection.send(header + body)


@pytest.fixture
def usb(start_sim: Callable[..., Simulator]) -> Iterator[Bus]:
    """An empty bus."""
    with Bus(start_sim) as bus:
        yield bus
