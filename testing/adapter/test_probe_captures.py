"""The main job through each emulated probe: the right shares, and every core left running."""
import itertools
import signal
from contextlib import contextmanager

import pytest

from harness.gprof import flat_profile
from harness.ocdprof import Process, Server, as_flags
from harness.probe_runs import STOCK_SCRIPTS
from harness.reports import percents, report, sample_percents
from harness.sampling import errors, standard_errors, wait_until

CTRL_C = b"\x03"

# The firmware, the target file, and the file that each core's profile goes to.
BOARDS = {
    "stm32f4": ("mix", "stm32f4x", ["gmon.out"]),
    "rp2040": ("dual", "rp2040", ["gmon.out.rp2040.core0", "gmon.out.rp2040.core1"]),
}
# The count in the simulator's truth, and how far it grows in each part of a capture.
METHODS = {"pcsr": ("pc_samples", 600), "halt": ("halts", 60)}
WIRE_ERRORS = ["parity", "no-answer", "parity", "wait"]

MULTIDROP = [
    "cmsis-dap", "cmsis-dap-hs", "cmsis-dap-1024", "cmsis-dap-hid", "edbg", "daplink",
    "daplink-0254", "daplink-hid", "free-dap", "free-dap-hid", "orbtrace", "wch-link",
    "debugprobe-1.0.1", "debugprobe-2.2.3", "debugprobe-2.3.0", "debugprobe", "ft2232h-swd",
    "ft2232h-swd-buffer", "ft232h-swd", "jlink", "jlink-ob", "jlink-winusb"]
SINGLE_DROP = ["cmsis-dap-1.0", "ft2232h", "ft2232h-b", "ft232h", "ft2232d", "stlink-v2",
               "stlink-v2-1", "stlink-v3", "stlink-v2-old", "stlink-v2-j17"]


@contextmanager
def profile(usb, config, options):
    with Server(*config, flags=["-s", STOCK_SCRIPTS], env=usb.env) as server:
        telnet = server.telnet()
        telnet.start("profile 1000 gmon.out " + " ".join(f"-{option}" for option in options))
        yield
        telnet.send(CTRL_C)
        assert "Wrote gmon.out" in telnet.reply()
        server.rpc("profile save run.pb.gz")


@contextmanager
def record(usb, config, options):
    words = [word for option in options for word in f"--{option}".split()]
    with Process("record", "-s", STOCK_SCRIPTS, *as_flags(*config), *words, "-o", "gmon.out",
                 "-o", "run.pb.gz", "--time", "1000", env=usb.env) as recording:
        yield
        assert recording.stop(signal.SIGINT) in (-signal.SIGINT, 0), recording.log


def cases():
    """Every combination on the commonest probe. The others share them out, to save time."""
    yield from itertools.product(["debugprobe"], BOARDS, [profile, record], METHODS, [False, True])
    for number, model in enumerate(MULTIDROP + SINGLE_DROP):
        boards = list(BOARDS) if model in MULTIDROP else ["stm32f4"]
        for turn, (method, board) in enumerate(itertools.product(METHODS, boards), number):
            if model != "debugprobe":
                yield model, board, [profile, record][turn % 2], method, True


@pytest.mark.parametrize("model, board, command, method, faulty", list(cases()))
def test_shares_are_right_and_cores_run_on(usb, model, board, command, method, faulty):
    program, target_file, files = BOARDS[board]
    counter, step = METHODS[method]
    samples = len(WIRE_ERRORS) * step
    if model in ("daplink-hid", "jlink-ob") and method == "pcsr":
        step *= 10  # a packet's samples come close together, and so say less
    probe = usb.attach(model, program, board=board)
    sim = probe.sim
    sim.run(0.001)

    def fewest():
        return min(core[counter] for core in sim.truth()["cores"])

    def gather():
        wanted = fewest() + step
        wait_until(lambda: fewest() >= wanted, interval=0.005)

    config = [*probe.config(), f"source [find target/{target_file}.cfg]", "adapter speed 4000"]
    with command(usb, config, [f"method {method}", "budget 50", "targets all"]):
        gather()
        for place, fault in enumerate(WIRE_ERRORS):
            if faulty:
                sim.fault(fault, after=5 * place)
            gather()

    assert [core["state"] for core in sim.truth()["cores"]] == ["running"] * len(files)
    for core, file in enumerate(files):
        only = ["--only", f"core={file.removeprefix('gmon.out.')}"] if len(files) > 1 else []
        ranking = report("run.pb.gz", "--elf", sim.elf, "--by", "symbol", *only)
        counted = sample_percents(ranking)
        assert max(standard_errors(counted, sim.shares(core), samples).values()) <= 5
        assert max(errors(flat_profile(sim.elf, file).percents, percents(ranking)).values()) < 0.5
        assert method == "halt" or sim.truth(core)["halts"] == 0
