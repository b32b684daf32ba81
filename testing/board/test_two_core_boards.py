"""The two-core boards: unmodified OpenOCD judges them, and ocdprof debugs ADIv6 and ARMv8-M."""
import re

import pytest

from harness.clients import TclError
from harness.firmware import firmware, symbols
from harness.ocdprof import Server, batch
from harness.openocd import show, shown
from harness.sampling import wait_until

# Debian's OpenOCD has ADIv6, but no file for the chip.
RP2350 = ["swd newdap rp2350 cpu -irlen 4",
          "dap create rp2350.dap -chain-position rp2350.cpu -adiv6",
          "target create rp2350.cm0 cortex_m -dap rp2350.dap -ap-num 0x2000",
          "target create rp2350.cm1 cortex_m -dap rp2350.dap -ap-num 0x4000"]
STOCK = {"rp2040": (["source [find target/rp2040.cfg]"], ["rp2040.core0", "rp2040.core1"]),
         "rp2350": (RP2350, ["rp2350.cm0", "rp2350.cm1"])}
OWN_FILE = "source [find target/rp2350.cfg]"
SCRATCH = 0x200103f0


def function_at(sim, address):
    return next(name for name, span in symbols(sim.elf).items() if address in span)


def openocd(usb, probe, *commands):
    run = usb.openocd(*probe.config(), "adapter speed 4000", *commands)
    assert run.returncode == 0, run.stderr
    return run.stderr


@pytest.mark.parametrize("board", STOCK)
def test_openocd_halts_each_core_and_reads_it(usb, board):
    probe = usb.attach("cmsis-dap", "dual", board=board)
    probe.sim.run(0.01)
    config, cores = STOCK[board]
    commands = [f"{cores[0]} write_memory {SCRATCH} 32 {{1 2 3 4 5 6 7 8}}"]
    for core in cores:
        commands += [f"targets {core}", "halt", "step", show(core, "get_reg -force {pc sp}"),
                     show(f"{core} memory", f"read_memory {SCRATCH} 32 8")]
    log = openocd(usb, probe, *config, "init", *commands)

    for number, core in enumerate(cores):
        truth = probe.sim.truth(number)
        assert (truth["state"], shown(log, core)[0]) == ("halted", truth["pc"])
        assert shown(log, f"{core} memory") == list(range(1, 9))
    assert shown(log, cores[1])[1] < SCRATCH < shown(log, cores[0])[1]


def test_openocd_finds_the_armv8m_units_and_uses_them(usb):
    probe = usb.attach("cmsis-dap", "dual", board="rp2350", lockstep=False)
    places = symbols(probe.sim.elf)
    log = openocd(usb, probe, *RP2350, "init", "echo [rp2350.dap info root]", "halt",
                  f"bp {places['consume'].start} 2 hw", "resume", "wait_halt 60000",
                  show("break", "reg pc"), "rbp all", f"wp {places['consumed'].start} 4 w",
                  "resume", "wait_halt 60000", show("watch", "reg pc"))
    for found in ("Cortex-M33 r1p0", "8 breakpoints, 4 watchpoints", "Memory Access Port v2",
                  "AP # 0x4000", "DWT architecture", "halted due to watchpoint"):
        assert found in log
    assert shown(log, "break") == [places["consume"].start]
    assert function_at(probe.sim, shown(log, "watch")[0]) == "consume"


@pytest.mark.parametrize("board", STOCK)
def test_a_core_runs_the_code_that_the_other_has_patched(start_sim, board):
    sim = start_sim("patcher", board=board)
    sim.run(0.01)
    assert sim.peek(symbols(sim.elf)["answer"].start) == 2


