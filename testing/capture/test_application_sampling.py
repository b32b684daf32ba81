"""Captures on Cortex-A, Cortex-R and AArch64, against the simulator's truth."""
import os
import random

import pytest

from harness.application import ARMV8, application, serve, target_commands, untouched
from harness.firmware import symbols
from harness.gmon import AARCH64, ARM
from harness.gprof import flat_profile
from harness.ocdprof import Server
from harness.profile_files import read
from harness.reports import percents, report
from harness.sampling import errors, gather, sample, standard_errors, wait_until

HALTING = "-method halt -budget 100"
BOTH = ["cortex-a7", "cortex-a53"]


@pytest.fixture
def start(start_sim):
    return lambda board, **options: start_sim(application(board), board=board, **options)


def gprof_shares(sim, server, board, *bounds):
    server.rpc(f"profile save gmon.out {' '.join(map(hex, bounds))}")
    return flat_profile(sim.elf, "gmon.out", AARCH64 if board in ARMV8 else ARM)


def sampled_addresses(server):
    server.rpc("profile save out.pb.gz")
    return {found.stack[0] for found in read("out.pb.gz")[0] if found.stack}


@pytest.mark.parametrize("board, driver, transport", [
    ("cortex-a7", "cmsis-dap", "swd"), ("cortex-a8", "remote_bitbang", "swd"),
    ("cortex-a15", "cmsis-dap", "swd"), ("cortex-a53", "cmsis-dap", "jtag"),
    ("cortex-a55", "cmsis-dap", "swd"), ("cortex-a72", "cmsis-dap", "swd")])
def test_pcsr_finds_the_true_shares_without_a_halt(start, board, driver, transport):
    sim = start(board, host_clock=driver == "cmsis-dap", packet_size=512)
    found, names = untouched(sim), symbols(sim.elf)
    with serve(sim, board, driver=driver, transport=transport, name_cti=False) as server:
        sim.clear()
        status = sample(server, 40_000)
        truth = sim.shares()
        server.rpc("profile save out.pb.gz")
        addresses = sampled_addresses(server)
    assert (status["method"], status["halts"], status["invalid"]) == ("pcsr", 0, 0)
    assert max(errors(percents(report("out.pb.gz", "--elf", sim.elf)), truth).values()) <= 1
    # The functions are a few instructions long, so a wrong offset leaves them.
    assert all(any(address in names[name] for name in (*truth, "start")) for address in addresses)
    assert (sim.truth()["halts"], untouched(sim)) == (0, found)


def test_gprof_reads_64_bit_addresses_and_ranges(start):
    sim = start("cortex-a53")
    heavy = symbols(sim.elf)["heavy"]
    with serve(sim, "cortex-a53") as server:
        sim.clear()
        status = sample(server, 40_000)
        truth = sim.shares()
        whole = gprof_shares(sim, server, "cortex-a53")
        part = gprof_shares(sim, server, "cortex-a53", heavy.start, heavy.stop)
    assert heavy.start >> 63
    assert max(errors(whole.percents, truth).values()) <= 1
    assert whole.total == pytest.approx(status["seconds"], rel=0.01, abs=0.01)
    assert part.seconds == {"heavy": whole.seconds["heavy"]}


def test_a_cortex_a9_gives_branch_targets_only_when_asked(start):
    sim = start("cortex-a9")
    with serve(sim, "cortex-a9") as server:
        assert sample(server, 5, "-budget 100")["method"] == "halt"
        assert "Warn" not in server.log
        server.rpc("profile reset")
        sample(server, 5000, "-method pcsr")
        in_medium = sampled_addresses(server) & set(symbols(sim.elf)["medium"])
    assert "sees branch targets only" in server.log
    assert in_medium and in_medium <= set(symbols(sim.elf)["medium"][:8:4])


@pytest.mark.parametrize("board, pcsr, reason", [
    ("cortex-r5", "present", "no PC sample register"), ("cortex-a7", "stub", "gives no addresses"),
    ("cortex-a55", "absent", "no PC sample register")])
def test_without_a_sample_register_the_core_is_halted(start, board, pcsr, reason):
    sim = start(board, pcsr=pcsr, host_clock=True)
    found = untouched(sim)
    with serve(sim, board) as server:
        sim.clear()
        status = sample(server, 500, "-budget 100")
        truth = sim.shares()
        profile = gprof_shares(sim, server, board)
        assert untouched(sim) == found
    assert reason in server.log
    assert max(standard_errors(profile.percents, truth, status["samples"]).values()) <= 5
    assert status["samples"] == status["halts"] == sim.truth()["halts"]
    assert all(core["halts"] == 0 for core in sim.truth()["cores"][1:])


@pytest.mark.parametrize("board", ["cortex-a9", "cortex-a55"])
def test_two_cores_are_told_apart(start, board):
    sim = start(board)
    with serve(sim, board, "targets chip.core1", cores=2, name_cti=False) as server:
        for method in "pcsr", "halt":
            server.rpc("profile reset")
            sample(server, 20, f"-method {method} -budget 100")
            assert sampled_addresses(server) <= set(symbols(sim.elf)["secondary"])
    assert sim.truth()["halts"] == 0


@pytest.mark.parametrize("board", BOTH)
def test_stacks_are_unwound_in_a_halt(start, board):
    sim = start(board)
    found = untouched(sim)
    with serve(sim, board) as server:
        sample(server, 60, f"-stacks on -budget 100 -elf {sim.elf}")
        server.rpc("profile save out.folded")
    assert "main;heavy " in open("out.folded").read()
    assert untouched(sim) == found


