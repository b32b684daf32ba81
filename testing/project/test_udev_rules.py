"""The udev rules let users open every probe that ocdprof can drive."""
import re
from fnmatch import fnmatchcase

import pytest

from harness.paths import TOP
from harness.probe_runs import STOCK_SCRIPTS

RULES = [line for line in (TOP / "contrib/60-ocdprof.rules").read_text().splitlines()
         if not line.startswith("#")]
SERIAL_PORT = ("0403", "6001")  # an FT232R has no MPSSE


def is_granted(**attributes):
    return any(all(any(fnmatchcase(attributes.get(name, ""), choice) for choice in glob.split("|"))
                   for name, glob in re.findall(r'ATTRS{(\w+)}=="([^"]*)"', rule))
               for rule in RULES if 'GOTO="ocdprof_grant"' in rule)


def test_every_ftdi_id_in_openocd_s_files_is_granted():
    ids = {pair for file in STOCK_SCRIPTS.rglob("*.cfg")
           for line in re.findall(r"^\s*ftdi.vid_pid(.*)", file.read_text("latin-1"), re.MULTILINE)
           for pair in re.findall(r"0x(\w{4})\s+0x(\w{4})", line.lower())}
    assert len(ids) > 30
    assert {(vendor, product) for vendor, product in ids
            if not is_granted(idVendor=vendor, idProduct=product)} == {SERIAL_PORT}


@pytest.mark.parametrize("model", ["debugprobe", "orbtrace", "wch-link", "stlink-v3", "jlink"])
def test_each_kind_of_probe_is_granted(usb, model):
    probe = usb.attach(model).describe()
    assert is_granted(idVendor=f"{probe['vendor_id']:04x}", idProduct=f"{probe['product_id']:04x}",
                      product=probe["product"])


def test_the_user_at_the_machine_needs_no_group():
    """udev drops a whole line whose group does not exist."""
    assert [rule for rule in RULES if "uaccess" in rule and "GROUP" not in rule]
