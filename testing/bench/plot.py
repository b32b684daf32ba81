"""Draws rates against the wire's clock, one panel for each probe."""
from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

COLUMNS = 3
STYLES = {
    "ceiling": {"color": "#bbbbbb", "linewidth": 5},
    "ocdprof": {"color": "#0b62c4", "marker": "o"},
    "OpenOCD": {"color": "#d1600a", "marker": "s", "linestyle": "--"},
}


@dataclass(frozen=True)
class Panel:
    title: str
    rates: dict[float, dict[str, float]]  # by MHz, then by the names in STYLES


def draw(panels: list[Panel], title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 6), layout="constrained")
    grid = figure.subplots(-(-len(panels) // COLUMNS), COLUMNS, sharey=True, squeeze=False)
    for panel, axes in zip(panels, grid.flat):
        for name, style in STYLES.items():
            axes.loglog(list(panel.rates), [rates[name] for rates in panel.rates.values()],
                        label=name, **style)
        axes.set_title(panel.title, fontsize="medium")
        axes.set_xticks(list(panel.rates), [f"{clock:g}" for clock in panel.rates])
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    grid.flat[0].legend()
    figure.suptitle(title)
    figure.supxlabel("Clock in MHz", fontsize="medium")
    figure.supylabel("Samples a second", fontsize="medium")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ocdprof"}):
        figure.savefig(path, metadata={"Date": None})
