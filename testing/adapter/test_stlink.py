"""What is particular to the ST-Link, whose firmware runs the debug port by itself."""
import struct

from harness.ocdprof import Server
from harness.probe_runs import STM32F4, ranking, serve
from harness.sampling import sample, wait_until
from test_probe_protocols import Node

RAM, UNMAPPED = 0x20010000, 0x60000000


def test_a_probe_left_in_the_middle_of_a_command_is_reset(usb):
    probe = usb.attach("stlink-v2-1", "spin")
    node = Node(probe, 0x01, 0x81)
    node.reap(node.write(struct.pack("<2sIH8x", b"\xf2\x08", RAM, 1024)))  # and never the data
    node.socket.close()
    with serve(usb, probe) as server:
        server.rpc(f"mww {RAM} 0x1234")
    assert probe.sim.peek(RAM) == 0x1234


def test_a_bus_fault_does_not_reconnect(usb):
    probe = usb.attach("stlink-v2", "spin")
    with serve(usb, probe) as server:
        server.rpc("poll off; mdw 0")

        def replies_for_a_read():
            before = probe.describe()["replies"]
            server.rpc(f"mdw {RAM}")
            return probe.describe()["replies"] - before

        usual = replies_for_a_read()
        assert "fault" in server.rpc.error_of(f"mdw {UNMAPPED}")
        assert replies_for_a_read() <= usual + 1  # to read CTRL/STAT


def test_slow_firmware_is_counted_in_the_stop_time(usb):
    """This model also has the rare ID 0483:374a, and reports writes to DHCSR as not verified."""
    probe = usb.attach("stlink-v2-slow", "spin", lockstep=False)
    with Server("adapter driver st-link", STM32F4, "adapter speed 4000", env=usb.env) as server:
        probe.sim.clear()
        status = sample(server, 300, "-method halt -budget 50")
    truth = probe.sim.truth()
    assert status["stopped_percent"] / 100 * status["elapsed"] > 0.6 * truth["stopped_seconds"]


def test_time_before_the_first_sample_after_a_resume_has_a_row_of_its_own(usb):
    probe = usb.attach("stlink-v2", "caller_of_host", halted=True)
    with serve(usb, probe) as server:
        server.rpc("arm semihosting enable; profile start; resume")
        wait_until(lambda: probe.sim.truth()["halts"] > 5)
        server.rpc("profile stop")
        assert ranking(server, probe)["[unsampled]"] > 0
