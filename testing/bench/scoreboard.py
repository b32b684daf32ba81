"""Prints each measured figure beside its target, and counts the misses."""


class Scoreboard:
    def __init__(self, title: str, *, only_misses: bool = False) -> None:
        self.misses = 0
        self._only_misses = only_misses
        print(f"\n== {title}")

    def heading(self, text: str) -> None:
        print(f"\n{text}")

    def show(self, name: str, value: float, unit: str = "", verdict: str = "") -> None:
        """A figure that has no target of its own."""
        digits = 0 if abs(value) >= 1000 else 2
        print(f"  {name:<52}{value:>12,.{digits}f} {unit:<10} {verdict}".rstrip(), flush=True)

    def at_least(self, name: str, value: float, target: float, unit: str = "") -> None:
        self._judge(name, value, unit, f"at least {target:,g}", value >= target)

    def at_most(self, name: str, value: float, target: float, unit: str = "") -> None:
        self._judge(name, value, unit, f"at most {target:,g}", value <= target)

    def _judge(self, name: str, value: float, unit: str, target: str, met: bool) -> None:
        self.misses += not met
        if not (met and self._only_misses):
            self.show(name, value, unit, f"{target}: {'met' if met else 'MISSED'}")

    def exit_status(self) -> int:
        print(f"\n{self.misses} missed")
        return int(self.misses > 0)
