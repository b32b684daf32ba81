"""--only, sums of unlike runs, intervals and long names."""
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness.firmware import PROGRAMS, symbols
from harness.gmon import ARM
from harness.ocdprof import environment, run
from harness.paths import OCDPROF
from harness.profile_files import SECOND, Capture, Sample, flat
from harness.reports import board_flags, build, in_groups, instructions, percents, report
from harness.sampling import sample, serve

MAIN, PARSE, SEND, MEMCPY, ISR = range(0x1000, 0x6000, 0x1000)
NAMES = {MAIN: b"main", PARSE: b"json::parse(char const*)", SEND: b"send", MEMCPY: b"memcpy",
         ISR: b"uart_isr"}


def stack(count, *addresses, task=b"net", exception=0, core="cpu0"):
    return Sample(addresses, count, count * SECOND // 1000, core, task=task, exception=exception,
                  groups=f"a{count // 2}b{count // 2}")


@pytest.fixture
def file():
    return Capture([stack(300, MEMCPY, PARSE, MAIN), stack(100, MEMCPY, SEND, MAIN),
                    stack(100, PARSE, MAIN), stack(300, SEND, MAIN, task=b"log"),
                    stack(200, ISR, exception=21), stack(1000, MAIN, task=b"log", core="cpu1")],
                   {"cpu0": {"cycles": 1000}, "cpu1": {"cycles": 1000}}, names=NAMES).write()


def only(*filters):
    return [word for text in filters for word in ("--only", text)]


@pytest.mark.parametrize("filters, samples", [
    (["task=net"], {"memcpy": 400, "json::parse(char const*)": 100}),
    (["task=log", "core=cpu0"], {"send": 300}),
    (["task=log", "task=[interrupts]"], {"main": 1000, "send": 300, "uart_isr": 200}),
    (["exception=IRQ 5"], {"uart_isr": 200}), (["exception=irq5"], {"uart_isr": 200}),
    (["exception=21"], {"uart_isr": 200}), (["core=1"], {"main": 1000}),
    (["function=parse"], {"memcpy": 300, "json::parse(char const*)": 100}),
])
def test_shares_are_of_the_selection(file, filters, samples):
    ranking = report(file, *only(*filters))
    assert {name: share for name, share in percents(ranking).items() if share} == pytest.approx(
        {name: 100 * count / sum(samples.values()) for name, count in samples.items()})
    assert ranking["cycles"] == sum(samples.values())
    assert (ranking["load"] is None) == (filters != ["core=1"])


def test_every_format_holds_the_selection(file):
    outputs = ["p.pprof", "p.html", "p.folded", "p.json", "p.txt", "p.callgrind", "gmon.out"]
    run("convert", file, *only("task=net", "core=cpu0"), *(f"-o{name}" for name in outputs))
    heading = "Only task=net, core=cpu0: 50.00% of 1.000 s"
    assert run("report", "p.pprof").stdout == Path("p.txt").read_text()
    assert heading in Path("p.txt").read_text() and heading in Path("p.html").read_text()
    assert sum(int(line.split()[-1]) for line in open("p.folded")) == 500
    assert json.loads(Path("p.json").read_text())["samples"] == report("gmon.out")["samples"] == 500
    assert "\nsummary: 500000000 500\n" in Path("p.callgrind").read_text()


def test_who_calls_memcpy(file):
    table = run("report", file, "--by", "graph", *only("function=memcpy")).stdout.split("\n\n")[1]
    assert re.search(r"100.00%.* memcpy\n *75.00%.* from json::parse.*\n *25.00%.* from send\n"
                     r"and 3 more\n$", table)


@pytest.mark.parametrize("filters, cause", [
    (["task=nett"], "no sample is of the task 'nett'; there are: net, log, [interrupts]"),
    (["function=memset"], "no sample is in a function called 'memset'"),
    (["task=net", "core=cpu1"], "no sample matches all of the filters at once"),
    (["net"], "needs KEY=VALUE"), (["thread=net"], "task, exception, core"),
])
def test_a_filter_without_samples_is_an_error(file, filters, cause):
    assert cause in run("report", file, *only(*filters), status=1).stderr


def test_a_filter_for_what_was_not_captured_names_the_flag():
    result = run("report", flat({MAIN: 5}).write(), *only("task=net"), status=1)
    assert "capture with --tasks" in result.stderr


def test_annotate_selects_too(sim):
    heavy = symbols(sim.elf)["heavy"].start
    file = Capture([stack(30, heavy), stack(70, heavy + 2, task=b"log")]).write()
    assert "heavy: 100.00%, 0.0300 s" in run("annotate", file, "heavy", "-e", sim.elf,
                                             *only("task=net")).stdout


def test_a_page_finds_moved_sources():
    Path("built").mkdir()
    Path("built/main.c").write_text("int main(void) { return 0; } /* a telling remark */\n")
    elf = build(Path("built/main.c").absolute())
    Path("built").rename("elsewhere")
    run("convert", flat(dict.fromkeys(instructions(elf), 9)).write(), "-e", elf, "-o", "p.html",
        "--source-map", f"{Path.cwd()}/built=elsewhere")
    assert "a telling remark" in Path("p.html").read_text()


