"""Raw SWO captures: OpenOCD's, which judge the simulator, and damaged ones."""
import json
import random
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from harness.firmware import symbols
from harness.ocdprof import run
from harness.probe_runs import STM32F4

SLEEP, OVERFLOW, SYNC = b"\x15\x00", b"\x70", bytes(5) + b"\x80"
PACKET = re.compile(rb"\x17....|\x15\x00|\x0e..|\x70", re.DOTALL)

CYCCNTENA, PCSAMPLENA, EXCTRCENA = 1, 1 << 12, 1 << 16
EVERY_448_CYCLES = 6 << 1


def pc(address):
    return struct.pack("<BI", 0x17, address)


def convert(content, *flags, rate=1000):
    Path("trace.swo").write_bytes(content)
    return run("convert", "trace.swo", "--swo-rate", str(rate), "-o", "sum.pb.gz", *flags).stderr


def report(view):
    return json.loads(run("report", "sum.pb.gz", "--by", view, "--json").stdout)


def addresses():
    return {int(re.search("0x[0-9a-f]+", row["name"])[0], 16): row["samples"]
            for row in report("address")["rows"] if "0x" in row["name"]}


def capture_with_openocd(usb, probe, baud, transport=None, size=8000):
    control = CYCCNTENA | EVERY_448_CYCLES | EXCTRCENA
    result = usb.openocd(
        *probe.config(transport), STM32F4, "init",
        f"stm32f4x.tpiu configure -protocol uart -traceclk 4000000 -pin-freq {baud} "
        "-formatter off -output openocd.swo", "stm32f4x.tpiu enable", "itm ports off",
        f"mww 0xE0001000 {control}", f"mww 0xE0001000 {control | PCSAMPLENA}",
        f"while {{[file size openocd.swo] < {size}}} {{sleep 20}}", "stm32f4x.tpiu disable")
    assert result.returncode == 0, result.stderr
    return Path("openocd.swo").read_bytes()


@pytest.mark.parametrize("model, transport", [
    ("cmsis-dap", None), ("stlink-v2", "hla_swd"), ("stlink-v3", None)])
def test_openocd_captures_what_the_core_did(usb, model, transport):
    probe = usb.attach(model, "sleeper")
    content = capture_with_openocd(usb, probe, 2_000_000, transport)
    packets = PACKET.findall(content)
    assert content.startswith(b"".join(packets))
    counts = Counter(packet if packet[0] != 0x17 else "pc" for packet in packets)
    work = symbols(probe.sim.elf)["work"]
    working = sum(int.from_bytes(packet[1:], "little") in work for packet in packets)
    samples = counts["pc"] + counts[SLEEP]
    assert working / samples == pytest.approx(0.1, abs=0.01)
    # SysTick is entered and left, and the thread returned to, once in 4000 cycles.
    for packet in (b"\x0e\x0f\x10", b"\x0e\x0f\x20", b"\x0e\x00\x30"):
        assert counts[packet] == pytest.approx(samples * 448 / 4000, abs=2)

    convert(content, "--elf", probe.sim.elf, rate=4_000_000 / 448)
    ranking = report("symbol")
    assert ranking["seconds"] == pytest.approx(samples * 448 / 4_000_000)
    assert {row["name"]: row["samples"] for row in ranking["rows"]}["work"] == working


def test_openocd_sees_overflows_on_a_slow_line(usb):
    content = capture_with_openocd(usb, usb.attach("cmsis-dap"), 200_000, size=1000)
    overflows = PACKET.findall(content).count(OVERFLOW)
    assert overflows > 50
    assert f"overflowed {overflows} times" in convert(content)


def test_other_packets_are_passed_over():
    others = [SYNC, bytes(9) + b"\x80", b"\x01\x17", b"\x0a\x17\x17", b"\xfb\x17\x15\x00\x70",
              b"\x30", b"\xc0\x97\x17", b"\x94\x81\x82\x83\x17", b"\xb4\x81\x82\x83\x84\x85\x01",
              b"\x08", b"\x05\x17", b"\x47\x17\x00\x00\x08"]
    content = b"".join(pc(0x08000100) + other + pc(0x20000200) + SLEEP for other in others)
    assert convert(content + pc(0x08000100)[:3]) == ""
    assert addresses() == {0x08000100: len(others), 0x20000200: len(others)}


