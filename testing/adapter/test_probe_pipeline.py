"""A CMSIS-DAP probe runs the packets that it holds, also after one of them has failed."""
import pytest

from harness.lockstep import Bench, build
from harness.ocdprof import Server

RAM = 0x20010000
FIRMWARE = {"old": {"packet_size": 64, "packet_count": 6, "old_firmware": True},
            "new": {"packet_size": 64}}


@pytest.mark.parametrize("bundles", [False, True])
def test_no_write_of_a_capture_goes_astray(start_sim, bundles):
    """The simulator fails the test at a stray write to a debug register."""
    bench = Bench(start_sim, "rp2040", build("rp2040", "dual"), no_atomic_commands=not bundles,
                  **FIRMWARE["old"])
    bench.batch("resume; targets rp2040.core1; resume")
    for number in range(60):
        bench.sim.fault("parity", 1 + number % 3, after=500 + number * (50 + number))
    result = bench.record(3, "--method pcsr --rate 20000 --targets all")
    assert result.truth["transfers"] > 8000


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_no_word_of_a_block_goes_astray(start_sim, firmware):
    sim = start_sim("spin", lockstep=True, **FIRMWARE[firmware])
    words = list(range(1, 41))
    start, elsewhere = RAM + 1024 - 80, RAM + 200  # the block crosses the end of TAR's carry
    with Server(*sim.adapter_commands(), "source [find target/cortex-m.cfg]", "poll off") as server:
        for after in range(0, 42, 5):
            server.rpc(f"mww {RAM} 0 512; mdw {elsewhere}")
            sim.fault("wait", 4200, after=after)  # more than the probe retries
            server.rpc(f"catch {{write_memory {start} 32 {{{' '.join(map(str, words))}}}}}")
            sim.fault("wait", 0)
            memory = server.rpc(f"read_memory {RAM} 32 512").split()
            written = {RAM + 4 * i: int(word, 16) for i, word in enumerate(memory) if word != "0x0"}
            assert written.items() <= {start + 4 * i: word for i, word in enumerate(words)}.items()


@pytest.mark.parametrize("packets", [4, 6], ids=["daplink", "debugprobe"])
def test_halting_keeps_its_rate_on_old_firmware(start_sim, packets):
    bench = Bench(start_sim, "stm32f4", build("stm32f4", "spin"), latency=1000,
                  **{**FIRMWARE["old"], "packet_count": packets})
    result = bench.record(2, "--method halt")
    elapsed = result.ranking["elapsed"]
    assert result.ranking["samples"] / elapsed >= 500
    assert result.true_seconds >= 0.95 * elapsed
