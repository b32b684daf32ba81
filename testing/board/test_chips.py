"""Chips that no config file names, and what real ones need in sleep, in resets and in flash."""
import json
from pathlib import Path

import pytest

from harness.firmware import DEMO, FLAGS, PROGRAMS, compiler_for, firmware, libgcc, linked, symbols
from harness.ocdprof import Server, as_flags, batch, run
from harness.sampling import wait_until

GENERIC = "source [find target/cortex-m.cfg]"
STM32F4 = "source [find target/stm32f4x.cfg]"
DBGMCU = {"stm32f1": 0xE0042000, "stm32f4": 0xE0042000, "stm32g0": 0x40015800,
          "stm32u5": 0xE0044000}
FLASH_SR = 0x40023C0C


def program(name, *flags):
    """Runs from address 0 on any Cortex-M."""
    sources = [PROGRAMS / f"{name}.c", DEMO / "startup.c"]
    script = PROGRAMS / "flash_at_0.ld"
    return linked([*compiler_for("rp2040"), *FLAGS, *flags, *map(str, sources), f"-T{script}",
                   libgcc("rp2040")], [*sources, script])


def start_low_power(start_sim, board="stm32f4"):
    sim = start_sim(program("low_power", f"-DDBGMCU={DBGMCU[board]}"), board=board)
    sim.run(0.012)
    assert sim.truth()["state"] == "sleeping"
    return sim


def when_awake(command):
    """Tcl that tries the command until it succeeds, and leaves its result in `result`."""
    return f"for {{set i 0}} {{$i < 2000 && [catch {{{command}}} result]}} {{incr i}} {{}}"


def read_words(sim, address, count):
    """With a bare access port, which sets nothing up."""
    result = batch(*sim.adapter_commands(), "swd newdap a b; dap create d -chain-position a.b",
                   "target create bus mem_ap -dap d -ap-num 0; init",
                   *(when_awake(f"read_memory {address + 4 * i} 32 1") + "; puts $result"
                     for i in range(count)))
    return [int(word, 16) for word in result.stdout.split()]


@pytest.mark.parametrize("board, family, cores", [
    ("nrf52", "nRF52", 1), ("samd21", "SAMD", 1), ("psoc6", "", 2),
    ("rp2040", "RP2040", 2), ("rp2350", "RP2350", 2)])
def test_init_names_the_family_and_finds_every_core(start_sim, board, family, cores):
    sim = start_sim("spin" if board.startswith("rp") else program("spin"), board=board)
    result = batch(*sim.adapter_commands(), "init", "puts [chip_family]; puts [target names]",
                   "foreach name [target names] {targets $name; halt}")
    assert result.stdout.splitlines() == [family, " ".join(["auto.cpu", "auto.cpu1"][:cores])]
    assert [core["state"] for core in sim.truth()["cores"]] == ["halted"] * cores


def test_a_generic_target_skips_a_port_without_a_core(start_sim):
    sim = start_sim(program("spin"), board="psoc6")
    batch(*sim.adapter_commands(), GENERIC, "init; halt")
    assert [core["state"] for core in sim.truth()["cores"]] == ["halted", "running"]


@pytest.mark.parametrize("board, watchdog", [("rp2040", 0x40058000), ("rp2350", 0x400D8000)])
def test_both_cores_of_an_rp_chip_are_sampled_and_pause_its_watchdog(start_sim, board, watchdog):
    sim = start_sim("dual", board=board)
    with Server(*sim.adapter_commands()) as server:
        assert sim.peek(watchdog) == 7 << 24
        server.rpc("profile 0.3 both.pb.gz")
    assert all(core["pc_samples"] > 0 for core in sim.truth()["cores"])
    assert sim.peek(watchdog) == 0


@pytest.mark.parametrize("board", DBGMCU)
def test_an_stm32_stays_in_reach_and_its_watchdog_waits(start_sim, board):
    sim = start_low_power(start_sim, board)
    with Server(*sim.adapter_commands()) as server:
        assert server.rpc("chip_family") == board.upper()
        sim.clear()
        server.rpc("read_memory 0x20000000 32 4096; halt")  # lasts for several sleeps
        sim.run(0.1)
        assert (sim.truth()["resets"], sim.truth()["state"]) == (0, "halted")
        server.rpc("resume")
    assert read_words(sim, DBGMCU[board] + 4, 2) == [0, 0]
    assert sim.peek(0x4002103C) == 0


def test_record_gives_the_load_of_a_sleeping_stm32(start_sim):
    sim = start_low_power(start_sim)
    result = run("record", *as_flags(*sim.adapter_commands()), "--elf", sim.elf, "-t", "1",
                 "-o", "load.json")
    assert "STM32F4" in result.stderr and "interrupted" not in result.stderr
    load = json.loads(Path("load.json").read_text())["load"]["percent"]
    assert load == pytest.approx(100 - sim.shares()["doze"], abs=3)


