"""`ocdprof doctor`."""
import re

import pytest

from harness.ocdprof import as_flags, run

TARGET = "source [find target/stm32f4x.cfg]"


def doctor(sim, *flags, config=(), **options):
    commands = as_flags(*sim.adapter_commands(), TARGET, *config)
    return run("doctor", *flags, *commands, **options).stdout


def test_it_measures_without_halting(sim):
    report = doctor(sim)
    assert re.search(r"^ok +core +stm32f4x.cpu \(cortex_m\) is running", report, re.MULTILINE)
    assert re.search(r"^ok +pcsr +\d+ samples/s", report, re.MULTILINE)
    assert "add --may-halt" in report
    assert re.search(r"^ok +swo .*add --may-trace", report, re.MULTILINE)
    assert sim.truth()["halts"] == 0


def test_a_hart_is_identified_only_if_it_may_be_halted(start_sim):
    sim = start_sim(board="rv64")
    config = as_flags(*sim.adapter_commands(transport="jtag"), "source [find target/riscv.cfg]")
    assert re.search(r"^note +core +chip.hart0 \(riscv\) is running.*add --may-halt",
                     run("doctor", *config).stdout, re.MULTILINE)
    assert sim.truth()["halts"] == 0
    assert re.search(r"^ok +halt +\d+ samples/s", run("doctor", "--may-halt", *config).stdout,
                     re.MULTILINE)


def test_it_takes_over_the_swo_pin_when_told_that_it_may(sim):
    report = doctor(sim, "--may-trace", config=["stm32f4x.tpiu configure -traceclk 4000000"])
    assert re.search(r"^ok +swo +\d+ samples/s", report, re.MULTILINE)


def test_it_halts_when_told_that_it_may(start_sim):
    sim = start_sim(pcsr="absent")
    report = doctor(sim, "--may-halt")
    assert "no PC sample register" in report
    assert re.search(r"^ok +halt +\d+ samples/s, each stops the core", report, re.MULTILINE)
    assert sim.truth()["state"] == "running"


def test_it_leaves_a_halted_core_halted(start_sim):
    sim = start_sim(halted=True)
    assert "only a running core is sampled" in doctor(sim, "--may-halt")
    assert sim.truth()["cycles"] == 0


def test_it_names_a_locked_chip(sim):
    sim.fault("locked")
    assert re.search(r"^FAIL .*locked", doctor(sim, status=1), re.MULTILINE)


def test_it_finds_the_probe_and_the_core_by_itself(usb):
    usb.attach("stlink-v3", "mix")
    report = run("doctor", env=usb.env).stdout
    assert re.search(r"^ok +usb +st-link", report, re.MULTILINE)
    assert re.search(r"^ok +pcsr", report, re.MULTILINE)


@pytest.mark.parametrize("trouble, advice", [("deny", "60-ocdprof.rules"), ("unplug", "no probe")])
def test_it_says_why_there_is_no_probe(usb, trouble, advice):
    getattr(usb.attach("stlink-v3", "mix"), trouble)()
    assert advice in run("doctor", env=usb.env, status=1).stdout