@pytest.mark.parametrize("fault, state", [("last-core-off", "off"), ("last-core-held", "reset")])
def test_one_core_stops_and_starts_again(start_sim, fault, state):
    sim = start_sim("dual", board="rp2040")
    sim.fault(fault)
    sim.run(0.01)
    assert (sim.truth(0)["state"], sim.truth(1)["state"], sim.truth(1)["cycles"]) == (
        "running", state, 0)
    sim.fault(fault, 0)
    sim.run(0.1)
    assert sim.shares(1)["consume"] == pytest.approx(40, abs=1)


@pytest.mark.parametrize("driver", ["cmsis-dap", "remote_bitbang"])
def test_run_control_behind_adiv6(start_sim, driver):
    sim = start_sim("dual", board="rp2350")
    places = symbols(sim.elf)
    with Server(*sim.adapter_commands(driver), OWN_FILE) as server:
        def run_to(trap):
            server.rpc(f"{trap}; resume")
            sim.run(0.01)
            server.rpc("wait_halt 60000")
            return int(server.rpc("dict get [get_reg pc] pc"), 16)

        server.rpc("targets rp2350.cm1; halt")
        assert run_to(f"bp {places['consume'].start} 2 hw") == places["consume"].start
        for kind in "wra":
            pc = run_to(f"rbp all; wp {places['consumed'].start} 4 {kind}")
            assert function_at(sim, pc) == "consume"
            server.rpc(f"rwp {places['consumed'].start}")
        assert "halted due to watchpoint" in server.log

        # The second revision of the breakpoint unit reaches RAM.
        server.rpc(f"write_memory {SCRATCH} 16 {{0xbf00 0xbf00 0xe7fe}}; reg pc {SCRATCH}")
        assert run_to(f"bp {SCRATCH + 2} 2 hw") == SCRATCH + 2
        server.rpc("targets rp2350.cm0; cortex_m reset_config vectreset; reset halt")
        assert sim.truth(0)["pc"] == places["reset_handler"].start
    assert (sim.truth(1)["breakpoints"], sim.truth(1)["watchpoints"]) == (0, 0)


@pytest.mark.parametrize("board, table_high", [("rp2350", 0), ("rp2350-wide", 1)])
def test_adiv6_is_detected_and_its_ports_are_found(start_sim, board, table_high):
    sim = start_sim(firmware("dual", board="rp2350"), board=board)
    with Server(*sim.adapter_commands()) as server:
        assert "Cortex-M33 r1p0" in server.log
        answers = server.rpc("list [auto.dap apid 0x4000] [auto.dap apreg 0x2000 0xdf8] "
                             "[auto.dap dpreg 0x30] [auto.dap dpreg 0]")
        assert [int(word, 16) for word in re.findall(r"0x\w+", answers)] == [
            0x34770008, 0xe00ff003, table_high, 0x4c013477]
        with pytest.raises(TclError, match="named by its address"):
            server.rpc("auto.dap apid 1")
        server.rpc("halt")
        wait_until(lambda: sim.truth(0)["state"] == "halted")


@pytest.mark.parametrize("driver", ["cmsis-dap", "remote_bitbang"])
def test_adiv6_over_jtag(start_sim, driver):
    """Its OK is what CMSIS-DAP firmware takes for a fault."""
    sim = start_sim(firmware("dual", board="rp2350"), board="rp2350-wide")
    with Server(*sim.adapter_commands(driver, "jtag"),
                "jtag newtap chip cpu -irlen 4; dap create chip.dap -chain-position chip.cpu",
                "target create chip.cm0 cortex_m -dap chip.dap -ap-num 0x2000") as server:
        server.rpc("mww 0x20001000 0x1234; halt")
        assert (sim.peek(0x20001000), sim.truth(0)["state"]) == (0x1234, "halted")


def test_adiv6_where_it_cannot_work(usb, sim):
    assert "remove -adiv6" in batch(*sim.adapter_commands(), OWN_FILE, "init", status=1).stderr
    probe = usb.attach("stlink-v3", "dual", board="rp2350")
    log = batch(*probe.config(), *RP2350, "init", env=usb.env, status=1).stderr
    assert "cannot do ADIv6" in log
