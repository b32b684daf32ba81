"""Each USB driver, through the real libraries, against emulated probes."""
import math
import re

import pytest

from harness.ocdprof import Server, batch
from harness.probe_runs import STM32F4, STOCK_SCRIPTS, ranking, serve
from harness.sampling import sample, wait_until

WRAP = 0x20011000  # where TAR's increment wraps
UNMAPPED = 0x60000000

LINKS = [
    *[(model, "swd") for model in (
        "cmsis-dap-1024", "cmsis-dap-hid", "cmsis-dap-1.0", "edbg", "daplink", "daplink-0254",
        "orbtrace", "debugprobe-2.3.0", "debugprobe-2.2.3", "ft2232h-swd-buffer", "ft232h-swd",
        "jlink-ob", "stlink-v2-1", "free-dap-hid", "debugprobe-1.0.1")],
    *[(model, "jtag") for model in ("cmsis-dap", "ft2232h-b", "ft2232d", "jlink")],
    ("stlink-v2", "hla_swd"), ("stlink-v2-j17", "hla_swd"), ("stlink-v2-old", "hla_jtag"),
    ("stlink-v3", "dapdirect_swd"), ("stlink-v3", "dapdirect_jtag"),
]


def four_standard_errors(percent, samples):
    return 4 * math.sqrt(percent * (100 - percent) / samples)


def check_memory(server, probe):
    words = [0x9e3779b1 * i % 2**32 for i in range(300)]
    start = WRAP - 600
    server.rpc(f"write_memory {start} 32 {{{' '.join(map(str, words))}}}")
    assert probe.sim.peek(WRAP) == words[150]
    assert server.rpc(f"read_memory {start} 32 {len(words)}").split() == list(map(hex, words))

    server.rpc(f"mww {start} 0; mwb {start + 1} 0x5a; mwh {start + 2} 0xbeef")
    assert probe.sim.peek(start) == 0xbeef5a00
    assert "fault" in server.rpc.error_of(f"read_memory {UNMAPPED} 32 2")
    assert server.rpc(f"read_memory {start + 1} 8 3") == "0x5a 0xef 0xbe"


def check_sampling(server, probe, count, options):
    server.rpc("profile reset")
    status = sample(server, count, options)
    assert (status["invalid"], status["lost"]) == (0, 0)
    # One capture in 16,000 misses four standard errors by chance, and there are many here.
    margin = 1.25 * four_standard_errors(30, min(status["samples"], 4 * count))
    assert ranking(server, probe)["idle"] == pytest.approx(70, abs=margin)
    assert probe.sim.truth()["state"] == "running"


@pytest.mark.parametrize("model, transport", LINKS)
def test_memory_and_both_methods(usb, model, transport):
    probe = usb.attach(model, "tick")
    one_by_one = model in ("stlink-v2-old", "stlink-v2-j17")
    with serve(usb, probe, transport) as server:
        check_memory(server, probe)
        check_sampling(server, probe, 500 if one_by_one else 3000, "-method pcsr")
        assert probe.sim.truth()["halts"] == 0
        check_sampling(server, probe, 30 if one_by_one else 150, "-method halt -budget 50")
        assert probe.sim.truth()["halts"] >= server.status()["samples"]
        assert ("update it" in server.log) == (one_by_one or model == "debugprobe-1.0.1")


def test_ftdi_takes_more_commands_than_one_usb_transfer_holds(usb):
    """As a burst of samples has from about 15 MHz on."""
    probe = usb.attach("ft2232h", "spin")
    with serve(usb, probe, khz=30_000) as server:
        server.rpc("runtest 3000000")
        check_memory(server, probe)


@pytest.mark.parametrize("model, packets, samples", [
    ("cmsis-dap-hid", 4, 20000), ("cmsis-dap-hid", 1, 30000), ("cmsis-dap-1.0", 1, 25000)])
def test_hid_does_not_lock_to_a_tick(usb, model, packets, samples):
    """Unspread, the error is tens of points. The benchmark holds a longer run to 1 point."""
    probe = usb.attach(model, "tick", packet_count=packets)
    with serve(usb, probe) as server:
        sample(server, samples, "-method pcsr")
        assert ranking(server, probe)["idle"] == pytest.approx(probe.sim.shares()["idle"], abs=2)