def test_every_command_takes_a_source_map(sim):
    rule = f"{PROGRAMS}=/moved"
    with serve(sim) as server:
        sample(server, 500, f"-elf {sim.elf}")
        server.rpc(f"profile save in.pb.gz; profile save given.json -source-map {rule}")
        server.rpc(f"profile configure -source-map {rule}; profile save configured.json")
    for text in (Path("given.json").read_text(), Path("configured.json").read_text(),
                 run("report", "in.pb.gz", "--json", "--source-map", rule).stdout,
                 run("diff", "in.pb.gz", "in.pb.gz", "--json", "--source-map", rule).stdout):
        assert "/moved/mix.c" in text and str(PROGRAMS) not in text


def test_live_rankings_select_too(sim):
    with serve(sim) as server:
        sample(server, 2000, f"-elf {sim.elf}")
        text = server.rpc("profile report -by symbol -only function=heavy")
        server.rpc("profile save heavy.pb.gz -only function=heavy")
    assert percents(report("heavy.pb.gz", "--by", "symbol")) == {"heavy": 100}
    top = run("top", *board_flags(sim), "-e", sim.elf, "-t", "0.3", "--by", "symbol",
              *only("function=heavy")).stdout
    assert all(re.search(r"^Only function=heavy.*100.00%[^\n]* heavy ", ranking, re.DOTALL)
               for ranking in (text, top))


@pytest.mark.parametrize("words, measured", [
    (["--by", "exception"], True), (["--exceptions", "--by=exception"], True),
    (["--by", "exception", "--exceptions", "off"], False)])
def test_record_turns_on_what_the_view_needs(sim, words, measured):
    ranking = json.loads(run("record", *board_flags(sim), "-t", "0.2", "--json", *words).stdout)
    assert percents(ranking) == {"Thread" if measured else "[not measured]": 100}


@pytest.mark.parametrize("order", [1, -1])
def test_calls_and_stacks_refer_to_the_runs_that_have_them(order):
    full = Capture([stack(600, SEND, MAIN), stack(400, MAIN)], arcs=[(0, MAIN, SEND, 300)],
                   names=NAMES).write("full.pb.gz")
    plain = Capture([stack(1800, SEND), stack(1200, MAIN)], names=NAMES).write("plain.pb.gz")
    run("convert", *[full, plain][::order], "-o", "sum.pb.gz", "-o", "gmon.out")
    send, main = report("sum.pb.gz")["rows"]
    assert (send["seconds"] / send["calls"], main["total"]["percent"]) == (0.002, 100)
    assert (1, MAIN, SEND | 1, 1200) in ARM.gnu_records("gmon.out")
    text = run("report", "sum.pb.gz").stdout
    assert "Calls were counted in 25.0% of the time" in text and "the 25.0% of the time" in text


def test_arcs_from_stacks_do_not_come_back_as_calls():
    run("convert", Capture([stack(600, SEND, MAIN)]).write(), "-o", "gmon.out")
    elf = ARM.link({"main": MAIN, "send": SEND})
    assert "calls" not in report("gmon.out", "--elf", elf)["rows"][0]


def test_an_interval_lies_within_0_and_100_percent():
    file = Capture([in_groups(MAIN, [14]), in_groups(SEND, [0, 13])]).write()
    assert [(row["low"], row["high"]) for row in report(file)["rows"]] == [(0, 100)] * 2
    assert re.search(r"51.85% +0.00–100.00 ", run("report", file).stdout)


@pytest.mark.parametrize("name, short", [
    ("std::vector<motor::Sample, std::allocator<motor::Sample> >::push_back(motor::Sample const&)",
     "std::vector<…>::push_back(Sample const&)"),
    ("void dsp::Chain<dsp::Biquad<float, 4>, dsp::Gain<float> >::operator()<128>(float*, float*, "
     "unsigned int, bool)", "void Chain<…>::operator()<…>(…)"),
    ("audio::effects::Pipeline::run(int)::{lambda#1}::operator()",
     "…::Pipeline::run(…)::{lambda#1}"),
    ("<embassy_stm32::usart::buffered::BufferedUartTx as embedded_io::Write>::write_all",
     "<BufferedUartTx as Write>::write_all"),
    ("embassy_executor::raw::run_queue::RunQueue::dequeue_all::{{closure}}",
     "…::RunQueue::dequeue_all::{{closure}}"),
    ("x" * 80, "x" * 41 + "…"),
])
def test_long_names_are_shortened_on_a_terminal_only(name, short):
    file = Capture([stack(10, MAIN)], names={MAIN: name.encode()}).write()
    command = f"stty cols 90 rows 24; {shlex.quote(str(OCDPROF))} report {file}"
    screen = subprocess.check_output(["script", "-qec", command, "/dev/null"], text=True,
                                     stdin=subprocess.DEVNULL, env=environment({"NO_COLOR": "1"}))
    assert screen.rstrip().endswith("  " + short)
    assert name in run("report", file).stdout
