"""Where the sources and the installed programs are."""
import os
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "doc").glob("*.md"))]
BUILD = TOP / "build" / os.environ.get("OCDPROF_BUILD", "check")
PREFIX = BUILD / "prefix"
OCDPROF = Path(os.environ.get("OCDPROF_PROGRAM", PREFIX / "bin" / "ocdprof"))
LOCKSTEP = BUILD / "ocdprof-lockstep"  # on the clock of a simulator with host_clock=True
SIMULATOR = PREFIX / "bin" / "ocdprof-sim"
OPENOCD = os.environ.get("OPENOCD", "openocd")
