"""The config files of the installed OpenOCD load as they do in OpenOCD itself."""
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness.clients import PATIENCE
from harness.ocdprof import run
from harness.paths import OPENOCD

ADAPTERS = {"cmsis-dap", "ftdi", "hla", "jlink", "st-link"}
CORES = {"cortex_m", "hla_target", "cortex_a", "cortex_r4", "aarch64", "riscv", "mem_ap", "ls1_sap"}
OTHER_HLA_PROBES = re.compile("nulink|ti-icdi|ti_[de]k-tm4c")  # by the files that they source

# Loads each file in a fork, which costs far less than starting the program anew, and prints
# what came of it. A file that calls `init` would look for hardware, so it counts as failed.
SURVEY = r"""
proc init {} {error "calls init"}
proc describe {file driver} {
    if {$driver ne ""} {adapter driver $driver}
    uplevel #0 [list script $file]
    set facts [list [adapter name]]
    foreach target [target names] {
        lappend facts $target [$target cget -type] [$target cget -endian]
    }
    return $facts
}
proc survey {cases} {
    foreach {file driver} $cases {
        set child [os.fork]
        if {$child == 0} {
            set failed [catch {describe $file $driver} facts]
            puts "\nsurveyed|$file|$failed|[string map {\n { }} $facts]"
            flush stdout
            kill SIGKILL [pid]
        }
        wait $child
    }
}
"""


def survey_flags(cases):
    words = " ".join(f"{{{file}}} {{{driver}}}" for file, driver in cases.items())
    Path("survey.tcl").write_text(f"{SURVEY}\nsurvey {{{words}}}\n")
    return ["-f", "survey.tcl", "-c", "shutdown"]


def outcomes(output):
    rows = [line.split("|", 3) for line in output.splitlines() if line.startswith("surveyed|")]
    return {file: facts.split() if failed == "0" else facts for _, file, failed, facts in rows}


def loaded_by_openocd(scripts):
    """Each file's driver and facts. One that names no adapter gets the first that suits it."""
    left = [str(path.relative_to(scripts)) for folder in ("interface", "target", "board")
            for path in sorted((scripts / folder).rglob("*.cfg"))]
    loaded = {}
    for driver in "", "cmsis-dap", "ftdi":
        result = subprocess.run([OPENOCD, *survey_flags(dict.fromkeys(left, driver))], text=True,
                                capture_output=True, errors="replace", timeout=PATIENCE, check=True)
        loaded |= {file: (driver, facts) for file, facts in outcomes(result.stdout).items()
                   if isinstance(facts, list) and facts[0] != "undefined"}
        left = [file for file in left if file not in loaded]
    return loaded


def in_scope(scripts, file, facts):
    types = set(facts[2::3])
    if facts[0] == "hla" and OTHER_HLA_PROBES.search((scripts / file).read_text()):
        return False
    return facts[0] in ADAPTERS and (not types or bool(types & CORES))


def test_adapters_and_targets_are_those_of_openocd():
    scripts = Path(shutil.which(OPENOCD)).resolve().parents[1] / "share/openocd/scripts"
    cases = {file: case for file, case in loaded_by_openocd(scripts).items()
             if in_scope(scripts, file, case[1])}
    folders = Counter(Path(file).parts[0] for file in cases)
    assert folders["interface"] >= 92 and folders["target"] >= 159 and len(cases) >= 448

    ours = run("-s", scripts, *survey_flags({file: case[0] for file, case in cases.items()}))
    assert outcomes(ours.stdout) == {file: case[1] for file, case in cases.items()}
