"""`ocdprof diff` tells faster from slower, on profiles whose content is known."""
import json
import random
import re
from pathlib import Path

import pytest

from harness.gmon import ARM
from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample, flat
from harness.reports import build, in_groups, instructions, report, steady

ADDRESSES = {"filter": 0x1000, "encode": 0x2000, "doze": 0x3000}
NAMES = {address: name.encode() for name, address in ADDRESSES.items()}
MS = SECOND // 1000


def write(name, unit="pass", units=64, **milliseconds):
    """A run of so many units, each with that time in the functions. The one called doze sleeps."""
    samples = [in_groups(ADDRESSES[function], [round(time * units * 100 / 16)] * 16, 100_000,
                         state="asleep" if function == "doze" else "busy")
               for function, time in milliseconds.items()]
    length = round(sum(milliseconds.values()) * MS)
    batches = [[units // 16, length * units // 16]] * 16
    work = {
        "pass": {"passes": {"shortest": length, "longest": length, "batches": batches,
                            "partial": False}},
        "frames": {"watched": [{"name": "frames", "kind": "unsigned", "bits": 8, "readings": 99,
                                "values": [250, 58, 0, 255], "batches": batches,
                                "decreased": False, "partial": False}]},
        None: {}}[unit]
    return Capture(samples, names=NAMES).write(name, **work)


def compare(old, new, *words, status=0):
    result = run("diff", old, new, "--json", *words, status=status)
    return json.loads(result.stdout), re.findall(r"Error: (.*) grew by", result.stderr)


@pytest.mark.parametrize("unit, words", [("pass", []), ("frames", ["--per", "frames"])])
def test_time_for_each_unit_of_work(unit, words):
    base = write("base.pb.gz", unit, filter=5, encode=5)
    slow = write("slow.pb.gz", unit, 16, filter=20, encode=20)
    fast = write("fast.pb.gz", unit, 128, filter=1, encode=5)

    diff, culprits = compare(base, slow, "--fail-above", "200", *words, status=2)
    assert (diff["verdict"], diff["per"], culprits) == ("slower", unit, ["the busy time"])
    assert [diff["total"][key] for key in ("old", "new", "percent")] == pytest.approx(
        [0.01, 0.04, 300])
    assert compare(base, slow, "--fail-above", "301", *words)[1] == []

    diff, _ = compare(base, fast, "--fail-above", "0", *words)
    assert [(row["name"], round(row["change"]), row["significant"]) for row in diff["rows"]] == [
        ("filter", -40, True), ("encode", 0, False)]
    assert run("diff", base, fast, *words).stdout.startswith(
        f"Faster: busy time per {unit} -40.00% ±0.00 (10.00 ms → 6.000 ms)\n")
    assert compare(base, base, "--fail-above", "0", *words)[0]["verdict"] == "same"
    assert {row["name"]: row["per"] for row in report(fast, "--per", unit)["rows"]} == (
        pytest.approx({"filter": 0.001, "encode": 0.005}))


def test_work_that_moves_fails_unless_the_whole_is_faster():
    base = write("base.pb.gz", filter=5, encode=5)
    moved = write("moved.pb.gz", filter=3, encode=7)
    assert compare(base, moved, "--fail-above", "5", status=2)[1] == ["encode"]
    compare(base, write("inlined.pb.gz", encode=8), "--fail-above", "5")
    compare(base, moved, "--fail-above", "5", "--only", "function=filter")


def test_at_a_fixed_frame_rate_only_the_busy_time_tells():
    old = write("old.pb.gz", "frames", filter=2, doze=8)
    new = write("new.pb.gz", "frames", filter=3, doze=7)
    assert compare(old, new, "--per", "frames")[0]["total"]["percent"] == pytest.approx(50)


def test_a_pass_that_waits_longer_is_slower():
    old, new = write("old.pb.gz", filter=2, doze=8), write("new.pb.gz", filter=2, doze=13)
    diff, culprits = compare(old, new, "--fail-above", "10", status=2)
    assert (diff["verdict"], culprits) == ("slower", ["the length"])
    assert (diff["total"]["percent"], diff["length"]["percent"]) == pytest.approx((0, 50))


def test_sleep_is_no_work_wherever_it_stands():
    def in_main(name, busy):
        return Capture([in_groups(0x1000, [busy] * 16),
                        in_groups(0x1002, [1000 - busy] * 16, state="asleep")],
                       names={0x1000: b"main", 0x1002: b"main"}).write(name)

    old, new = in_main("old.pb.gz", 100), in_main("new.pb.gz", 400)
    assert compare(old, new, "--fail-above", "2", status=2)[1] == ["the CPU load", "main"]
    assert re.match(r"Slower: CPU load \+30.00 ±1.\d+ points \(10.00% → 40.00%\)",
                    run("diff", old, new).stdout)
    assert compare(new, old, "--fail-above", "0")[0]["verdict"] == "faster"


def test_an_idle_task_that_spins_is_no_work_even_if_tasks_were_not_captured():
    def spinning(name, busy):
        return Capture([in_groups(0x1000, [busy] * 16), in_groups(0x2000, [1000 - busy] * 16)],
                       names={0x1000: b"filter", 0x2000: b"prvIdleTask"}).write(name)

    slow, fast = spinning("slow.pb.gz", 400), spinning("fast.pb.gz", 100)
    assert compare(fast, slow, "--fail-above", "2", status=2)[1] == ["the CPU load", "filter"]
    assert compare(slow, fast, "--fail-above", "0")[0]["verdict"] == "faster"
    assert run("report", fast).stdout.startswith("CPU load 10.00%")


def test_without_a_verdict_it_names_the_counter_that_would_give_one():
    file = write("a.pb.gz", "frames", filter=1)
    assert "compare --per frames." in run("diff", file, file).stdout


def test_growth_that_is_spread_over_functions_fails_on_the_load():
    old = write("old.pb.gz", None, 640, filter=1, encode=1, doze=8)
    new = write("new.pb.gz", None, 640, filter=1.2, encode=1.2, doze=7.6)
    assert compare(old, new, "--fail-above", "3", status=2)[1] == ["the CPU load"]


def test_passes_that_vary_are_no_regression_but_a_shift_of_their_mean_is():
    generator = random.Random(3)

    def varying(name, mean):
        batches = [[50, round(generator.gauss(mean, 0.02) * 50 * MS)] for _ in range(20)]
        time = sum(length for _, length in batches)
        sample = Sample([0x1000], 80_000, time, groups="a40000b40000")
        return Capture([sample], names=NAMES).write(name, passes={
            "shortest": 1, "longest": SECOND, "batches": batches, "partial": False})

    def failures(mean):
        return sum(run("diff", varying("a.pb.gz", 1), varying("b.pb.gz", mean), "--fail-above", "0",
                       status=None).returncode == 2 for _ in range(20))

    assert (failures(1), failures(1.04)) == (0, 20)


def test_a_unit_must_cover_the_whole_profile():
    counted, plain = write("a.pb.gz", "frames", filter=1), write("b.pb.gz", None, filter=1)
    passes = write("c.pb.gz", filter=1, encode=1)
    run("convert", passes, "--only", "function=filter", "-o", "part.pb.gz")
    for words, cause in [
        (["diff", counted, plain, "--per", "frames"], "b.pb.gz: frames was not watched"),
        (["diff", "part.pb.gz", passes], "it was saved with --only"),
        (["report", plain, "--per", "pass"], "there are no passes"),
        (["report", plain, passes, "--per", "pass"], "only some of the runs"),
        (["report", plain, counted, "--per", "frames"], "only some of the runs"),
        (["report", counted, plain, "--per", "frames"], "only some of the runs"),
    ]:
        assert cause in run(*words, status=1).stderr


def test_namesakes_pair_up_after_a_file_is_renamed():
    def capture(name, *files):
        for index, file in enumerate(files):
            with open(file, "w") as source:
                source.write("static __attribute__((noipa)) int step(int n) { return n * %d; }\n"
                             "int part%d(int n) { return step(n) + 1; }\n" % (index + 3, index))
        with open("main.c", "w") as source:
            source.write("int part0(int), part1(int);\n"
                         "int main(void) { return part0(1) + part1(2); }")
        elf = build(*(Path(file).absolute() for file in (*files, "main.c")), name=name + ".elf")
        run("convert", steady(dict.fromkeys(instructions(elf), 100)).write(), "--elf", elf,
            "-o", name + ".pb.gz")
        return name + ".pb.gz"

    diff, _ = compare(capture("old", "uart.c", "spi.c"), capture("new", "uart.c", "bus.c"),
                      "--fail-above", "0")
    assert [row["change"] for row in diff["rows"] if row["name"] == "step"] == [0, 0]


def test_cpp_functions_pair_up_when_their_signature_changes():
    def capture(file, *names):
        addresses = range(0x1000, 0x1000 + 2 * len(names), 2)
        return Capture([in_groups(address, [100] * 16) for address in addresses],
                       names=dict(zip(addresses, map(str.encode, names)))).write(file)

    changed = {"(anonymous namespace)::mix": "(anonymous namespace)::mix(int*)",
               "Fir<int, 8>::operator()(int) const": "Fir<int, 16>::operator()(int) const",
               "dsp::sum<short>": "long dsp::sum<int>(int const*)", "send(int)": "send(char)",
               "send(float)": "send(float)"}
    diff, _ = compare(capture("a.pb.gz", *changed), capture("b.pb.gz", *changed.values()),
                      "--fail-above", "0")
    assert sorted(row["name"] for row in diff["rows"]) == sorted(changed.values())


def test_a_slow_gmon_file_claims_no_more_samples_than_were_taken():
    elf = ARM.link(ADDRESSES)
    for name, count in ("a.out", 16), ("b.out", 22):
        run("convert", flat({0x1000: count, 0x2000: 40 - count}, rate=40).write(), "-o", name)
    assert [row["samples"] for row in report("a.out")["rows"]] == [24, 16]
    assert ARM.seconds(elf, "a.out") == {"encode": 0.6, "filter": 0.4}
    compare("a.out", "b.out", "--elf", elf, "--fail-above", "0")
