"""Faults and signals at seeded points across attach, capture and save.

POINTS=100 tries that many points for each pair of subject and fault, in place of two.
"""
import json
import math
import os
import random
import signal
from pathlib import Path
from typing import Any, Callable, NamedTuple

import pytest

from harness import riscv
from harness.ocdprof import NO_PORTS, Process, Server, as_flags, run
from harness.sampling import debug_state, gather, serve, wait_until

POINTS = int(os.environ.get("POINTS", 2))
METHODS = ["pcsr", "halt", "swo"]
FAULTS = {"lost-link": 1, "reset": 1, "wait": 5000, "bus-error": 1, "parity": 1, "no-answer": 1}
SIGNALS = {"SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM}

CAPTURE = "profile 0.1 out.pb.gz -rate 300 -method"
TRCENA = 1 << 24
COUNTER = 0x1FF  # in DWT_CTRL: CYCCNTENA, POSTPRESET and POSTINIT
TRACE_CLOCK = "stm32f4x.tpiu configure -traceclk 4000000"


class Subject(NamedTuple):
    method: str
    # An attach takes about a hundred transfers; at that rate this one comes after the capture.
    last_point: int
    board: dict[str, Any] = {}
    transport: str = "swd"
    target_file: str = "stm32f4x"
    state: Callable[..., dict[str, Any]] = debug_state
    faults: dict[str, int] = FAULTS
    commands: tuple[str, ...] = ()

    def config(self, sim):
        return [*sim.adapter_commands(transport=self.transport),
                f"source [find target/{self.target_file}.cfg]", *self.commands]


def hart(module, last_point):
    """The driver waits ever longer for a busy Debug Module, so each busy answer counts for more."""
    return Subject("halt", last_point, {"elf": "riscv/canary", "board": "rv32", "riscv": module},
                   "jtag", "gd32vf103", riscv.debug_state, {**FAULTS, "wait": 100})


def state_but_counter(sim):
    """SWO leaves the cycle counter on, since the firmware may have begun to use it."""
    state = debug_state(sim)
    return {**state, "demcr": state["demcr"] & ~TRCENA, "dwt_ctrl": state["dwt_ctrl"] & ~COUNTER}


SUBJECTS = {"pcsr": Subject("pcsr", 900), "halt": Subject("halt", 5000),
            "swo": Subject("swo", 2500, state=state_but_counter, commands=(TRACE_CLOCK,)),
            "riscv": hart(riscv.FULL, 900), "riscv-program": hart(riscv.PROGRAM_ONLY, 2000)}


def profile(sim, subject):
    return Process(*as_flags(NO_PORTS, *subject.config(sim), "init", f"{CAPTURE} {subject.method}",
                             "shutdown"))


def check_samples(log):
    """Whatever was sampled is in the file, and is all accounted for."""
    completed = [line.split()[-2] for line in log.splitlines() if "Profiling completed" in line]
    if not Path("out.pb.gz").exists():
        assert completed in ([], ["0"]), log
        return
    report = json.loads(run("report", "out.pb.gz", "--json").stdout)
    assert report["samples"] == int(completed[0]) == sum(row["samples"] for row in report["rows"])
    assert all(row["name"].startswith("0x0800") for row in report["rows"])


@pytest.mark.parametrize("point", range(POINTS))
@pytest.mark.parametrize("trouble", [*FAULTS, *SIGNALS])
@pytest.mark.parametrize("name", SUBJECTS)
def test_nothing_is_lost_and_the_core_is_as_it_was(start_sim, name, trouble, point):
    subject = SUBJECTS[name]
    sim = start_sim(breaches_allowed=True, **subject.board)
    sim.run(0.001)
    found = subject.state(sim)
    chance = random.Random(f"{name} {trouble} {point}").random()
    transfers = round(subject.last_point ** math.sqrt(chance))
    if trouble in FAULTS:
        sim.fault(trouble, subject.faults[trouble], after=transfers)
    with profile(sim, subject) as ocdprof:
        if trouble in SIGNALS:
            wait_until(lambda: sim.truth()["transfers"] >= transfers or
                       ocdprof.process.poll() is not None, interval=0.001)
            ocdprof.process.send_signal(SIGNALS[trouble])
        assert ocdprof.wait() in (0, 1, -SIGNALS.get(trouble, 0))
    check_samples(ocdprof.log)
    if trouble != "lost-link":
        assert subject.state(sim) == found, f"after {transfers} transfers\n{ocdprof.log}"
        sim.run(0.001)
        assert "corrupted" not in sim.shares()  # the canary's verdict on its registers


@pytest.mark.parametrize("fault", ["bus-error", "parity", "no-answer"])
@pytest.mark.parametrize("name", SUBJECTS)
def test_a_fault_while_the_core_is_restored(start_sim, name, fault):
    subject = SUBJECTS[name]
    sim = start_sim(breaches_allowed=True, **subject.board)
    sim.run(0.001)
    found = subject.state(sim)
    with Server(*subject.config(sim), "adapter speed 4000", "poll off") as server:
        for transfers in random.Random(fault).sample(range(1, 200), min(4 * POINTS, 199)):
            server.rpc(f"profile reset; profile start -method {subject.method} -rate 200")
            gather(server, 1)
            sim.fault(fault, after=transfers)
            due = sim.truth()["transfers"] + transfers
            server.rpc("profile stop")
            assert subject.state(sim) == found, f"after {transfers} transfers"
            while sim.truth()["transfers"] <= due:
                server.rpc("catch {read_memory 0x08000000 32 200}; catch poll")
            sim.fault(fault, 0)


def test_the_attach_after_a_kill_in_mid_halt_says_that_the_core_is_halted(sim):
    sim.fault("slow-register", 10_000_000)  # which holds the first sample in its halt
    with profile(sim, SUBJECTS["halt"]) as victim:
        wait_until(lambda: sim.truth()["state"] == "halted", interval=0.001)
        assert victim.stop(signal.SIGKILL) == -signal.SIGKILL
    sim.fault("slow-register", 0)
    sim.run(10)
    with serve(sim) as server:
        server.wait_for_log("halted due to")
        server.rpc("resume")
    assert sim.truth()["state"] == "running"


def test_many_captures_and_clients_leak_nothing(sim):
    """LeakSanitizer checks the memory at the exit. CAPTURES=1000 makes this a soak run."""
    def descriptors(server: Server):
        return len(os.listdir(f"/proc/{server.process.pid}/fd"))

    with serve(sim, TRACE_CLOCK) as server:
        server.rpc("profile start; profile stop")
        before = descriptors(server)
        for number in range(int(os.environ.get("CAPTURES", 30))):
            client = server.telnet()
            method = METHODS[number % len(METHODS)]
            client.start(f"profile 0.005 out.pb.gz -method {method} -budget 100")
            if number % 4:
                client.reply()
            client.close()
            wait_until(lambda: server.log.count("Profiling completed") == number + 2, 0.002)
        wait_until(lambda: descriptors(server) == before)
        assert len(os.listdir(f"/proc/{server.process.pid}/task")) < 10
    assert sim.truth()["state"] == "running"
