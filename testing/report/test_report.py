"""`ocdprof report` on profiles whose content is known."""
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness.firmware import firmware, symbols
from harness.gmon import ARM
from harness.ocdprof import environment, run
from harness.paths import OCDPROF
from harness.profile_files import SECOND, Capture, Sample, flat
from harness.reports import build, bursty_run, in_groups, instructions, percents, report, steady

FUNCTIONS = {"work": 0x1000, "idle": 0x2000, "caller": 0x3000}


@pytest.fixture
def eventful():
    """Two seconds with every kind of sample."""
    samples = [in_groups(0x1000, [60] * 16, 800), in_groups(0x2000, [30] * 16, 800, state="asleep"),
               in_groups(0, [6] * 16, 800, state="asleep"),
               in_groups(0, [4] * 16, 800, state="invalid")]
    for sample in samples[2:]:
        sample.stack = []
    core = {"lost": 7, "halts": 1600, "stopped": SECOND // 2, "cycles": 8_000_000}
    capture = Capture(samples, {"cpu0": core}, method="halt", elapsed=SECOND * 5 // 2)
    return capture.write(), "--elf", ARM.link(FUNCTIONS)


def test_the_header_accounts_for_everything(eventful):
    assert run("report", *eventful).stdout == """\
CPU load 60.00% ±0.00
1,600 samples in 2.000 s by halt, 800 a second, 8,000,000 cycles
960 busy, 576 asleep, 64 invalid, 7 lost; stopped 20.00% (estimated)

 Share  Error  Seconds  Function
60.00%  ±0.00   1.2000  work
30.00%  ±0.00   0.6000  idle (asleep)
 6.00%  ±0.00   0.1200  [asleep]
 4.00%  ±1.08   0.0800  [invalid]
"""


def test_json_has_the_same_figures(eventful):
    ranking = report(*eventful)
    assert {key: ranking[key] for key in ranking if key not in ("rows", "load")} == {
        "method": "halt", "seconds": 2, "samples": 1600, "rate": 800, "elapsed": 2.5,
        "cycles": 8_000_000, "sleep": "measured", "busy": 960, "idle": None, "asleep": 576,
        "invalid": 64, "lost": 7, "cut": 0, "halts": 1600, "stopped_percent": 20,
        "view": "function"}
    assert ranking["rows"][0] == pytest.approx({"name": "work", "samples": 960, "seconds": 1.2,
                                                "percent": 60, "error": 0, "cycles": 4_800_000})


@pytest.mark.parametrize(
    "view", "function symbol line address block file task exception core".split())
def test_every_view_adds_up_to_all_samples(eventful, view):
    rows = report(*eventful, "--by", view)["rows"]
    assert sum(row["samples"] for row in rows) == 1600
    assert sum(row["seconds"] for row in rows) == pytest.approx(2)
    assert sum(row["percent"] for row in rows) == pytest.approx(100)


def test_top_says_what_it_leaves_out(eventful):
    assert run("report", *eventful, "--top", "2").stdout.endswith("(asleep)\n10.00% in 2 more\n")


def test_what_a_gmon_file_does_not_know_is_not_zero():
    Path("gmon.out").write_bytes(ARM.gnu_header() + ARM.gnu_histogram(0x1000, [30, 10], 100))
    ranking = report("gmon.out")
    assert percents(ranking) == {"0x00001000": 75, "0x00001002": 25}
    unknown = [ranking[key] for key in ("method", "asleep", "invalid", "lost", "stopped_percent")]
    assert unknown == [None] * 5 and ranking["rows"][0]["error"] is None


def test_sleep_is_inferred_from_the_code_where_it_was_not_measured():
    elf = firmware("sleeper")
    code = instructions(elf)
    wfi = next(address for address, text in code.items() if text == "wfi")
    profile = flat({wfi + 2: 3, symbols(elf)["reset_handler"][0]: 1}, sleep_measured=False).write()
    assert "CPU load 25.00% (sleep inferred" in run("report", profile, "--elf", elf).stdout
    assert "sleep not measured" in run("report", profile).stdout
    run("convert", profile, "--elf", elf, "-o", "named.pb.gz")
    assert "CPU load 25.00% (sleep inferred" in run("report", "named.pb.gz").stdout


def test_runs_of_different_rates_count_by_their_time():
    slow, fast = flat({0x1000: 300}, 100).write("a.pb.gz"), flat({0x2000: 9000}, 9000).write()
    assert percents(report(slow, fast, "--elf", ARM.link(FUNCTIONS))) == {"work": 75, "idle": 25}


def test_totals_follow_stacks_and_count_recursion_once():
    capture = Capture([Sample([0x1000, 0x3002, 0x3004], 3, 3000), Sample([0x3000], 1, 1000)])
    rows = report(capture.write(), "--elf", ARM.link(FUNCTIONS))["rows"]
    assert [(row["name"], row["percent"], row["total"]["percent"]) for row in rows] == [
        ("work", 75, 75), ("caller", 25, 100)]


def loop_of(elf, function):
    """The addresses of burn()'s two instructions there."""
    branch = next(address for address, text in instructions(elf).items()
                  if address in symbols(elf)[function] and text.startswith("bne"))
    return branch - 2, branch


def test_inlined_code_is_its_own_function_and_its_hosts_symbol():
    elf = firmware("mix")
    profile = flat({loop_of(elf, "heavy")[0]: 3, loop_of(elf, "light")[0]: 1}).write()
    assert re.search(r"100.00% .* burn +burn.h, inlined in heavy and others\n",
                     run("report", profile, "--elf", elf).stdout)
    assert percents(report(profile, "--elf", elf, "--by", "symbol")) == {"heavy": 75, "light": 25}
    assert percents(report(profile, "--elf", elf, "--by", "file")) == {"burn.h": 100}
    [line] = report(profile, "--elf", elf, "--by", "line")["rows"]
    assert "__asm__" in Path(line["file"]).read_text().splitlines()[line["line"] - 1]


@pytest.mark.parametrize("objdump", ["arm-none-eabi-objdump", "llvm-objdump"])
def test_blocks_share_the_cycles(objdump):
    elf = firmware("mix")
    top, branch = loop_of(elf, "heavy")
    entry = symbols(elf)["heavy"][0]
    profile = flat({entry: 1, top: 4, branch: 3, branch + 2: 2}, cycles=5000).write()
    rows = report(profile, "--elf", elf, "--by", "block", env={"OBJDUMP": objdump})["rows"]
    assert [(int(row["address"], 16), int(row["end"], 16), row["cycles"], row["percent"],
             row["function"]) for row in rows] == [
        (top, branch + 2, 3500, 70, "burn"), (branch + 2, branch + 4, 1000, 20, "heavy"),
        (entry, top, 500, 10, "burn")]
    assert re.search(rf"70.00% +0.0070 +3,500 +{top:#010x}-{branch:#010x} +burn +burn.h:\d+",
                     run("report", profile, "--elf", elf, "--by", "block").stdout)


def test_without_a_cycle_counter_blocks_have_time():
    elf = firmware("mix")
    text = run("report", flat({loop_of(elf, "heavy")[0]: 5}).write(), "--elf", elf, "--by", "block")
    assert "Seconds" in text.stdout and "ycles" not in text.stdout


@pytest.mark.parametrize("compiler, core, jump", [
    ("clang", {}, r"b(eq|ne|lo|hs|hi|ls|x)?(\.w)?\t|cbn?z|pop.*pc"),
    ("riscv", {"architecture": "riscv"}, r"b\w+\t|j\t|ret"),
    ("aarch64", {"architecture": "aarch64", "address_size": 8}, r"b(\.\w+)?\t|cbn?z|ret")])
def test_blocks_end_at_jumps_and_start_at_their_targets(compiler, core, jump):
    elf = build("optimised.c", "namesake.c", compiler=compiler)
    code = instructions(elf)
    rows = report(flat(dict.fromkeys(code, 1), **core).write(), "--elf", elf, "--by", "block")
    starts = {int(row["address"], 16) for row in rows["rows"]}
    table = subprocess.check_output(["llvm-nm", elf], text=True)
    expected = {int(start, 16) for start in re.findall(r"^(\w+) [tT] [a-z]", table, re.MULTILINE)}
    for address, following in zip(code, list(code)[1:] + [None]):
        if re.match(jump, code[address]):
            expected |= {following, *(int(a, 16) for a in re.findall(r"0x(\w+) <", code[address]))}
    assert starts == expected - {None}


@pytest.mark.parametrize("length", [1, 50])
def test_error_bars_cover_the_truth_95_times_in_100(length):
    generator = random.Random(length)
    weights = [generator.uniform(1, 4) for _ in range(50)]
    covered = []
    for _ in range(12):
        counts = bursty_run(generator, weights, 10_000, length)
        profile = Capture([in_groups(2 * i, groups) for i, groups in enumerate(counts)]).write()
        for row in report(profile)["rows"]:
            truth = 100 * weights[int(row["address"], 16) // 2] / sum(weights)
            covered.append(abs(row["percent"] - truth) <= row["error"])
    assert sum(covered) / len(covered) == pytest.approx(0.95, abs=0.025)


def test_a_rare_row_has_a_bar_as_wide_as_its_few_samples_demand():
    capture = steady({0x1000: 100})
    capture.samples.append(in_groups(0x2000, [1]))
    rare = report(capture.write())["rows"][1]
    # Poisson: a mean of five samples still gives at most one in 4 % of runs.
    assert rare["percent"] + rare["error"] > 5 * rare["percent"]


HOSTILE = b"a\x1b[2J\r\n\x07\xc2\x9b\xff\xe2\x80\xae$(touch pwned)%s%n\"\\"
HOSTILE_AS_TEXT = r'a\x1b[2J\x0d\x0a\x07\xc2\x9b\xff\xe2\x80\xae$(touch pwned)%s%n"' + "\\"


def test_names_stay_text():
    capture = Capture([Sample([0x1000], 1, 1000, task=HOSTILE)], names={0x1000: HOSTILE},
                      method="\x1b]0;title\x07")
    profile = capture.write()
    for words in [["report"], ["report", "--by", "task"], ["diff", profile]]:
        text = run(*words, profile).stdout
        assert HOSTILE_AS_TEXT in text and text.replace("\n", "").isprintable()
        rows = json.loads(run(*words, profile, "--json").stdout)["rows"]
        assert [row["name"] for row in rows] == [HOSTILE_AS_TEXT]


@pytest.mark.parametrize("words, cause", [
    ([], "a file is missing; usage: ocdprof report FILE"),
    (["absent"], "cannot read absent"),
    (["in.pb.gz", "--by", "colour"], "unknown view 'colour': choose from function, symbol, line"),
    (["in.pb.gz", "--by", "line"], "needs the firmware's ELF file"),
    (["in.pb.gz", "--by", "block"], "need the firmware's ELF file"),
    (["in.pb.gz", "--top", "0"], "-top"),
    (["in.pb.gz", "--elf"], "--elf needs a value"),
    (["in.pb.gz", *["--elf=a"] * 33], "limit of 32 ELF files")])
def test_mistakes_are_explained(words, cause):
    flat({0x1000: 1}).write()
    result = run("report", *words, status=1)
    assert result.stdout == "" and result.stderr.startswith("Error: ") and cause in result.stderr


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run([OCDPROF, "report", flat({0x1000: 1}).write()], stdout=full,
                                stderr=subprocess.PIPE, text=True, env=environment())
    assert result.returncode == 1 and "No space left" in result.stderr


@pytest.mark.parametrize("subcommand", ["record", "top", "report", "annotate", "diff"])
def test_help(subcommand):
    text = run(subcommand, "--help").stdout
    assert text.startswith(f"Usage: ocdprof {subcommand} ") and "--elf FILE[@OFFSET]" in text
