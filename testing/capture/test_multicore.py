"""Captures of several cores at once, against each core's own truth."""
import json
from pathlib import Path

import pytest

from harness import application
from harness.gprof import flat_profile
from harness.ocdprof import Server, as_flags, run
from harness.profile_files import SECOND, Capture, Sample
from harness.reports import report, sample_percents
from harness.sampling import errors, gather, sample, standard_errors, wait_until

CORES = {"rp2040": ["rp2040.core0", "rp2040.core1"], "rp2350": ["rp2350.cm0", "rp2350.cm1"]}
METHODS = {"pcsr": "-method pcsr", "halt": "-method halt -budget 100"}


def start(start_sim, board, **options):
    sim = start_sim("dual", board=board, **options)
    sim.run(0.001)
    return sim


def serve(sim, board, driver="cmsis-dap"):
    return Server(*sim.adapter_commands(driver), f"source [find target/{board}.cfg]",
                  "adapter speed 4000", program=sim.host)


def by_core(server):
    """The rows of `--by core` for the cores that have samples, by name."""
    server.rpc("profile save cores.pb.gz")
    rows = json.loads(run("report", "cores.pb.gz", "--by", "core", "--json").stdout)["rows"]
    return {row["name"]: row for row in rows if row["samples"]}


def address_error_bars(samples):
    name = Capture(samples, {sample.core: {} for sample in samples}).write()
    rows = json.loads(run("report", name, "--by", "address", "--json").stdout)["rows"]
    return [row["error"] for row in rows]


def debug_states(sim):
    return [(core["state"], core["registers"]["dhcsr"] & 0xFFFF, core["registers"]["demcr"])
            for core in sim.truth()["cores"]]


@pytest.mark.parametrize("board, method, driver", [
    ("rp2040", "pcsr", "cmsis-dap"), ("rp2040", "halt", "cmsis-dap"),
    ("rp2040", "pcsr", "remote_bitbang"), ("rp2350", "pcsr", "cmsis-dap"),
    ("rp2350", "halt", "cmsis-dap")])
def test_each_core_gets_its_own_shares_and_seconds(start_sim, board, method, driver):
    sim = start(start_sim, board, host_clock=driver == "cmsis-dap")
    found = debug_states(sim)
    with serve(sim, board, driver) as server:
        sim.clear()
        status = sample(server, 30_000 if method == "pcsr" else 3000,
                        f"-targets all {METHODS[method]}")
        truths = [sim.shares(core) for core in (0, 1)]
        rows = by_core(server)
        assert server.rpc("profile save gmon.out").strip() == "Wrote gmon.out.*"

    assert sorted(rows) == CORES[board] and not Path("gmon.out").exists()
    assert (status["invalid"], status["lost"]) == (0, 0)
    for name, truth in zip(CORES[board], truths):
        profile, row = flat_profile(sim.elf, f"gmon.out.{name}"), rows[name]
        shares = profile.percents if driver == "cmsis-dap" else sample_percents(
            report("cores.pb.gz", "--elf", sim.elf, "--by", "symbol", "--only", f"core={name}"))
        assert max(standard_errors(shares, truth, row["samples"]).values()) <= 5
        assert profile.total == pytest.approx(row["seconds"], rel=0.01, abs=0.02)
        # A core runs on while the other has the link, and that time is its own too.
        assert row["seconds"] <= status["elapsed"] + 1e-6  # which is rounded
        assert method == "halt" or row["seconds"] >= 0.75 * status["elapsed"]
    assert status["halts"] == sum(core["halts"] for core in sim.truth()["cores"])
    assert debug_states(sim) == found