def test_edbg_keeps_its_clock_after_waking_the_chip(usb):
    probe = usb.attach("edbg", "spin")
    with serve(usb, probe) as server:
        probe.sim.clear()
        server.rpc("read_memory 0x20000000 32 4096")
        truth = probe.sim.truth()
    assert truth["wire_clocks"] / truth["seconds"] > 2e6


def test_the_first_debug_probes_get_one_request_at_a_time(usb):
    """Only in real time does a request wait in the probe, where the next could run into it."""
    probe = usb.attach("debugprobe-1.0.1", "sleeper", lockstep=False)
    with serve(usb, probe) as server:
        check_memory(server, probe)


def test_a_debug_probe_s_long_delays_are_allowed_for(usb):
    """The same rate asks for the same delays, so it must take as long as on an exact probe."""
    def seconds_per_sample(model):
        probe = usb.attach(model, "spin", serial=model)
        with serve(usb, probe, None, f"adapter serial {model}") as server:
            probe.sim.clear()
            sample(server, 500, "-method pcsr -rate 1000")
            truth = probe.sim.truth()
        return truth["seconds"] / truth["pc_samples"]

    assert seconds_per_sample("debugprobe") == pytest.approx(seconds_per_sample("daplink"), rel=0.5)


@pytest.mark.parametrize("model, scale", [("daplink-hid", r"1\.3\d"),
                                          ("debugprobe-fork", r"(2\.9|3\.0)\d")])
def test_other_probes_long_delays_are_measured(usb, model, scale):
    """On a busy machine the timings may not repeat, and are then not used."""
    probe = usb.attach(model, "sleeper", lockstep=False)
    wait_until(lambda: re.search(f"delays last {scale} times",
                                 batch(*probe.config(), "init", flags=["-d3"], env=usb.env).stderr))


@pytest.mark.parametrize("model", ["debugprobe", "ft2232h-swd", "jlink"])
def test_multidrop_reaches_both_cores(usb, model):
    probe = usb.attach(model, "spin", board="rp2040")
    with Server(*probe.config(), "source [find target/rp2040.cfg]", env=usb.env,
                flags=["-s", STOCK_SCRIPTS]) as server:
        for core, name in enumerate(server.rpc("target names").split()):
            assert probe.sim.truth(core)["pc_samples"] == 0
            server.rpc(f"targets {name}; profile reset")
            status = sample(server, 1000, "-method pcsr")
            assert probe.sim.truth(core)["pc_samples"] >= status["samples"]
        assert core == 1


@pytest.mark.parametrize("model", ["cmsis-dap", "stlink-v2", "jlink", "ft2232h-b",
                                   "ft2232h-swd-buffer", "ft2232d"])
def test_srst_resets_the_board(usb, model):
    probe = usb.attach(model)
    with serve(usb, probe, None, "reset_config srst_only srst_nogate") as server:
        assert probe.sim.truth()["resets"] == 0
        server.rpc("adapter assert srst")
        assert probe.sim.truth()["state"] == "reset"
        server.rpc("adapter deassert srst; reset halt")
        assert (probe.sim.truth()["resets"], probe.sim.truth()["state"]) == (2, "halted")


@pytest.mark.parametrize("model", ["cmsis-dap", "jlink", "ft2232d"])
def test_trst_holds_the_tap_in_reset(usb, model):
    probe = usb.attach(model)
    with serve(usb, probe, "jtag", "reset_config trst_only") as server:
        assert "no answer" in server.rpc.error_of("adapter assert trst; mww 0x20001000 1")
        server.rpc("adapter deassert trst; mww 0x20001000 2")
        assert probe.sim.peek(0x20001000) == 2


@pytest.mark.parametrize("model, transport, files", [
    ("cmsis-dap", "swd", ["cmsis-dap"]), ("stlink-v2-1", "hla_swd", ["stlink"]),
    ("jlink", "swd", ["jlink"]), ("ft2232h", "jtag", ["ftdi/ft2232h"]),
    ("ft232h-swd", "swd", ["ftdi/ft232h", "ftdi/swd-resistor"])])
