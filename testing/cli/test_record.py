"""From a running board to its ranking: `ocdprof record`, and `profile report`."""
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.application import application
from harness.firmware import DEMO, firmware
from harness.gmon import AARCH64, ARM
from harness.ocdprof import Process, Server, as_flags, batch, run
from harness.profile_files import flat
from harness.reports import board_flags, percents, report
from harness.sampling import sample, serve, wait_until


def record(sim, *words, **options):
    return run("record", *board_flags(sim), "-t", "0.3", *words, **options)


def test_the_elf_is_all_that_is_typed(sim):
    Path("openocd.cfg").write_text("\n".join(board_flags(sim)[1::2]))
    with Process("record", "--elf", sim.elf, stdout=subprocess.PIPE, text=True) as recording:
        wait_until(lambda: sim.truth()["pc_samples"] > 20_000)
        assert recording.stop(signal.SIGINT) in (-signal.SIGINT, 0)
        text = recording.process.stdout.read()
    assert not re.search("Warn|Listening", recording.log) and "Wrote profile.pb.gz" in recording.log
    assert re.search(r"samples in .* by pcsr.*\n.* 0 invalid, 0 lost; core never stopped", text)
    error = r"(±0.\d+|99.\d+–100.00)"  # an interval that reaches 100 % is given by its ends
    assert re.search(rf"99.\d+% +{error} +[\d.]+ +burn +burn.h, inlined in heavy and others", text)
    shares = percents(report("profile.pb.gz", "--by", "symbol"))
    assert (shares["heavy"], shares["rare"]) == pytest.approx((50, 5), abs=2)


def test_each_output_has_its_format_and_flags_overrule_the_config(sim):
    config = "profile configure -method pcsr -budget 100 -elf absent.elf"
    ranking = json.loads(record(sim, "-c", config, "--elf", sim.elf, "--method", "halt", "--json",
                                "-o", "a.pb.gz", "-o", "a.html", "-o", "gmon.out").stdout)
    assert ranking["method"] == "halt" and ranking["stopped_percent"] > 6
    assert percents(report("a.pb.gz")) == pytest.approx(percents(ranking))
    assert Path("gmon.out").read_bytes().startswith(b"gmon")
    assert "burn" in Path("a.html").read_text() and not Path("profile.pb.gz").exists()


def test_every_option_of_profile_has_its_long_form():
    options = re.findall(r"^(-\S+)", batch("profile configure").stderr, re.MULTILINE)
    flags = re.findall(r" -(-\S+)", run("record", "--help").stdout)
    assert "-elf" in options and set(options) <= set(flags)


def test_without_an_elf_it_ranks_addresses(sim):
    result = record(sim, "--top", "2")
    assert len(re.findall(r" 0x0800\w{4}\n", result.stdout)) == 2 and "--elf" in result.stderr


def test_an_elf_that_the_target_does_not_run_is_doubted(sim):
    doubt = "ram.elf is not what the target runs"
    result = record(sim, "--elf", firmware("ram"), "--json", "-o", "a.pb.gz", "-o", "a.txt")
    assert doubt in result.stderr and doubt in json.loads(result.stdout)["warnings"][0]
    assert doubt in Path("a.txt").read_text()
    assert Path("a.txt").read_text().startswith("CPU load")
    run("convert", "a.pb.gz", "a.pb.gz", "-o", "sum.pb.gz")
    assert run("report", "sum.pb.gz").stderr.count(doubt) == 1
    assert "warnings" not in report("sum.pb.gz", "--elf", sim.elf)


def test_flags_may_be_spelled_as_the_options_of_profile(sim):
    result = record(sim, "-elf", sim.elf, "-method", "halt", "-by", "symbol", "-oa.prof")
    assert " by halt" in result.stdout and " heavy" in result.stdout
    assert "a.prof gets the gmon format" in result.stderr


def test_the_simulated_board_traces_without_openocd_s_files():
    with Server("set SIM_OPTIONS --lockstep", "source [find board/sim.cfg]",
                "sim.tpiu configure -traceclk 4000000") as server:
        assert sample(server, 100, "-method swo")["method"] == "swo"
    assert "Error" not in server.log


def test_a_gmon_file_in_a_sum_makes_the_load_unknown(sim):
    record(sim, "-o", "a.pb.gz", "-o", "gmon.out")
    both = report("a.pb.gz", "gmon.out")
    assert (both["method"], both["load"]) == ("mixed", None)


