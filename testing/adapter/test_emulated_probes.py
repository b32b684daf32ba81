"""Debian's unmodified OpenOCD is the judge of the emulated USB probes."""
import re
import subprocess
import sys

import pytest

from harness.firmware import symbols
from harness.ocdprof import environment

TARGET = "source [find target/stm32f4x.cfg]"
WRAP = 0x20011000  # where TAR's increment wraps
UNMAPPED = 0x60000000

PROBES = [
    *[(model, "swd") for model in (
        "cmsis-dap", "cmsis-dap-hs", "cmsis-dap-1024", "cmsis-dap-hid", "cmsis-dap-1.0", "edbg",
        "daplink", "daplink-0254", "orbtrace", "debugprobe", "debugprobe-2.3.0", "debugprobe-2.2.3",
        "daplink-hid", "free-dap", "free-dap-hid",
        "ft2232h-swd", "ft2232h-swd-buffer", "ft232h-swd", "jlink", "jlink-ob")],
    *[(model, "jtag") for model in (
        "cmsis-dap", "ft2232h", "ft2232h-b", "ft232h", "ft2232d", "jlink")],
    *[(model, "dapdirect_swd") for model in (
        "stlink-v2", "stlink-v2-1", "stlink-v3", "stlink-v2-old")],
    *[(model, "dapdirect_jtag") for model in ("stlink-v3", "stlink-v2-old")],
    *[(model, "hla_swd") for model in ("stlink-v2", "stlink-v3", "stlink-v2-j17")],
    ("stlink-v2", "hla_jtag"),
]


def results(usb, probe, *commands, transport=None):
    """Attaches OpenOCD. Returns what the commands echo as NAME=VALUE."""
    run = usb.openocd(*probe.config(transport), TARGET, "init", *commands)
    assert run.returncode == 0, run.stderr
    return dict(re.findall(r"^(\w+)=(.*)$", run.stderr, re.MULTILINE))


def numbers(text):
    return [int(word, 16) for word in text.split()]


@pytest.mark.parametrize("model, transport", PROBES)
def test_openocd_debugs_through(usb, model, transport):
    probe = usb.attach(model)
    words = [0x9e3779b1 * i % 2**32 for i in range(300)]
    start = WRAP - 600
    seen = results(
        usb, probe, "halt", "set_reg {r12 0x1234}", "step",
        "echo pc=[dict get [get_reg -force pc] pc]", "echo r12=[dict get [get_reg -force r12] r12]",
        f"write_memory {start} 32 {{{' '.join(map(str, words))}}}",
        f"echo words=[read_memory {start} 32 {len(words)}]",
        f"mww {start - 4} 0; mwb {start - 3} 0x5a; mwh {start - 2} 0xbeef",
        f"echo bytes=[read_memory {start - 3} 8 3]",
        f"echo refused=[catch {{read_memory {UNMAPPED} 32 2}}]",
        f"echo after=[read_memory {start + 4} 32 1]", "resume", transport=transport)

    assert any(int(seen["pc"], 16) in span for span in symbols(probe.sim.elf).values())
    assert numbers(seen["r12"]) == [0x1234]
    assert numbers(seen["words"]) == words
    assert probe.sim.peek(WRAP) == words[150]
    assert probe.sim.peek(start - 4) == 0xbeef5a00
    assert numbers(seen["bytes"]) == [0x5a, 0xef, 0xbe]
    assert seen["refused"] != "0"
    assert numbers(seen["after"]) == [words[1]]


@pytest.mark.parametrize("model, transport", [
    ("cmsis-dap", "swd"), ("cmsis-dap-hid", "swd"), ("stlink-v3", "dapdirect_swd"),
    ("ft2232h", "jtag"), ("ft232h-swd", "swd"), ("jlink", "swd")])
def test_openocd_samples_the_true_shares(usb, model, transport):
    probe = usb.attach(model)
    results(usb, probe, "profile 60 gmon.out", transport=transport)  # ends at 10,000 samples

    table = subprocess.check_output(["arm-none-eabi-gprof", "-bp", probe.sim.elf], text=True)
    shares = {row[-1]: float(row[0]) for row in map(str.split, table.splitlines()[5:])}
    for name, share in {"heavy": 50, "medium": 30, "light": 15, "rare": 5}.items():
        assert shares[name] == pytest.approx(share, abs=3)