def test_taking_turns_does_not_widen_the_error_bars():
    def error_bars(*cores):
        samples = [Sample([address], count, count * SECOND // 1000, core, groups=groups)
                   for core, base, (a, b, c) in cores
                   for address, count, groups in [(base, 600, f"{a}190{b}200{c}210"),
                                                  (base + 2, 300, f"{a}110{b}100{c}90")]]
        return address_error_bars(samples)

    alone = error_bars(("cpu0", 0x100, "abc"))
    both = error_bars(("cpu0", 0x100, "abc"), ("cpu1", 0x200, "def"))
    assert 0 < min(both) and max(both) <= max(alone) / 2


def test_a_function_that_fills_one_core_is_not_taken_as_exact():
    def error_bar(*cores):
        samples = [Sample([0x100 * core], 200, SECOND, f"cpu{core}", groups="a100b100")
                   for core in cores]
        return address_error_bars(samples)[0]

    assert 1 < error_bar(1) == pytest.approx(2 * error_bar(1, 2))


@pytest.mark.parametrize("multidrop", ["", "-dp-id 0x00040927 -instance-id 0"])
def test_a_config_in_the_vendor_s_style(start_sim, multidrop):
    sim = start(start_sim, "rp2350")
    script = ["source [find target/swj-dp.tcl]; swj_newdap chip cpu -expected-id 0x00040927",
              f"dap create chip.dap -adiv6 -chain-position chip.cpu {multidrop}"]
    for core, port in ("chip.a", 0x2000), ("chip.b", 0x4000):
        script += [f"target create {core} cortex_m -dap chip.dap -ap-num {port} -rtos hwthread",
                   f"{core} cortex_m reset_config sysresetreq"]
    script += ["target smp chip.a chip.b", "flash bank chip.flash rp2xxx 0x10000000 0 0 0 chip.a",
               "chip.a configure -event reset-init {rp2xxx rom_api_call FC; set ::reached 1}",
               "chip.b configure -event check-availability {return available}",
               "targets chip.a"]
    with Server(*sim.adapter_commands(), *script) as server:
        assert server.rpc("reset init; set reached") == "1"
        server.rpc("profile 0.5 cores.pb.gz")
        assert sorted(by_core(server)) == ["chip.a", "chip.b"]
    assert [core["state"] for core in sim.truth()["cores"]] == ["halted", "halted"]


def test_each_core_has_its_own_stacks(start_sim):
    sim = start(start_sim, "rp2350")
    with serve(sim, "rp2350") as server:
        sample(server, 200, f"-stacks on -budget 100 -elf {sim.elf}")
        server.rpc("profile save out.folded")
    roots = {tuple(line.split()[1].split(";")[:2])
             for line in Path("out.folded").read_text().splitlines()}
    assert roots == {("rp2350.cm0]", "reset_handler"), ("rp2350.cm1]", "second_main")}


@pytest.mark.parametrize("board, method", [("cortex-a55", "pcsr"), ("cortex-a55", "halt"),
                                           ("cortex-a9", "halt")])
def test_an_smp_group_of_application_cores(start_sim, board, method):
    sim = start_sim(application.application(board), board=board)
    with application.serve(sim, board, "target smp chip.core0 chip.core1", cores=2) as server:
        server.rpc(f"profile start {METHODS[method]}")
        wait_until(lambda: server.status()["samples"] > 200 and len(by_core(server)) == 2)
        server.rpc("profile stop")
        halts = server.status()["halts"]
    cores = sim.truth()["cores"]
    assert [core["state"] for core in cores] == ["running", "running"]
    assert halts == sum(core["halts"] for core in cores) and bool(halts) == (method == "halt")


@pytest.mark.parametrize("fault, method, notice, count", [
    ("power-down", "pcsr", "chip.core0 is skipped.*powered down", None),
    ("no-sampling", "pcsr", r"\[chip.core0\] the chip forbids sampling", "invalid"),
    ("no-halt", "halt", r"\[chip.core0\] the core does not halt", "lost")])
def test_a_core_that_will_not_be_sampled_is_named_and_the_other_goes_on(
        start_sim, fault, method, notice, count):
    board = "cortex-a55"
    sim = start_sim(application.application(board), board=board)
    sim.fault(fault)
    with application.serve(sim, board, cores=2) as server:
        server.rpc(f"profile start -targets all {METHODS[method]}")
        server.wait_for_log(notice)
        wait_until(lambda: sim.truth(1)["halts"] > 20 or sim.truth(1)["pc_samples"] > 2000)
        assert not count or server.status()[count] > 0
        assert by_core(server)["chip.core1"]["samples"] > 10

        sim.fault(fault, 0)
        wait_until(lambda: server.rpc("profile save gmon.out")
                   and Path("gmon.out.chip.core0").exists())
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "running"]


def test_a_deferred_core_joins_when_it_is_examined(start_sim):
    sim = start(start_sim, "rp2350")
    first, second = CORES["rp2350"]
    with Server(*sim.adapter_commands(), "source [find target/rp2350.cfg]",
                f"{second} configure -defer-examine") as server:
        server.rpc("profile start")
        gather(server, 500)
        assert f"{second} is skipped" in server.log and list(by_core(server)) == [first]
        server.rpc(f"{second} arp_examine")
        wait_until(lambda: second in by_core(server))


def test_record_runs_a_halted_core_and_halts_only_that_one_again(start_sim):
    sim = start(start_sim, "rp2040")
    flags = as_flags(*sim.adapter_commands(), "source [find target/rp2040.cfg]", "init",
                     "targets rp2040.core1; halt")
    ranking = run("record", *flags, "--targets=all", "--by=core", "-t", "0.5", "-o", "gmon.out")
    assert all(name in ranking.stdout for name in CORES["rp2040"])
    assert "consume" in flat_profile(sim.elf, "gmon.out.rp2040.core1").percents
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "halted"]


