"""What goes wrong with USB probes: each fault has its message, and none becomes a sample."""
import json
from pathlib import Path

import pytest

from harness import riscv
from harness.ocdprof import Server, batch
from harness.probe_runs import STM32F4, STOCK_SCRIPTS, ranking, serve
from harness.sampling import wait_until
from harness.sim import FOREVER

MODELS = ["cmsis-dap", "cmsis-dap-hid", "stlink-v2", "ft2232h", "jlink"]
CTRL_C = b"\x03"
MEASURE_VOLTAGE = ["stlink-v2", "jlink"]


def refusal(usb, probe, *commands):
    return batch(*probe.config(), STM32F4, *commands, "init", "mdw 0x20000000", status=1,
                 flags=["-s", STOCK_SCRIPTS], env=usb.env).stderr


def samples(server):
    return server.status()["samples"] or 0


@pytest.mark.parametrize("model", MODELS)
def test_each_fault_has_its_own_message(usb, model):
    probe = usb.attach(model)
    assert probe.serial in refusal(usb, probe, "adapter serial other")

    probe.deny()
    assert "60-ocdprof.rules to /etc/udev/rules.d/" in refusal(usb, probe)
    probe.deny(False)

    if model != "cmsis-dap-hid":
        probe.occupy()
        assert "is busy; close the debugger" in refusal(usb, probe)
        probe.occupy(False)

    silence = "check the wiring and the board's power"
    no_power = "has no power (0.00 V)" if model in MEASURE_VOLTAGE else silence
    for fault, message in ("no-power", no_power), ("no-answer", silence), ("locked", "be locked"):
        probe.sim.fault(fault, FOREVER)
        assert message in refusal(usb, probe), fault
        probe.sim.fault(fault, 0)

    probe.unplug()
    assert "found; check the USB cable" in refusal(usb, probe)


@pytest.mark.parametrize("model, commands, message", [
    ("debugprobe", ["transport select jtag"], "has no JTAG"),
    ("jlink-ob", ["transport select jtag"], "has no JTAG"),
    ("debugprobe", ["cmsis-dap backend hid"], "no HID interface"),
    ("cmsis-dap-hid", ["cmsis_dap_backend usb_bulk"], "no CMSIS-DAP v2 interface"),
    ("ft2232h", ["transport select swd"], "no signal SWD_EN"),
    ("ft232h", ["ftdi channel 1"], "has no MPSSE")])
def test_a_probe_says_what_it_lacks(usb, model, commands, message):
    interface = usb.attach(model).config()[:-1]
    assert message in batch(*interface, *commands, STM32F4, "init", status=1,
                            flags=["-s", STOCK_SCRIPTS], env=usb.env).stderr


@pytest.mark.parametrize("model, message", [("cmsis-dap-1.0", "update its firmware"),
                                            ("stlink-v3", "multi-drop")])
def test_multidrop_is_refused_where_the_probe_cannot_do_it(usb, model, message):
    probe = usb.attach(model, board="rp2040", breaches_allowed=True)
    assert message in batch(*probe.config("swd"), "source [find target/rp2040.cfg]", "init",
                            "mdw 0", status=1, flags=["-s", STOCK_SCRIPTS], env=usb.env).stderr


@pytest.mark.parametrize("how", ["short", "oversized", "garbled"])
@pytest.mark.parametrize("model", MODELS)
def test_a_spoiled_reply_is_no_sample(usb, model, how):
    probe = usb.attach(model, "spin", breaches_allowed=True)
    # An ST-Link's stream is bare data: nothing in it could show that it is garbled.
    method = "halt -budget 50" if (model, how) == ("stlink-v2", "garbled") else "pcsr"
    with serve(usb, probe, khz=1000) as server:
        server.rpc(f"profile start -method {method}")
        for reply in 1, 2:
            before = samples(server)
            wait_until(lambda: samples(server) > before + 100)
            spoiled = probe.describe()["replies"] + reply
            probe.spoil(how, reply)
            wait_until(lambda: probe.describe()["replies"] > spoiled + 20)
        before = samples(server)
        wait_until(lambda: samples(server) > before)
        server.rpc("profile stop")
        assert ranking(server, probe) == {"spin": 100}


@pytest.mark.parametrize("model, method", [*[(model, "pcsr") for model in MODELS],
                                           ("stlink-v2", "halt"), ("ft232h-swd", "halt")])
def test_unplugging_keeps_the_samples_and_a_replug_mends_it(usb, model, method):
    probe = usb.attach(model, "spin", breaches_allowed=True)
    usb.expect_unplugging()
    with serve(usb, probe, khz=1000) as server:
        server.rpc(f"profile start -method {method}")
        wait_until(lambda: samples(server) > 20)
        probe.unplug()
        server.wait_for_log("sampling is interrupted")
        assert "lost contact" in server.rpc.error_of("profile stop")
        assert ranking(server, probe) == {"spin": 100}

        probe.plug()
        server.rpc("mww 0x20001000 0x1234")
        assert probe.sim.peek(0x20001000) == 0x1234


def test_unplugging_while_two_harts_take_turns(usb):
    probe = usb.attach("jlink", "dual", board="rv64", riscv="harts=2", breaches_allowed=True)
    usb.expect_unplugging()
    with Server(*probe.config("jtag"), *riscv.board_commands("rv64", 2), "adapter speed 4000",
                flags=["-s", STOCK_SCRIPTS], env=usb.env) as server:
        server.rpc("profile start -targets all -budget 50")
        wait_until(lambda: samples(server) > 200)
        probe.unplug()
        for hart in "hart0", "hart1":
            server.wait_for_log(f"{hart}] sampling is interrupted")
        before = samples(server)
        probe.plug()
        wait_until(lambda: samples(server) > before)
        server.rpc("profile stop")


def test_a_timed_capture_is_saved_though_the_probe_is_gone(usb):
    probe = usb.attach("stlink-v3", "spin")
    usb.expect_unplugging()
    with serve(usb, probe, khz=1000) as server:
        telnet = server.telnet()
        telnet.start(f"profile 1000 out.json -elf {probe.sim.elf}")
        wait_until(lambda: samples(server) > 0)
        probe.unplug()
        server.wait_for_log("sampling is interrupted: no ST-Link probe found; check the USB cable")
        telnet.send(CTRL_C)
        assert "lost contact" in telnet.reply()
    assert json.loads(Path("out.json").read_text())["rows"][0]["name"] == "spin"


@pytest.mark.parametrize("model", ["stlink-v2", "ft2232h", "ft232h-swd", "jlink"])
def test_trouble_on_the_wire_is_no_sample(usb, model):
    probe = usb.attach(model, "spin")
    with serve(usb, probe, khz=1000) as server:
        server.rpc("profile start -method pcsr")
        for fault in "wait", "parity", "bus-error":
            probe.sim.fault(fault, 3, after=100)
            struck = probe.sim.truth()["transfers"] + 500
            wait_until(lambda: probe.sim.truth()["transfers"] > struck)
            before = samples(server)
            wait_until(lambda: samples(server) > before)
        server.rpc("profile stop")
        assert ranking(server, probe) == {"spin": 100}