@pytest.mark.parametrize("model", ["cmsis-dap", "stlink-v2", "jlink", "ft2232h", "ft2232h-b",
                                   "ft2232h-swd", "ft2232h-swd-buffer", "ft232h", "ft232h-swd",
                                   "ft2232d"])
def test_the_reset_line_reaches_the_board(usb, model):
    probe = usb.attach(model)
    run = usb.openocd(*probe.config(), TARGET, "reset_config srst_only srst_nogate", "init",
                      "adapter assert srst", "adapter deassert srst")
    assert run.returncode == 0, run.stderr
    assert probe.sim.truth()["resets"] == 1


@pytest.mark.parametrize("choice", ["adapter serial SECOND", "adapter usb location 2-1.4"])
def test_one_of_several_probes_is_chosen(usb, choice):
    first = usb.attach("ft2232h")
    second = usb.attach("ft2232h", serial="SECOND", location="2-1.4")
    assert usb.openocd(*second.config(), choice, TARGET, "init").returncode == 0
    assert [probe.describe()["pins_driven"] for probe in (first, second)] == [False, True]


def test_an_old_stlink_is_found_by_its_printed_serial(usb):
    probe = usb.attach("stlink-v2-old")
    assert re.fullmatch("[0-9A-F]{24}", probe.serial)
    assert usb.openocd(*probe.config(), f"adapter serial {probe.serial}", TARGET,
                       "init").returncode == 0


@pytest.mark.parametrize("fault, message", [("deny", "LIBUSB_ERROR_ACCESS"),
                                            ("occupy", "LIBUSB_ERROR_BUSY"),
                                            ("unplug", "no device found")])
def test_a_probe_that_cannot_be_opened(usb, fault, message):
    probe = usb.attach("ft232h")
    getattr(probe, fault)()
    run = usb.openocd(*probe.config(), TARGET, "init")
    assert run.returncode != 0 and message in run.stderr


@pytest.mark.parametrize("model, reading", [("stlink-v2", "Target voltage: 0.000"),
                                            ("jlink", "VTarget = 0.000 V")])
def test_a_board_without_power_reads_no_voltage(usb, model, reading):
    probe = usb.attach(model)
    probe.sim.fault("no-power")
    assert reading in usb.openocd(*probe.config(), TARGET, "init").stderr


# Prints each hot-plug event of an ST device: 1 is an arrival, 2 a departure.
WATCHER = """
from ctypes import CDLL, CFUNCTYPE, c_int, c_void_p
libusb = CDLL("libusb-1.0.so.0")
libusb.libusb_init(None)
report = CFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_void_p)(
    lambda context, device, event, data: print(event, flush=True) or 0)
libusb.libusb_hotplug_register_callback(None, 3, 1, 0x0483, -1, -1, report, None, None)
while True:
    libusb.libusb_handle_events(None)
"""


def test_a_running_program_sees_a_replug(usb):
    probe = usb.attach("stlink-v3")
    with subprocess.Popen([sys.executable, "-c", WATCHER], env=environment(usb.env),
                          stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline() == "1\n"
            probe.unplug()
            assert watcher.stdout.readline() == "2\n"
            probe.plug()
            assert watcher.stdout.readline() == "1\n"
        finally:
            watcher.kill()
    assert results(usb, probe, "echo state=[stm32f4x.cpu curstate]") == {"state": "running"}


@pytest.mark.parametrize("model", ["cmsis-dap", "cmsis-dap-hid", "stlink-v3", "ft2232h", "jlink"])
def test_a_cable_pulled_in_mid_transfer_is_an_error(usb, model):
    probe = usb.attach(model)
    probe.sim.fault("lost-link", after=1500)
    run = usb.openocd(*probe.config(), TARGET, "init", "echo attached",
                      "read_memory 0x20000000 32 4096")
    assert re.search("^attached$.*^Error", run.stderr, re.MULTILINE | re.DOTALL)
    probe.sim.fault("lost-link", 0)
    assert usb.openocd(*probe.config(), TARGET, "init").returncode == 0