@pytest.mark.parametrize("board, options, chosen", [
    ("rp2350", "", [0, 1]), ("rp2350", "-targets rp2350.cm1", [1]), ("rp2040", "", [0]),
    ("rp2040", "-targets {rp2040.core1 rp2040.core0}", [0, 1])])
def test_the_default_is_the_current_target_or_its_smp_group(start_sim, board, options, chosen):
    sim = start(start_sim, board)
    with serve(sim, board) as server:
        server.rpc(f"profile start {options}")
        wait_until(lambda: all(sim.truth(core)["pc_samples"] > 1000 for core in chosen))
        server.rpc("profile stop")
        assert sorted(by_core(server)) == [CORES[board][core] for core in chosen]


@pytest.mark.parametrize("board, fault, method", [
    ("rp2040", "last-core-off", "pcsr"), ("rp2350", "last-core-off", "halt"),
    ("rp2040", "last-core-held", "halt"), ("rp2350", "last-core-held", "pcsr")])
def test_a_core_that_is_not_up_is_skipped_and_joins_later(start_sim, board, fault, method):
    sim = start(start_sim, board)
    sim.fault(fault)
    first, second = CORES[board]
    with serve(sim, board) as server:
        server.rpc(f"profile start -targets all {METHODS[method]}")
        server.wait_for_log(f"{second} is skipped")
        gather(server, 500)
        assert list(by_core(server)) == [first]

        sim.fault(fault, 0)
        sim.run(0.001)
        wait_until(lambda: by_core(server).get(second, {"samples": 0})["samples"] > 1000)
        server.rpc("profile stop; profile save gmon.out")
        rows, status = by_core(server), server.status()
    profile = flat_profile(sim.elf, f"gmon.out.{second}")
    assert max(errors(profile.percents, sim.shares(1)).values()) < 8
    assert status["invalid"] == 0 and rows[second]["seconds"] < status["elapsed"]
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "running"]


@pytest.mark.parametrize("method", METHODS)
def test_time_in_reset_is_left_out(start_sim, method):
    sim = start(start_sim, "rp2350")
    second = CORES["rp2350"][1]
    with serve(sim, "rp2350") as server:
        server.rpc(f"profile start {METHODS[method]}")
        wait_until(lambda: server.status()["samples"] and len(by_core(server)) == 2)
        sim.fault("last-core-held")
        wait_until(lambda: server.rpc(f"{second} curstate") == "reset")
        before = by_core(server)[second]
        gather(server, 500)
        after = by_core(server)[second]
        assert (after["samples"], after["seconds"]) == (before["samples"], before["seconds"])
        sim.fault("last-core-held", 0)
        wait_until(lambda: by_core(server)[second]["samples"] > before["samples"])
    assert [core["state"] for core in sim.truth()["cores"]] == ["running", "running"]


@pytest.mark.parametrize("board, method, returns", [
    ("rp2040", "pcsr", True), ("rp2350", "halt", True), ("rp2350", "pcsr", False),
    ("rp2040", "halt", False)])
def test_a_core_that_powers_down_does_not_end_the_capture(start_sim, board, method, returns):
    sim = start(start_sim, board)
    first, second = CORES[board]
    with serve(sim, board) as server:
        server.rpc(f"profile start -targets all {METHODS[method]}")
        wait_until(lambda: server.status()["samples"] and len(by_core(server)) == 2)
        sim.fault("last-core-off")
        server.wait_for_log(rf"\[{second}\] sampling is interrupted")
        before = by_core(server)
        gather(server, 500)
        after = by_core(server)
        assert after[first]["samples"] > before[first]["samples"]
        assert after[second]["seconds"] == before[second]["seconds"]

        if returns:
            sim.fault("last-core-off", 0)
            wait_until(lambda: by_core(server)[second]["samples"] > before[second]["samples"])
        server.rpc("profile stop")
        assert returns or server.wait_for_log(f"lost contact with {second}")
    assert [core["state"] for core in sim.truth()["cores"]] == [
        "running", "running" if returns else "off"]


def test_switching_between_multidrop_ports_is_cheap(start_sim):
    sim = start(start_sim, "rp2040")
    with serve(sim, "rp2040") as server:
        def wire_clocks(*cores):
            sim.clear()
            server.rpc(";".join(f"rp2040.core{core} read_memory 0x20000000 32 1" for core in cores))
            return sim.truth()["wire_clocks"]

        server.rpc("poll off")
        wire_clocks(1, 0)
        assert wire_clocks(1, 0) - wire_clocks(0, 0) <= 2 * 300