def test_samples_take_the_context_of_the_last_exception_packet():
    sample = pc(0x08000100)
    convert(b"\x0e\x0f\x10" + sample * 2 + b"\x0e\x15\x10" + sample * 3 +
            b"\x0e\x15\x20\x0e\x0f\x30" + sample * 4 + b"\x0e\x0f\x20\x0e\x00\x30" + sample * 7)
    assert {row["name"]: row["samples"] for row in report("exception")["rows"]} == {
        "SysTick": 6, "IRQ 5": 3, "Thread": 7}


def test_after_a_loss_only_code_of_one_exception_keeps_its_context():
    handler, thread, shared, new = (pc(0x08000100 + 2 * index) for index in range(4))
    convert(b"\x0e\x0f\x10" + handler + shared + b"\x0e\x00\x30" + thread + shared + SLEEP +
            OVERFLOW + handler * 10 + (thread + SLEEP) * 100 + (shared + new) * 3)
    assert {row["name"]: row["samples"] for row in report("exception")["rows"]} == {
        "SysTick": 12, "Thread": 203, "[not measured]": 6}


@pytest.mark.parametrize("address", [0x08000120, 0x08001720, 0x08171718])
def test_sync_is_found_again_after_garbage_and_gaps(address):
    """The last two contain a sample's header, and so also parse out of step."""
    generator = random.Random(address)
    clean = pc(address) * 50
    content = clean + b"".join(generator.randbytes(generator.randrange(100)) +
                               clean[generator.randrange(5):] for _ in range(200))
    assert "garbled" in convert(content)
    found = addresses()
    assert found.pop(address) >= 0.96 * 201 * 50
    assert sum(found.values()) <= 10


def test_a_file_without_a_rate_or_without_samples_is_explained():
    Path("trace.swo").write_bytes(pc(0x08000100) * 20)
    assert "--swo-rate" in run("convert", "trace.swo", "-o", "sum.pb.gz", status=1).stderr
    for content in (random.Random(1).randbytes(200_000), b"\x01h\x01i" * 100, bytes(1000)):
        Path("trace.swo").write_bytes(content)
        result = run("convert", "trace.swo", "--swo-rate", "1000", "-o", "sum.pb.gz", status=1)
        assert "no PC samples" in result.stderr


def formatted(chunks):
    """TPIU frames for (source ID, bytes) pairs."""
    items = [item for source, data in chunks
             for item in [(source, None), *((None, byte) for byte in data)]]
    items += [(0, None)] + [(None, 0)] * 30
    frames = b""
    while len(items) >= 15:
        frame, flags = [], 0
        for pair in range(8):
            slots = [items.pop(0) for _ in range(1 if pair == 7 else 2)]
            if slots[-1][1] is None and len(slots) == 2:  # an ID needs an even place
                slots.reverse()
                flags |= 1 << pair
            source, byte = slots[0]
            frame += [source << 1 | 1 if byte is None else byte & ~1, *(b for _, b in slots[1:])]
            flags |= ((byte or 0) & 1) << pair
        frames += bytes([*frame, flags])
    return frames


@pytest.mark.parametrize("start", [b"", b"\x42" * 5, b"\x42\xff\xff\xff\x7f"])
def test_frames_of_the_formatter_are_read(start):
    generator = random.Random(1)
    chunks = [chunk for _ in range(100) for chunk in [
        (3, pc(0x08010302) + pc(0x08000100) + SLEEP),
        (2, generator.randbytes(generator.randrange(2, 9)))]]
    frames = formatted(chunks)
    assert convert(start + frames[:160] + b"\xff\xff\xff\x7f" + frames[160:]) == ""
    assert addresses() == {0x08010302: 100, 0x08000100: 100}
