"""What a report says of the elapsed time, of passes and of watched variables."""
import struct

from pytest import approx

from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample
from harness.reports import percents, report, steady

MS = SECOND // 1000


def half_asleep(elapsed=2 * SECOND, **core):
    capture = steady({0x1000: 50, 0x2000: 50}, **core)
    capture.samples[1].state, capture.elapsed = "asleep", elapsed
    return capture


def watched(name, values, batches=(), kind="unsigned", bits=32):
    return {"name": name, "kind": kind, "bits": bits, "readings": 9, "values": values,
            "batches": batches, "decreased": not batches, "partial": False}


def test_shares_follow_weights_in_every_format():
    file = Capture([Sample([0x1000], 900, SECOND, groups="a500000000b"),
                    Sample([0x2000], 100, 3 * SECOND, groups="a1500000000b")],
                   names={0x1000: b"light", 0x2000: b"heavy"}, version=2).write()
    assert percents(report(file)) == {"heavy": 75, "light": 25}
    run("convert", file, "-o", "p.folded", "-o", "gmon.out")
    assert sorted(open("p.folded")) == ["heavy 750\n", "light 250\n"]
    assert percents(report("gmon.out")) == {"0x00002000": 75, "0x00001000": 25}


def test_the_heading_accounts_for_gaps_also_in_a_sum():
    first = half_asleep(halted=400 * MS).write("a.pb.gz")
    second = half_asleep(halted=100 * MS, lockup=300 * MS).write("b.pb.gz")
    run("convert", first, second, "-o", "sum.pb.gz")
    assert report("sum.pb.gz")["gaps"] == {"halted": 0.5, "lockup": 0.3}
    text = run("report", "sum.pb.gz").stdout
    assert "Of 4.000 s: 3.200 profiled, 0.500 halted, 0.300 locked up\n" in text
    assert "never stopped" not in text


def test_lost_contact_makes_the_load_unknown():
    assert report(half_asleep(link=400 * MS).write())["load"] is None
    assert "CPU load" not in run("report", "in.pb.gz").stdout
    load = report(half_asleep(link=8 * MS).write())["load"]
    assert (load["percent"], load["error"]) == approx((50, 0.25), abs=0.01)


def test_unsampled_time_has_a_row_and_widens_the_load():
    capture = half_asleep()
    capture.samples.append(Sample([], 0, 400 * MS, state="unsampled", groups="a"))
    for sample in capture.samples[:2]:
        sample.groups = "a400000000b"
    capture.version = 2
    ranking = report(capture.write())
    assert percents(ranking) == {"0x00001000": 40, "0x00002000": 40, "[unsampled]": 20}
    assert ranking["load"]["percent"] == approx(50) and ranking["load"]["error"] >= 10


def test_passes_and_variables_are_shown_saved_and_added_up():
    def write(name, shortest, longest, batches, *variables):
        passes = {"shortest": shortest, "longest": longest, "batches": batches, "partial": False}
        return half_asleep().write(name, passes=passes, watched=variables)

    hot, cold = (struct.unpack("<I", struct.pack("<f", number))[0] for number in (21.5, -4))
    first = write("a.pb.gz", 2 * MS, 4 * MS, [[1, 2 * MS], [1, 4 * MS]],
                  watched("frames", [250, 4, 0, 255], [[10, SECOND]], bits=8),
                  watched("error", [1, 0xfffe, 0xfffe, 1], kind="signed", bits=16),
                  watched("celsius", [hot, cold, cold, hot], kind="float"))
    second = write("b.pb.gz", 3 * MS, 3 * MS, [[1, 3 * MS]] * 32,
                   watched("frames", [9, 39, 9, 39], [[30, SECOND]], bits=8))
    run("convert", first, second, "-o", "sum.pb.gz")
    ranking = report("sum.pb.gz")
    assert ranking["passes"] == {"count": 34, "shortest": 0.002, "mean": 0.003, "longest": 0.004}
    assert ranking["watched"] == [
        {"name": "frames", "first": 250, "last": 39, "min": 0, "max": 255, "increase": 40},
        {"name": "error", "first": 1, "last": -2, "min": -2, "max": 1},
        {"name": "celsius", "first": 21.5, "last": -4, "min": -4, "max": 21.5}]
    text = run("report", "sum.pb.gz").stdout
    assert "34 passes: shortest 2.000 ms, mean 3.000 ms, longest 4.000 ms\n" in text
    assert "frames: first 250, last 39, min 0, max 255; up by 40, one in 50.00 ms\n" in text