def test_the_settings_come_back_after_a_reset_in_a_capture(start_sim):
    sim = start_low_power(start_sim)
    with Server(*sim.adapter_commands()) as server:
        server.rpc("profile start")
        sim.fault("reset")
        sim.run(0.012)
        kept = "sleep 10; if {[read_memory 0xE0042004 32 1] != 7} {error cleared}"
        assert server.rpc(when_awake(kept) + "; set result") == ""
        server.rpc("profile stop")


def test_a_config_s_settings_come_back_only_after_a_reset_in_a_capture(sim):
    with Server(*sim.adapter_commands(), STM32F4) as server:
        assert server.rpc("mww 0xE0042004 0; profile start; sleep 300; mrw 0xE0042004") == "0x0"
        sim.fault("reset")
        wait_until(lambda: server.rpc("mrw 0xE0042004") == "0x7")
        assert server.rpc("profile stop; mww 0xE0042004 0; sleep 300; mrw 0xE0042004") == "0x0"


def test_without_the_setup_the_watchdog_bites_in_a_halt(start_sim):
    sim = start_sim(program("low_power", "-DDBGMCU=0xE0042000"), halted=True)
    with Server(*sim.adapter_commands(), "chip_setup off") as server:
        assert server.rpc("list [chip_family] [read_memory 0xE0042004 32 2]") == "STM32F4 {0x0 0x0}"
        server.rpc(f"bp {symbols(sim.elf)['doze'].start} 2 hw; resume; wait_halt")
        sim.clear()
        sim.run(0.03)
        assert sim.truth()["resets"] == 1


def test_what_was_set_before_stays_set(sim):
    batch(*sim.adapter_commands(), GENERIC, "init; mww 0xE0042004 0x22")
    batch(*sim.adapter_commands(), "init")
    assert read_words(sim, 0xE0042004, 2) == [0x22, 0]


@pytest.mark.parametrize("config", ["", "source [find target/at91samdXX.cfg]"])
def test_a_samd_is_released_after_srst(start_sim, config):
    sim = start_sim(program("spin"), board="samd21")
    with Server(*sim.adapter_commands(), config, "reset_config srst_only") as server:
        server.rpc("reset halt")
        assert (sim.truth()["state"], sim.truth()["pc"]) == ("halted", sim.peek(4) - 1)
        server.rpc("reset run")
        assert sim.truth()["state"] == "running"


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_core_that_is_off_is_left_out_of_a_reset(start_sim, from_the_start):
    sim = start_sim("spin", board="rp2350")
    sim.fault("last-core-off", int(from_the_start))
    with Server(*sim.adapter_commands(), "source [find target/rp2350.cfg]") as server:
        sim.fault("last-core-off")
        server.rpc("reset halt")
        assert (sim.truth()["state"], sim.truth()["pc"]) == ("halted", sim.peek(0x10000004) - 1)
        server.wait_for_log("rp2350.cm1. is left out of the reset")


def test_reset_handlers_know_the_mode_and_can_fail_the_reset(sim):
    with Server(*sim.adapter_commands(), GENERIC, "set MODE mine",
                "chip.cpu configure -event reset-start {lappend seen $MODE $halt}") as server:
        assert server.rpc("reset init; reset; list $seen $MODE [info exists halt]") == (
            "{init 1 run 0} mine 0")
        server.rpc("chip.cpu configure -event reset-assert {error broken}")
        assert "reset-assert handler failed" in server.rpc.error_of("reset halt")


@pytest.mark.parametrize("config", ["", GENERIC, STM32F4])
def test_flash_is_never_written(sim, config):
    other = firmware("spin")
    Path("word.bin").write_bytes(b"word")
    with Server(*sim.adapter_commands(), config) as server:
        for command in (f"load_image {other}", f"program {other}", "load_image word.bin 0x100",
                        f"bp {symbols(sim.elf)['main'].start} 2", "bp 0x100 2"):
            assert "ram_region" in server.rpc.error_of(command)
        assert sim.peek(FLASH_SR) == 0
        server.rpc("mww 0x08000000 0")
        assert sim.peek(FLASH_SR) != 0

        if config == GENERIC:
            assert "ram_region" in server.rpc.error_of("load_image word.bin 0x10000000")
            server.rpc("ram_region 0x10000000 0x10000")
        server.rpc("load_image word.bin 0x10000000")
        assert sim.peek(0x10000000).to_bytes(4, "little") == b"word"
