"""Code that a debugger replaces in mid-capture never lends its samples to another function."""
import pytest

from harness.firmware import firmware, in_ram, start_in_ram, symbols
from harness.gdb import debugging
from harness.lockstep import CORE_HERTZ, Bench
from harness.reports import percents, report
from harness.sampling import gather

NAMELESS = "[no address]"
REBUILT = ["-Din_flash=replacement", "-DFIRST_CYCLES=16112"]


@pytest.fixture
def bench(start_sim):
    return Bench(start_sim, "stm32f4", firmware("spin"))


def shares(path):
    ranking = report(path, "--by", "symbol")
    return {name: share for name, share in percents(ranking).items() if share > 1}


@pytest.mark.parametrize("options, between", [
    ("", ""), ("-stacks on -budget 50", ""), ("", "profile stop")])
def test_each_file_names_only_the_samples_of_its_own_code(bench, options, between):
    old = in_ram("ram")
    new = in_ram("ram", flags=REBUILT)
    assert symbols(old)["in_flash"].start in symbols(new)["replacement"]
    start = f"profile start -elf {old} {options}"
    bench.batch(start_in_ram(old), start, "sleep 1000", between or "list", start_in_ram(new),
                start if between else "list", "sleep 3000; profile stop",
                f"profile save old.pb.gz -elf {old}; profile save new.pb.gz -elf {new}")
    before, after = shares("old.pb.gz"), shares("new.pb.gz")
    assert (before["in_flash"], before[NAMELESS]) == pytest.approx((15, 60), abs=4)
    assert (after["replacement"], after[NAMELESS]) == pytest.approx((60, 15), abs=4)


def test_gdb_s_load_is_followed_too(start_sim):
    old, new = in_ram("ram"), in_ram("ram", flags=REBUILT)
    with debugging(start_sim("spin")) as (server, gdb):
        server.rpc(f"profile start -elf {old}; {start_in_ram(old)}")
        gather(server, 2000)
        server.rpc("halt")
        assert "Transfer rate" in gdb(f"load {new}")
        server.rpc(f"profile stop; profile save new.pb.gz -elf {new}")
    assert shares("new.pb.gz") == pytest.approx({NAMELESS: 60, "in_ram": 40}, abs=10)


def test_a_write_that_leaves_the_code_as_it_was_costs_no_names(bench):
    elf = in_ram("ram")
    code = symbols(elf)["in_flash"].start & ~3
    bench.batch(f"profile start -elf {elf}", start_in_ram(elf), "sleep 300",
                f"write_memory {code} 32 [read_memory {code} 32 4]; mww 0x20000100 1; sleep 300",
                "halt; profile stop; profile save run.pb.gz")
    assert shares("run.pb.gz") == pytest.approx({"in_flash": 60, "in_ram": 40}, abs=1.5)
    assert report("run.pb.gz")["seconds"] == pytest.approx(
        bench.sim.truth()["cycles"] / CORE_HERTZ, abs=0.02)
