"""Where the sources and the installed programs are."""
import os
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "doc").glob("*.md"))]
BUILD = TOP / "build" / os.environ.get("OCDPROF_BUILD", "check")
PREFIX = BUILD / "prefix"
OCDPROF = PREFIX / "bin" / "ocdprof"
SIMULATOR = PREFIX / "bin" / "ocdprof-sim"
OPENOCD = os.environ.get("OPENOCD", "openocd")
