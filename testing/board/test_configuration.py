"""Declaring a board, attaching to it, and its events."""
import re
from pathlib import Path

import pytest

from harness.ocdprof import Server, batch
from harness.paths import TOP
from harness.sim import FOREVER

GENERIC = "source [find target/cortex-m.cfg]"
STM32 = "source [find target/stm32f4x.cfg]"


def answers(*commands, setup=(), **options):
    """What each command returns, with "! " before an error."""
    script = "".join(f'puts [string repeat "! " [catch {{{command}}} r]]$r\\x1a\n'
                     for command in commands)
    Path("ask.tcl").write_text(script)
    output = batch(*setup, "script ask.tcl", **options).stdout
    return [answer.strip() for answer in output.split("\x1a")[:-1]]


def test_each_generation_of_spellings():
    for spellings in (
        ["interface ftdi", "ftdi_vid_pid 1 2", "ftdi_device_desc x", "ftdi_layout_init 0 0",
         "ftdi_layout_signal nSRST -oe 1", "ftdi_channel 1", "ftdi_serial 5", "ftdi_location 1-2",
         "adapter_khz 123", "adapter_nsrst_delay 7", "adapter_nsrst_assert_width 8"],
        ["interface hla", "hla_layout stlink", "hla_device_desc x", "hla_vid_pid 1 2",
         "hla_serial 5", "transport select hla_swd", "hla newtap a b", "jtag_rclk 123",
         "adapter srst delay 7"],
        ["adapter speed 123", "adapter serial 5", "adapter usb vid_pid 1 2", "adapter srst delay 7",
         "adapter driver cmsis-dap", "cmsis_dap_backend hid", "cmsis-dap backend auto",
         "cmsis_dap_vid_pid 1 2", "cmsis_dap_usb interface 1", "adapter usb product_name x"],
    ):
        assert answers("adapter speed", "adapter srst delay", setup=spellings) == [
            "adapter speed: 123 kHz", "adapter srst delay: 7"]


def test_mistakes_are_named():
    mistakes = {
        "transport select hla_swd": "cmsis-dap has no transport 'hla_swd'",
        "transport select jtag": "the transport is already swd",
        "ftdi channel 1": "does not apply to the adapter in use",
        "swd newdap chip cpu": "already a TAP 'chip.cpu'",
        "swd newdap a b -irlen 65": "-irlen must be",
        "dap create d -chain-position none": "there is no TAP 'none'",
        "dap create d -chain-position chip.cpu -dp-id 1": "both -dp-id and -instance-id",
        "target create set cortex_m -dap chip.dap": "already a command",
        "target create t cortex-m -dap chip.dap": "unknown target type",
        "target create t cortex_m": "needs -dap",
        "target create t cortex_m -dap chip.dap -endian middle": "-endian must be one of",
        "chip.cpu configure -event reset_init {}": "the event must be one of",
        "chip.cpu configure -speed 1": "unknown option '-speed'",
        "target smp chip.cpu other": "there is no target 'other'",
        "reset_config srst_only trst_only": "goes against an earlier one",
        "flash bank f x 0 0 0 0 other": "there is no target 'other'",
        "mdw 0": "must be used after 'init'",
    }
    *errors, targets, taps = answers(*mistakes, "target names", "jtag names",
                                     setup=["adapter driver cmsis-dap", GENERIC])
    for error, expected in zip(errors, mistakes.values(), strict=True):
        assert error.startswith("! ") and expected in error
    assert (targets, taps) == ("chip.cpu", "chip.cpu")


def manual_rows():
    table = (TOP / "doc/configuration.md").read_text().split("## What is implemented")[1]
    for kind, names in re.findall(r"^\| (\w+) \|.*?\| (`.*) \|$", table, re.MULTILINE):
        yield from ((kind, name) for name in re.findall("`(.*?)`", names))


def test_commands_are_of_the_kind_that_the_manual_says(sim):
    rows = list(manual_rows())
    assert {kind for kind, _ in rows} == {"Implemented", "Recorded", "Skipped", "Refused"}
    with Server(*sim.adapter_commands(), GENERIC) as server:
        usage = server.rpc("usage") + server.rpc.error_of("chip.cpu") + server.rpc.error_of("dap")
        for kind, name in rows:
            if kind == "Implemented":
                assert re.search(rf"^ *{re.escape(name.replace('TARGET', 'chip.cpu'))}\b", usage,
                                 re.MULTILINE), name
            elif kind == "Recorded":
                server.rpc(f"{name} {'f x 0 0 0 0 chip.cpu' if name == 'flash bank' else 'on'}")
            else:
                assert "is not supported" in server.rpc.error_of(f"{name} x")
                server.rpc(f"chip.cpu configure -event trace-config {{{name} x; set passed 1}}")
                passed = server.rpc("set passed 0; chip.cpu invoke-event trace-config; set passed")
                assert passed == str(int(kind == "Skipped")), name