def test_an_elf_that_none_of_several_cores_can_run_is_refused_at_once(start_sim):
    sim = start_sim("dual", board="rp2350")
    result = run("record", *as_flags(*sim.adapter_commands(), "source [find target/rp2350.cfg]"),
                 "--targets", "all", "--elf", AARCH64.link({"work": 0x1000}), status=1)
    assert "built for aarch64" in result.stderr and sim.truth()["pc_samples"] == 0


def test_a_chip_without_a_cortex_m_is_not_called_locked(start_sim):
    sim = start_sim(application("cortex-a55"), board="cortex-a55")
    log = record(sim, status=1).stderr
    assert "give the chip's own target file" in log and "locked" not in log


def test_a_saved_profile_knows_that_the_core_never_slept():
    capture = flat({0x1000: 5}, sleep_measured=False)
    run("convert", capture.write(), "--elf", ARM.link({"work": 0x1000}), "-o", "a.pb.gz")
    ranking = report("a.pb.gz")
    assert (ranking["sleep"], ranking["load"]["percent"]) == ("inferred", 100)


def test_captures_that_may_surprise_are_remarked_on(sim):
    with serve(sim) as server:
        sample(server, 10)
        assert "earlier samples" not in server.log
        server.rpc("profile start -passes 3; profile stop")
        server.wait_for_log("earlier samples; 'profile reset' forgets them")
        server.wait_for_log("-passes has no effect")
        server.rpc(f"profile 0.1 gmon.out -elf {sim.elf} -until unexpected_exception")
        server.wait_for_log("never reached the place that -until names")


def test_mistakes_show_before_the_capture(sim):
    other = AARCH64.link({"work": 0x1000})
    for words, cause in [(["--elf", "absent.elf"], "absent.elf: No such file"),
                         (["--elf", other], "program.elf: built for aarch64"),
                         (["-o", "absent/a.html"], "cannot write absent/a.html"),
                         (["--by", "block"], "need the firmware's ELF"),
                         (["--format", "pdf"], "unknown format"), (["-t", "0"], "time in seconds"),
                         (["firmware.elf"], "unexpected argument 'firmware.elf'")]:
        assert cause in record(sim, *words, status=1).stderr
    assert sim.truth()["pc_samples"] == 0


def test_blocks_get_the_cycles_that_the_core_counted(start_sim):
    sim = start_sim("mix")
    with serve(sim) as server:
        server.rpc("mww 0xe000edfc 0x01000000; mww 0xe0001004 0xfffff000; mww 0xe0001000 1")
        sim.clear()
        sample(server, 100_000)
        cycles = sim.truth()["cycles"]
        server.rpc("profile save run.pb.gz")
    ranking = report("run.pb.gz", "--elf", sim.elf, "--by", "block")
    assert ranking["cycles"] == pytest.approx(cycles, rel=0.2)
    hottest = ranking["rows"][0]
    assert hottest["inlined_in"] == "heavy"
    assert hottest["cycles"] == pytest.approx(ranking["cycles"] / 2, rel=0.03)


def test_profile_report_and_save_keep_the_elf_of_the_capture(sim):
    with serve(sim) as server:
        sample(server, 5000, f"-elf {sim.elf}")
        text = server.rpc("profile report -by symbol -top 2")
        assert re.search(r" heavy +mix.c\n.* medium +mix.c\n.* in \d more", text)
        assert " 0x0800" in server.rpc("profile report -elf {}")
        server.rpc("profile save named -format pprof")
        assert "absent.elf: No such" in server.rpc(
            "catch {profile start -elf absent.elf} message; set message")
        assert server.status()["state"] == "stopped"
    assert "burn" in percents(report("named"))


def test_two_captures_of_unchanged_firmware_pass_and_a_changed_one_fails(start_sim):
    def capture(program, name):
        sim = start_sim(program)
        with serve(sim) as server:
            sample(server, 150_000, f"-elf {sim.elf}")
            server.rpc(f"profile save {name}")
        return name

    demo = (DEMO / "demo.c").read_text()
    Path("slower.c").write_text(demo.replace("TAPS = 48", "TAPS = 76"))
    same, slower = (firmware(source, DEMO / "kernel.c", flags=[f"-I{DEMO}"])
                    for source in (DEMO / "demo.c", Path("slower.c").resolve()))
    before = capture(same, "before.pb.gz")
    run("diff", before, capture(same, "again.pb.gz"), "--fail-above", "1")
    log = run("diff", before, capture(slower, "slower.pb.gz"), "--fail-above", "1", status=2).stderr
    assert "low_pass_filter grew by" in log
