"""Debug ports and MEM-APs as chips have them: slow, limited to words, or closed to Secure debug."""
import random
from pathlib import Path

import pytest

from harness import application
from harness.ocdprof import Server
from harness.probe_runs import serve

RAM = 0x20010000
WORDS = 1024
KHZ = 4000
TRANSFER_CLOCKS = 46


def round_trip_clocks(server, sim):
    """Writes and reads back WORDS words. Returns the wire's clock cycles for each access."""
    Path("out.bin").write_bytes(random.Random(1).randbytes(4 * WORDS))
    before = sim.truth()["wire_clocks"]
    server.rpc(f"load_image out.bin {RAM}; dump_image back.bin {RAM} {4 * WORDS}")
    assert Path("back.bin").read_bytes() == Path("out.bin").read_bytes()
    assert sim.peek(RAM + 4 * WORDS - 4).to_bytes(4, "little") == Path("out.bin").read_bytes()[-4:]
    return (sim.truth()["wire_clocks"] - before) / (2 * WORDS)


@pytest.mark.parametrize("model", ["ft232h-swd", "ft2232h"])
@pytest.mark.parametrize("microseconds", [10, 100])
def test_a_slow_bus_costs_little_more_than_its_own_time(usb, model, microseconds):
    probe = usb.attach(model, "spin")
    with serve(usb, probe, khz=KHZ) as server:
        probe.sim.fault("slow-bus", microseconds)
        needed = TRANSFER_CLOCKS + microseconds * KHZ / 1000
        assert round_trip_clocks(server, probe.sim) < 3 * needed


@pytest.mark.parametrize("model", ["ft232h-swd", "ft2232h"])
def test_one_long_stall_does_not_slow_what_follows(usb, model):
    probe = usb.attach(model, "spin")
    with serve(usb, probe, khz=KHZ) as server:
        probe.sim.fault("wait", 40, after=100)
        round_trip_clocks(server, probe.sim)
        assert round_trip_clocks(server, probe.sim) < 2 * TRANSFER_CLOCKS


def test_a_port_with_only_words_reads_bytes_and_refuses_to_write_them(start_sim):
    sim = start_sim(application.application("cortex-a7"), board="cortex-a7")
    register = 0x80410100  # DBGBVR0
    with application.serve(sim, "cortex-a7",
                           "target create chip.apb mem_ap -dap chip.dap -ap-num 0") as server:
        server.rpc(f"targets chip.apb; mww {register} 0x11223344; mww {register + 4} 0x55667788")
        assert server.rpc(f"read_memory {register + 1} 8 5") == "0x33 0x22 0x11 0x88 0x77"
        assert server.rpc(f"read_memory {register + 2} 16 2") == "0x1122 0x7788"
        for command in f"mwb {register + 1} 0xaa", f"mwh {register} 0xaa":
            assert "only whole 32-bit words" in server.rpc.error_of(command)
        assert server.rpc(f"read_memory {register} 32 1") == "0x11223344"
        server.rpc(f"write_memory {register} 8 {{4 3 2 1}}")
        assert server.rpc(f"read_memory {register} 32 1") == "0x1020304"


@pytest.mark.parametrize("forbidden", [False, True])
def test_transfers_are_non_secure_only_where_they_must_be(start_sim, forbidden):
    sim = start_sim("dual", board="rp2350")
    sim.fault("no-secure-debug", int(forbidden))
    with Server(*sim.adapter_commands(), "source [find target/rp2350.cfg]") as server:
        server.rpc(f"mww {RAM} 0x1234")
        assert sim.peek(RAM) == 0x1234
        csw = int(server.rpc("rp2350.dap apreg 0x2000 0xd00"), 16)
        assert bool(csw & 1 << 30) == forbidden