def test_flash_helper_in_a_handler_is_skipped_with_one_notice(sim):
    log = batch(*sim.adapter_commands(), GENERIC,
                "chip.cpu configure -event examine-end {kinetis mdm check_security; echo onward}",
                "init; reset halt").stderr
    assert log.count("'kinetis mdm' in an event handler is skipped") == 1
    assert log.count("onward") == 2


def test_init_runs_the_hooks_and_leaves_the_core_running(sim):
    log = batch(f"proc init_targets {{}} {{echo 1; {'; '.join(sim.adapter_commands())}; {STM32}}}",
                "proc init_board {} {echo 2; stm32f4x.cpu configure -event examine-start {echo 3}}",
                "lappend post_init_commands {echo 4}; list", "init; init; echo 5").stderr
    assert re.findall(r"^\d$", log, re.MULTILINE) == list("12345")
    assert "Error" not in log and sim.truth()["halts"] == 0


def test_failing_handler_names_its_line_and_the_reset_goes_on(sim):
    Path("my.cfg").write_text("chip.cpu configure -event reset-start {\n\n  no_such_command\n}\n")
    log = batch(*sim.adapter_commands(), GENERIC, "script my.cfg", "init; reset").stderr
    assert "event reset-start on target chip.cpu:\nmy.cfg:3: Error: invalid command" in log
    assert sim.truth()["resets"] == 1


def test_handlers_that_fire_each_other_come_to_an_end(sim):
    log = batch(*sim.adapter_commands(), GENERIC, "chip.cpu configure -event halted step",
                "init; halt").stderr
    assert "handlers nest more than" in log


def test_core_without_a_driver_is_skipped(sim):
    with Server(*sim.adapter_commands(), GENERIC, "target create odd ls1_sap -dap chip.dap",
                "odd configure -event examine-end {error fired}") as server:
        assert server.log.count("[odd] is skipped: ls1_sap cores are not supported") == 1
        assert "ls1_sap cores are not supported" in server.rpc.error_of("halt")
        assert server.rpc("reset halt; list [chip.cpu curstate] [odd curstate]") == "halted unknown"
        assert "fired" not in server.log


def test_mem_ap_target_and_the_current_target_of_a_handler(sim):
    with Server(*sim.adapter_commands(), GENERIC,
                "target create bus mem_ap -dap chip.dap -ap-num 0 -endian big",
                "target create late mem_ap -dap chip.dap -ap-num 0 -defer-examine",
                "bus configure -event reset-end {set seen [target current]}",
                "targets chip.cpu") as server:
        assert server.rpc("reset halt; list $seen [target current]") == "bus chip.cpu"
        server.rpc("bus mww 0x20001000 0x11223344")
        assert sim.peek(0x20001000) == 0x44332211
        assert "not examined yet" in server.rpc.error_of("late mdw 0x20001000")
        assert server.rpc("late arp_examine; late read_memory 0x20001000 32 1") == "0x44332211"
        assert "cannot halt" in server.rpc.error_of("bus arp_halt")
        assert server.log.count("for gdb connections") == 1


@pytest.mark.parametrize("wiring", ["none", "srst_only", "srst_only srst_nogate",
                                    "srst_only srst_nogate connect_assert_srst",
                                    "trst_and_srst srst_pulls_trst"])
def test_reset_by_each_wiring(sim, wiring):
    link = ("remote_bitbang", "jtag") if "trst" in wiring else ("cmsis-dap", "swd")
    with Server(*sim.adapter_commands(*link), GENERIC, f"reset_config {wiring}") as server:
        sim.run(0.01)
        assert sim.truth()["state"] == "running"
        sim.clear()
        server.rpc("reset halt")
        truth = sim.truth()
        assert (truth["state"], truth["resets"]) == ("halted", 1)
        assert truth["pc"] == sim.peek(0x08000004) & ~1
        assert server.rpc("reset; chip.cpu curstate") == "running"
        assert sim.truth()["resets"] == 2
        if wiring == "none":
            assert "no SRST" in server.rpc.error_of("adapter assert srst")
        else:
            server.rpc("adapter assert srst")
            assert sim.truth()["state"] == "reset"
            server.rpc("adapter deassert srst")
    assert sim.truth()["registers"]["demcr"] == 0


def test_reset_assert_handler_replaces_the_reset(sim):
    log = batch(*sim.adapter_commands(), GENERIC, "reset_config srst_only",
                "chip.cpu configure -event reset-assert {mww 0xe000ed0c 0x05fa0004; echo mine}",
                "init; reset halt").stderr
    assert "mine" in log and (sim.truth()["resets"], sim.truth()["state"]) == (1, "halted")


