"""The simulated debug port is as strict as the architecture allows silicon to be."""
import pytest

from harness.swd import (ABORT, CSW, CTRL_STAT, DPIDR, DRW, FAULT, INCREMENT, NO_ANSWER, OK,
                         RDBUFF, SELECT, TAR, TARGETSEL, WAIT, WORDS, SwdHost, attach)

RAM, FLASH, UNMAPPED, CPUID = 0x20010000, 0x08000000, 0x60000000, 0xE000ED00
STICKYORUN, STICKYERR = 1 << 1, 1 << 5
POISON = 0xBAADF00D


def test_swd_answers_only_after_the_switch_from_jtag(sim):
    host = SwdHost(sim)
    host.line_reset()
    assert host.transfer(DPIDR)[0] == NO_ANSWER
    host.switch_from_jtag()
    assert host.read(DPIDR) == 0x2BA01477


def test_dpidr_and_power_come_first(start_sim):
    sim = start_sim(breaches_allowed=True)
    host = SwdHost(sim)
    host.switch_from_jtag()
    assert host.transfer(CTRL_STAT)[0] == NO_ANSWER
    host.line_reset()
    host.read(DPIDR)
    host.write(SELECT, 0)
    host.write(CTRL_STAT, 0x50000000)
    host.read(CSW)
    assert host.transfer(RDBUFF)[0] == FAULT
    assert sim.truth()["breaches"] == ["the first transfer after a line reset did not read DPIDR",
                                       "an access port was used before CDBGPWRUPACK"]


def test_reads_are_posted_and_writes_need_further_clocks(sim):
    host = attach(sim)
    host.write(TAR, RAM)
    host.write(DRW, 7)
    host.socket.sendall(b"c")
    host.input.read(1)
    assert sim.peek(RAM) == 0
    assert [host.read(DRW), host.read(RDBUFF), host.read(RDBUFF)] == [POISON, 7, POISON]


def test_tar_wraps_and_bytes_keep_to_their_lanes(sim):
    host = attach(sim)
    host.write(CSW, WORDS | INCREMENT)
    host.write(TAR, RAM + 0xFFC)
    host.write(DRW, 1)
    host.write(DRW, 0x11223344)
    host.write(CSW, WORDS & ~7)
    host.store(RAM + 2, 0xAABBCCDD)
    assert (sim.peek(RAM), sim.peek(RAM + 0x1000)) == (0x11BB3344, 0)
    assert host.load(RAM + 1) == POISON & ~0xFF00 | 0x3300


def test_flash_drops_writes_without_an_error(sim):
    host = attach(sim)
    host.store(FLASH, 0)
    assert host.load(FLASH) == host.load(0) == 0x20020000


@pytest.mark.parametrize("fault, address", [(None, UNMAPPED), ("bus-error", RAM)])
def test_a_bus_error_sticks_until_abort(sim, fault, address):
    host = attach(sim)
    if fault:
        sim.fault(fault)
    host.write(TAR, address)
    host.read(DRW)
    assert host.transfer(RDBUFF)[0] == host.transfer(SELECT, 0)[0] == FAULT
    assert host.read(CTRL_STAT) & STICKYERR
    host.write(ABORT, 4)
    assert host.load(RAM) == 0


def test_a_fault_comes_at_the_chosen_transfer(sim):
    host = attach(sim)
    sim.fault("wait", 2, after=3)
    assert [host.transfer(CSW)[0] for _ in range(6)] == [OK, OK, OK, WAIT, WAIT, OK]
    sim.fault("parity", after=1)
    assert [host.read(DPIDR) >> 32 for _ in range(3)] == [0, 1, 0]
    sim.fault("no-answer")
    assert host.transfer(DPIDR)[0] == host.transfer(DPIDR)[0] == NO_ANSWER
    host.line_reset()
    assert host.transfer(DPIDR)[0] == OK


def test_a_slow_bus_answers_wait(sim):
    host = attach(sim)
    sim.fault("slow-bus", 100)
    host.write(TAR, RAM)
    host.read(DRW)
    assert host.transfer(RDBUFF)[0] == WAIT
    sim.run(100e-6)
    assert host.read(RDBUFF) == 0


def test_overrun_detection_turns_one_wait_into_faults(sim):
    host = attach(sim)
    host.write(CTRL_STAT, 0x50000001)
    host.always_data_phase = True
    sim.fault("wait")
    assert [host.transfer(TAR, RAM)[0], host.transfer(DRW)[0]] == [WAIT, FAULT]
    assert host.read(CTRL_STAT) & STICKYORUN
    host.write(ABORT, 0x10)
    assert host.load(RAM) == 0


def test_leaving_out_a_data_phase_is_a_breach(start_sim):
    sim = start_sim(breaches_allowed=True)
    host = attach(sim)
    host.write(CTRL_STAT, 0x50000001)
    sim.fault("wait")
    host.transfer(DRW)
    host.transfer(DRW)
    assert sim.truth()["breaches"] == ["the probe drove SWDIO while the board did"]


def test_a_locked_chip_shows_only_its_ports(sim):
    sim.fault("locked")
    host = attach(sim)
    host.write(TAR, CPUID)
    host.read(DRW)
    assert host.transfer(RDBUFF)[0] == FAULT


def test_a_power_cycle_forgets_everything(sim):
    host = attach(sim)
    host.store(0xE000EDF0, 0xA05F0003)
    sim.fault("no-power")
    assert host.transfer(DPIDR)[0] == NO_ANSWER
    sim.fault("no-power", 0)
    host.switch_from_jtag()
    host.read(DPIDR)
    assert host.read(CTRL_STAT) == 0
    assert (sim.truth()["state"], sim.truth()["registers"]["dhcsr"] & 3) == ("running", 0)


def test_multi_drop_ports_answer_when_woken_and_selected(start_sim):
    sim = start_sim(board="rp2040")
    host = SwdHost(sim)
    host.switch_from_jtag()
    host.transfer(TARGETSEL, 0x01002927)
    assert host.transfer(DPIDR)[0] == NO_ANSWER
    host.wake()
    assert host.transfer(DPIDR)[0] == NO_ANSWER

    for target in 0x01002927, 0x11002927:
        host.line_reset()
        host.transfer(TARGETSEL, target)
        host.power_up()
        assert host.load(CPUID) == 0x410CC601
    host.store(0xE000EDF0, 0xA05F0003)
    sim.run(1e-6)
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]
