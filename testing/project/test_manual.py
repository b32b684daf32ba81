"""Runs the manual's examples as they are printed. Only timing and ports are changed."""
import re
import shlex
import shutil
import struct
from pathlib import Path

import pytest

from harness.application import application
from harness.firmware import firmware
from harness.ocdprof import FREE_PORTS, as_flags, batch, run
from harness.paths import PAGES
from harness.probe_runs import STOCK_SCRIPTS
from harness.qemu import qemu
from harness.runtime import instrumented
from harness.sampling import sample, serve
from harness.tasks import DEMO_KERNEL, with_kernel

SECONDS = "1"
BRIEF = {"profile": f"profile {SECONDS}", "sleep": f"sleep {SECONDS}000"}
BRIEF_RECORDING = ["-t", SECONDS, "--budget", "100"]
PC_PACKET = 0x17
TRACE_CLOCK = "stm32f4x.tpiu configure -traceclk 4000000"
CAPTURING = ["record", "doctor"]
READING = ["report", "annotate", "diff", "convert"]

# What an example's files say about its hardware.
PROBES = {"stlink.cfg": "stlink-v3", "ft232h.cfg": "ft232h-swd", "jlink.cfg": "jlink",
          "": "cmsis-dap-hs"}
BOARDS = {"rp2040.cfg": "rp2040", "rp2350.cfg": "rp2350", "bcm2711.cfg": "cortex-a55",
          "gd32vf103.cfg": "rv32", "riscv.cfg": "rv64", "": "stm32f4"}
BOARD_OPTIONS = {"HARTS 2": {"riscv": "harts=2"}, "": {}}


def examples(pattern):
    blocks = [block for page in PAGES
              for block in re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.M | re.S)]
    found = {line for block in blocks
             for line in re.findall(rf"^(?:[$>] )?({pattern}.*?)(?: +#.*)?$", block, re.M)}
    assert found
    return sorted(found)


def choose(table, example):
    return next(value for name, value in table.items() if name in example)


def firmware_for(example, board):
    if "-calls on" in example:
        return instrumented("counted", parts=["calls"], flags=["-pg"])
    if "-timing on" in example:
        return instrumented("timed", parts=["timing"], flags=["-finstrument-functions"])
    if board.startswith("cortex-a"):
        return application(board)
    return firmware("dual" if board.startswith("rp") else "frames", board=board)


def provide(example, suffix, original):
    for name in re.findall(rf"\w+{re.escape(suffix)}", example):
        shutil.copy(original, name)


def arguments(example):
    """Simulated time runs in lockstep, so that it cannot fall behind, nor be measured."""
    example = example.replace("-f board/sim", "-c 'lappend SIM_OPTIONS --lockstep' -f board/sim")
    example = example.replace("--method swo", f"--method swo -c '{TRACE_CLOCK}'")
    return shlex.split(shortened(example))[1:]


def shortened(example):
    return re.sub(r"(profile|sleep) [1-9]\d*", lambda found: BRIEF[found[1]], example)


def outputs(words):
    return [Path(name) for flag, name in zip(words, words[1:]) if flag == "-o"]


@pytest.fixture
def attach(usb):
    def attach_for(example):
        board = choose(BOARDS, example)
        elf = firmware_for(example, board)
        provide(example, ".elf", elf)
        options = choose(BOARD_OPTIONS, example)
        usb.attach(choose(PROBES, example), elf, board=board, **options).sim.run(0.05)

    return attach_for


@pytest.mark.parametrize("example", examples(rf"ocdprof (?:{'|'.join(CAPTURING)})(?!.*gdb-remote)"))
def test_capturing(usb, attach, example):
    attach(example)
    words = arguments(example)
    brief = BRIEF_RECORDING if words[0] == "record" else []
    result = run(*words, *brief, "-s", STOCK_SCRIPTS, env=usb.env)
    assert "samples" in result.stdout
    assert all(path.stat().st_size for path in outputs(words))


@pytest.mark.parametrize("example", examples("ocdprof record.*gdb-remote"))
def test_capturing_through_qemu(example):
    with qemu("cortex-m") as machine:
        provide(example, ".elf", machine.elf)
        words = arguments(example.replace("1234", str(machine.port)))
        assert re.search("heavy|medium|light", run(*words, *BRIEF_RECORDING).stdout)


@pytest.mark.parametrize("example", examples(rf"ocdprof (?:{'|'.join(READING)})"))
def test_reading(start_sim, example):
    sim = start_sim("ram" if "0x2000" in example else with_kernel())
    tasks = "on" if "task" in example else "off"
    with serve(sim, DEMO_KERNEL) as server:
        sample(server, 40, f"-elf {sim.elf} -stacks on -tasks {tasks} -budget 100")
        server.rpc("profile save saved -format pprof")
    provide(example, ".elf", sim.elf)
    provide(example, ".pb.gz", "saved")
    Path("trace.swo").write_bytes(100 * struct.pack("<BI", PC_PACKET, 0x08000400))
    words = arguments(example)
    result = run(*words)
    assert "%" in result.stdout or (outputs(words) and all(map(Path.exists, outputs(words))))


@pytest.mark.parametrize("example", examples(r"ocdprof(?= -|$)"))
def test_serving(usb, attach, example):
    attach(example)
    result = run(*as_flags(FREE_PORTS), "-s", STOCK_SCRIPTS, *arguments(example),
                 *as_flags("init", "shutdown"), env=usb.env)
    assert "Cortex-M4" in result.stderr


@pytest.mark.parametrize("example", examples(r"(?:reset halt; )?profile (?!kernel)"))
def test_prompt(usb, attach, example):
    attach(example)
    assert "Wrote" in batch("init", shortened(example), env=usb.env).stderr
