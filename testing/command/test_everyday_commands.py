"""The commands that people type, beside OpenOCD on the same board; and loading images."""
import re
import subprocess
from pathlib import Path

import pytest

from harness.clients import PATIENCE
from harness.firmware import firmware
from harness.ocdprof import NO_PORTS, Server, batch
from harness.paths import OPENOCD

RAM = 0x20001000
STM32 = "source [find target/stm32f4x.cfg]"

SHARED_COMMANDS = f"""
targets
scan_chain
reset_config
reset halt
poll
reg pc; reg sp; reg xPSR
reg r0 0x1234
reg 0
set_reg {{r1 5 r2 0x60}}; get_reg {{pc r1 r2}}
step; reg pc
mww {RAM} 0x11223344 12; mwh {RAM + 4} 0xbeef; mwb {RAM + 9} 7 2; mdw {RAM} 9
mdh {RAM} 17
mdb {RAM + 1} 33
stm32f4x.cpu mdw phys {RAM}
write_memory {RAM} 8 {{1 2 3}}; read_memory {RAM} 16 3
mem2array words 32 {RAM} 2; array2mem words 32 {RAM + 8} 2; mrw {RAM + 12}
bp 0x08000100 2 hw
wp 0x20002000 4 w; wp 0x20003000 4; wp
bp
rbp all; rwp 0x20002000; rwp 0x20003000; list [bp] [wp]
dump_image dump.bin {RAM} 64
load_image dump.bin 0x20002000
verify_image dump.bin 0x20002000
flash banks
flash list
stm32f4x.dap apid 0
stm32f4x.dap apcsw
stm32f4x.dap baseaddr
stm32f4x.dap apreg 0 0xfc
cortex_m vector_catch hard_err bus_err
cortex_m vector_catch none
cortex_m reset_config
poll off; irscan stm32f4x.cpu 0xe; drscan stm32f4x.cpu 12 0 20 0
irscan stm32f4x.bs 0x1f; drscan stm32f4x.bs 72 0x0123456789abcdef55
irscan stm32f4x.cpu 0xe -endstate IRPAUSE; drscan stm32f4x.cpu 32 0 -endstate DRPAUSE
pathmove DRPAUSE DREXIT2 DRUPDATE IDLE; runtest 3; poll on
jtag cget stm32f4x.cpu -idcode
lmap option {{-type -endian -work-area-phys -chain-position -dap}} {{stm32f4x.cpu cget $option}}
lmap option {{-protocol -baseaddr -port-width}} {{stm32f4x.tpiu cget $option}}
resume; stm32f4x.cpu curstate
halt; targets
""".strip().splitlines()

EVENTS = """examine-start examine-end reset-start reset-assert-pre reset-assert-post
reset-deassert-pre reset-deassert-post reset-init reset-end halted gdb-halt resumed resume-start
resume-end step-start step-end""".split()


def both_programs(start_sim, script):
    """What the script prints in OpenOCD and in ocdprof, each with a board of its own."""
    outputs = []
    for program in "openocd", "ocdprof":
        sim = start_sim("spin")
        config = [NO_PORTS, *sim.adapter_commands("remote_bitbang", "jtag"), STM32, *script]
        Path("both.cfg").write_text("\n".join(config))
        if program == "openocd":
            result = subprocess.run([OPENOCD, "-f", "both.cfg", "-c", "shutdown"], text=True,
                                    capture_output=True, timeout=PATIENCE, check=True)
        else:
            result = batch("script both.cfg")
        outputs.append(re.sub(r" in [\d.]+s \(.*/s\)", "", result.stdout).splitlines())
    return outputs


def test_output_is_that_of_openocd(start_sim):
    theirs, ours = both_programs(start_sim, [
        "init", "catch {capture poll}",  # until then, OpenOCD may not know the state
        *(f"puts {{> {command}}}; puts [string trim [eval {{{command}}}] \\n]"
          for command in SHARED_COMMANDS),
        "resume; puts [expr {[catch {wait_halt 10}] != 0}]"])
    assert len(theirs) > 2 * len(SHARED_COMMANDS)
    assert ours == theirs