def test_our_own_interface_files(usb, model, transport, files):
    probe = usb.attach(model)
    batch(*[f"source [find interface/{name}.cfg]" for name in files],
          f"transport select {transport}", "init", "mww 0x20001000 0x1234", env=usb.env)
    assert probe.sim.peek(0x20001000) == 0x1234


@pytest.mark.parametrize("model, serial, choice", [
    ("cmsis-dap", "B2", "cmsis_dap_serial b2"),
    ("cmsis-dap-hid", "B2", "adapter usb location 2-4"),
    ("stlink-v3", "B2", "hla_serial B2"),
    ("ft2232h", "B2", "ftdi_location 2-4"),
    ("jlink", "000050100002", "jlink serial 50100002")])
def test_choosing_among_equal_probes(usb, model, serial, choice):
    other = usb.attach(model)
    wanted = usb.attach(model, serial=serial, location="2-4")
    config = wanted.config("hla_swd" if choice.startswith("hla") else None)
    options = {"env": usb.env, "flags": ["-s", STOCK_SCRIPTS]}

    log = batch(*config, STM32F4, "init", status=1, **options).stderr
    assert "2 " in log and serial in log and other.serial in log and "2-4" in log
    batch(*config, choice, STM32F4, "init", **options)
    assert wanted.sim.truth()["transfers"] > 0
    assert other.sim.truth()["wire_clocks"] == 0


@pytest.mark.parametrize("choice", ["adapter usb vid_pid 0x2e8a 0x000c",
                                    "cmsis_dap_vid_pid 1 2 0x2e8a 12",
                                    "adapter usb product_name {Debug Probe (CMSIS-DAP)}"])
def test_choosing_by_kind(usb, choice):
    other, wanted = usb.attach("daplink"), usb.attach("debugprobe")
    batch("adapter driver cmsis-dap", choice, "init", env=usb.env)
    assert wanted.sim.truth()["transfers"] > 0
    assert other.sim.truth()["wire_clocks"] == 0


def test_an_old_stlink_is_chosen_by_its_serial_in_hex_or_in_bytes(usb):
    usb.attach("stlink-v3")
    old = usb.attach("stlink-v2-old")
    as_bytes = "".join(f"\\x{byte:02x}" for byte in bytes.fromhex(old.serial))
    for serial in old.serial, as_bytes:
        log = batch("adapter driver st-link", f'adapter serial "{serial}"', "init", env=usb.env)
        assert "V2J29" in log.stderr


def test_the_list_names_every_probe_and_drives_no_pin(usb):
    drivers = {"cmsis-dap-hid": "cmsis-dap", "orbtrace": "cmsis-dap", "stlink-v2-old": "st-link",
               "ft232h": "ftdi", "jlink": "jlink"}
    probes = [usb.attach(model) for model in drivers]
    lines = batch("adapter list", env=usb.env).stderr.splitlines()
    for probe in probes:
        assert [line for line in lines if probe.serial in line and probe.location in line
                and drivers[probe.model] in line]
        assert probe.sim.truth()["wire_clocks"] == 0
        assert not probe.describe()["pins_driven"]


@pytest.mark.parametrize("model", ["cmsis-dap-hid", "debugprobe", "stlink-v2", "stlink-v2-j17",
                                   "jlink-ob", "wch-link", "free-dap-hid"])
def test_init_alone_finds_the_probe_and_leaves_ftdi_chips_alone(usb, model):
    ftdi, probe = usb.attach("ft2232h"), usb.attach(model)
    batch("init", "mww 0x20001000 0x1234", env=usb.env)
    assert probe.sim.peek(0x20001000) == 0x1234
    assert not ftdi.describe()["pins_driven"]


@pytest.mark.parametrize("config", [[], ["adapter driver ftdi"]])
def test_an_ftdi_chip_that_no_config_names_is_not_driven(usb, config):
    ftdi = usb.attach("ft2232h")
    assert "ftdi" in batch(*config, "init", status=1, env=usb.env).stderr.lower()
    assert not ftdi.describe()["pins_driven"]