def test_script_may_replace_the_sequence(sim):
    batch(*sim.adapter_commands(), GENERIC, "init",
          "proc ocd_process_reset_inner {mode} {chip.cpu arp_reset assert 1; "
          "chip.cpu arp_reset deassert 1; chip.cpu arp_waitstate halted 1000}", "reset run")
    assert (sim.truth()["resets"], sim.truth()["state"]) == (1, "halted")


def test_polling_notices_a_halt_and_a_board_that_comes_back(sim):
    with Server(*sim.adapter_commands(), GENERIC, "chip.cpu configure -event halted {echo stopped}",
                "chip.cpu configure -event examine-end {echo [incr visits]-examined}") as server:
        server.rpc("halt; resume; chip.cpu configure -event halted {echo by-itself}")
        sim.fault("external-halt")
        server.wait_for_log("by-itself")
        sim.fault("no-power", FOREVER)
        server.wait_for_log("polling failed")
        sim.fault("no-power", 0)
        server.wait_for_log("2-examined")
        assert server.rpc("chip.cpu curstate") == "running"


def test_rp2040_has_two_cores_on_one_wire(start_sim):
    sim = start_sim("spin", board="rp2040")
    batch(*sim.adapter_commands(), "source [find target/rp2040.cfg]",
          "init; targets rp2040.core1; halt")
    assert [sim.truth(core)["state"] == "halted" for core in (0, 1)] == [False, True]


@pytest.mark.parametrize("board, driver, transport", [("stm32f4", "cmsis-dap", "swd"),
                                                      ("stm32f4", "cmsis-dap", "jtag"),
                                                      ("rp2040", "cmsis-dap", "swd")])
def test_init_finds_the_core(start_sim, board, driver, transport):
    sim = start_sim("spin", board=board)
    assert answers("halt; auto.cpu curstate",
                   setup=[*sim.adapter_commands(driver, transport), "init"]) == ["halted"]


def test_init_finds_the_one_probe_and_lists_several(usb):
    assert "no probe is attached" in batch("init", env=usb.env, status=1).stderr
    ftdi = usb.attach("ft2232h", "spin")
    assert "an FTDI chip needs its interface file" in batch("init", env=usb.env, status=1).stderr
    first = usb.attach("jlink", "spin")
    batch("init; halt", env=usb.env)
    assert first.sim.truth()["state"] == "halted"

    second = usb.attach("stlink-v3", "spin")
    log = batch("adapter list", "init", env=usb.env, status=1).stderr
    assert "several probes are attached" in log
    assert log.count(first.serial) == log.count(second.serial) == 2
    batch(f"adapter serial {second.serial.lower()}", STM32, "init; halt", env=usb.env)
    assert second.sim.truth()["state"] == "halted"
    assert not ftdi.describe()["pins_driven"]


def test_router_handlers_change_the_chain(sim):
    """The boundary-scan TAP never really leaves, so the port is usable only while it is enabled."""
    with Server(*sim.adapter_commands("remote_bitbang", "jtag"), GENERIC,
                "jtag newtap chip bs -irlen 5 -disable",
                "jtag configure chip.bs -event tap-enable {lappend events enable}",
                "jtag configure chip.cpu -event post-reset {lappend events post-reset}",
                "jtag configure chip.cpu -event setup {jtag tapenable chip.bs}") as server:
        assert server.rpc("reset halt; set events") == "post-reset enable post-reset enable"
        assert "no tap-disable handler" in server.rpc.error_of("jtag tapdisable chip.bs")
        # The core's commands work wherever a scan has left the chain.
        server.rpc("irscan chip.cpu 0xe -endstate IRPAUSE; mww 0x20001000 7")
        assert sim.peek(0x20001000) == 7
        assert "does not follow" in server.rpc.error_of("pathmove IDLE DRPAUSE")


def test_commands_for_logic_beside_a_core_are_accepted():
    assert answers("pld create fpga virtex2; virtex2 set_user_codes fpga 1 2",
                   "intel set_bscan fpga 603") == ["", ""]


def test_a_tap_may_have_its_own_bypass_instruction(sim):
    """Here it is IDCODE, so that the boundary-scan TAP's ID follows the port's one bit."""
    [fields] = answers("irscan chip.cpu 0xf; drscan chip.cpu 1 0 32 0",
                       setup=[*sim.adapter_commands("remote_bitbang", "jtag"),
                              "jtag newtap chip cpu", "jtag newtap chip bs -irlen 5 -ir-bypass 1",
                              "init"])
    assert fields == "00 06413041"