def test_events_come_in_the_order_of_openocd(start_sim):
    theirs, ours = both_programs(start_sim, [
        *(f"stm32f4x.cpu configure -event {event} {{puts {event}}}" for event in EVENTS),
        "jtag configure stm32f4x.cpu -event setup {puts setup}",
        *(f"puts {{> {command}}}; {command}"
          for command in ("init", "reset init", "resume", "halt", "step"))])
    assert "reset-init" in theirs
    assert ours == theirs


@pytest.fixture
def server(sim):
    with Server(*sim.adapter_commands(), STM32) as running:
        yield running


def test_bad_arguments_change_nothing(server, sim):
    for command, expected in {
        f"mwb {RAM} 256": "the value must be",
        f"write_memory {RAM} 32 {{1 x}}": "the value must be",
        f"read_memory {RAM} 24 1": "the width must be one of",
        f"read_memory {RAM} 8 65537": "the count must be",
        "mdw 0xfffffffc 2": "past the end of the address space",
        "mww 0x120001000 1": "past the end of the address space",
        "mdw 0x90000000": "cannot read memory at 0x90000000",
        "reg r0": "is not halted",
        "reg r99": "has no register 'r99'",
        "rbp 0x100": "no breakpoint at 0x00000100",
        "irscan stm32f4x.cpu 1": "need the JTAG transport",
        "reset quickly": "the mode must be one of",
        "load_image missing.elf": "missing.elf: no such file",
    }.items():
        assert expected in server.rpc.error_of(command)
    assert sim.peek(RAM) == 0 and sim.truth()["halts"] == 0


def test_breakpoint_halts_and_vector_catch_is_restored(sim):
    pc = batch(*sim.adapter_commands(), STM32, "init; reset halt; step; step",
               "set here [dict get [get_reg pc] pc]; reset halt; bp $here 2 hw; resume; wait_halt",
               "cortex_m vector_catch all; puts $here").stdout
    truth = sim.truth()
    assert (truth["pc"], truth["breakpoints"], truth["registers"]["demcr"]) == (int(pc, 16), 0, 0)


def converted(elf, kind, name, *flags):
    subprocess.run(["arm-none-eabi-objcopy", "-O", kind, *flags, elf, name], check=True)
    return name


def test_flash_that_holds_the_image_is_not_said_to_be_written(server, sim):
    windows = Path(converted(sim.elf, "ihex", "windows.hex"))
    windows.write_bytes(b"\xef\xbb\xbf" + windows.read_bytes())
    for image in (sim.elf, windows, converted(sim.elf, "srec", "a.s19"),
                  converted(sim.elf, "binary", "a.bin") + " 0x08000000"):
        output = server.rpc(f"load_image {image}")
        assert "bytes were already at address 0x08000000" in output and "written" not in output
        assert server.rpc(f"verify_image {image}").startswith("verified")
    assert "nothing was written" in server.rpc(f"capture {{program {sim.elf} verify reset}}")
    assert sim.truth()["state"] == "running"


def test_other_firmware_is_refused(server, sim):
    other = firmware("spin")
    for command in "load_image", "program", "flash write_image erase":
        assert "with your usual tool" in server.rpc.error_of(f"{command} {other}")
    assert "bytes differ from the image" in server.rpc.error_of(f"verify_image {other}")
    assert server.rpc(f"verify_image {sim.elf}").startswith("verified")


def test_ram_round_trip_and_broken_images(server):
    data = bytes(range(251)) * 70
    Path("in.bin").write_bytes(data)
    assert f"{len(data)} bytes written" in server.rpc(f"load_image in.bin {RAM + 1}")
    server.rpc(f"dump_image out.bin {RAM + 1} {len(data)}")
    assert Path("out.bin").read_bytes() == data
    assert "8 bytes written at address 0x20008004" in server.rpc(
        "load_image in.bin 0x20008000 bin 0x20008004 8")

    for content, expected in ((b":0400000001020304F1\n", "line 1: wrong checksum"),
                              (b":0400000001020304F2\n", "cut short"),
                              (firmware("spin").read_bytes()[:200], "cut short"), (b"", "empty")):
        Path("broken").write_bytes(content)
        assert expected in server.rpc.error_of("load_image broken")