@pytest.mark.parametrize("board, options", [("cortex-a8", ""), ("cortex-a55", ""),
                                            ("cortex-a7", HALTING), ("cortex-a53", HALTING)])
def test_a_core_that_powers_down_is_named_and_picked_up_again(start, board, options):
    sim = start(board)
    found = untouched(sim)
    with serve(sim, board) as server:
        server.rpc(f"profile start {options}")
        gather(server, 20)
        sim.fault("power-down", after=100)
        server.wait_for_log("the core is powered down")
        sim.fault("power-down", 0)
        gather(server, 5000 if not options else 20)
        server.rpc("profile stop")
    assert untouched(sim) == found


@pytest.mark.parametrize("board", BOTH)
def test_forbidden_samples_are_counted_and_named(start, board):
    sim = start(board)
    with serve(sim, board) as server:
        server.rpc("profile start")
        sim.fault("no-sampling")
        server.wait_for_log("the chip forbids sampling")
        sim.fault("no-sampling", 0)
        wait_until(lambda: 0 < 2 * server.status()["invalid"] < server.status()["samples"])
    assert sim.truth()["halts"] == 0


@pytest.mark.parametrize("board", BOTH)
def test_a_refusal_to_halt_is_counted_and_named(start, board):
    sim = start(board)
    found = untouched(sim)
    with serve(sim, board) as server:
        sim.fault("no-halt")
        server.rpc(f"profile start {HALTING}")
        server.wait_for_log("the core does not halt")
        sim.fault("no-halt", 0)
        gather(server, 20)

        # A request that is taken after the capture must not leave the core halted either.
        sim.fault("no-halt")
        lost = server.status()["lost"]
        wait_until(lambda: server.status()["lost"] > lost)
        server.rpc("profile stop")
        sim.fault("no-halt", 0)
        server.rpc("poll")
        assert lost > 0 and untouched(sim) == found


@pytest.mark.parametrize("board", BOTH)
def test_no_failure_within_a_halt_leaves_a_trace(start, board):
    sim = start(board)
    found = untouched(sim)
    with serve(sim, board) as server:
        server.rpc(f"profile start {HALTING}")
        # A sample takes fewer transfers than this, and each fault falls elsewhere in one.
        for step in range(1, 120):
            sim.fault(("bus-error", "no-answer", "parity")[step % 3], after=step * 251)
        wait_until(lambda: sim.truth()["transfers"] > 121 * 251)
        gather(server, 5)
        server.rpc("profile stop")
        status, addresses = server.status(), sampled_addresses(server)
    assert status["lost"] > 0 and untouched(sim) == found
    assert all(any(address in code for code in symbols(sim.elf).values()) for address in addresses)


@pytest.mark.parametrize("board", BOTH)
@pytest.mark.parametrize("transport", ["swd", "jtag"])
def test_no_trouble_between_two_packets_leaves_a_trace(start, board, transport):
    """The probe goes on with the next packet, which may hold the restart."""
    sim = start(board, packet_size=64)
    found = untouched(sim)
    troubles = [("slow-register", 100), ("slow-halt", 10), ("lost-link", 1), ("parity", 1),
                ("no-answer", 3), ("bus-error", 2)]
    points = random.Random(board + transport)
    with serve(sim, board, transport=transport) as server:
        for kind, amount in troubles * int(os.environ.get("POINTS", 4)):
            server.rpc(f"profile start {HALTING}")
            gather(server, 5)  # by then the core is trusted
            logged = len(server.log)
            sim.fault(kind, amount, after=points.randrange(1, 100))
            due = sim.truth()["transfers"] + 200
            wait_until(lambda: sim.truth()["transfers"] > due or
                       "interrupted" in server.log[logged:])
            sim.fault(kind, 0)
            gather(server, 2)
            server.rpc("profile stop")
            assert untouched(sim) == found, kind
        addresses = sampled_addresses(server)
    assert all(any(address in code for code in symbols(sim.elf).values()) for address in addresses)


@pytest.mark.parametrize("board", BOTH)
@pytest.mark.parametrize("options", ["", HALTING])
def test_a_breakpoint_ends_sampling_until_the_user_resumes(start, board, options):
    sim = start(board)
    rare = symbols(sim.elf)["rare"].start
    with serve(sim, board) as server:
        server.rpc(f"profile start {options}")
        server.rpc(f"bp {rare} 4 hw")
        wait_until(lambda: server.rpc("chip.core0 curstate") == "halted")
        assert int(server.rpc("dict get [get_reg pc] pc"), 16) == rare
        server.rpc(f"rbp {rare}; resume")
        gather(server, 20)
        assert server.status()["invalid"] == 0


@pytest.mark.parametrize("model", ["daplink-0254", "free-dap", "orbtrace"])
def test_probes_that_differ_about_a_mismatch(usb, model):
    """A core that turns slow fails a check that the probe makes by itself."""
    probe = usb.attach(model, application("cortex-a7"), board="cortex-a7")
    found = untouched(probe.sim)
    with Server(*probe.config("swd"), "adapter speed 4000", *target_commands("cortex-a7"),
                env=usb.env) as server:
        server.rpc(f"profile start {HALTING}")
        gather(server, 10)
        probe.sim.fault("slow-register", 300)
        gather(server, 10)
        server.rpc("profile stop")
        assert server.status()["lost"] <= 1
    assert untouched(probe.sim) == found
