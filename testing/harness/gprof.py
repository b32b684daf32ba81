"""The flat profile that arm-none-eabi-gprof makes of a firmware's gmon file."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from harness.gmon import ARM, Machine

ROW = re.compile(r"^ *([\d.]+) +([\d.]+) +([\d.]+) .* (\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class FlatProfile:
    """Without the functions that have no time. gprof prints two decimals."""
    total: float
    percents: dict[str, float]
    seconds: dict[str, float]


def flat_profile(elf: Union[str, Path], gmon: Union[str, Path], machine: Machine = ARM
                 ) -> FlatProfile:
    rows = [(name, float(percent), float(cumulative), float(seconds))
            for percent, cumulative, seconds, name in ROW.findall(machine.gprof("-p", elf, gmon))
            if float(percent) > 0]
    return FlatProfile(total=max((cumulative for _, _, cumulative, _ in rows), default=0),
                       percents={name: percent for name, percent, _, _ in rows},
                       seconds={name: seconds for name, _, _, seconds in rows})
