"""What the clients sent, what came back, and what the server has promised to keep."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

import numpy as np

BUSY = 429
# In place of a status, when the connection failed.
NO_ANSWER = 0
# Memory is flat if the last third of the run takes no more than this over the middle third. The first third is
# left out: caches fill in it.
GROWTH_SHARE = 0.05


@dataclass
class Ledger:
    """`kept` and `removed` are the paths of what the server said it had stored, and had removed."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    statuses: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    faults: Counter[str] = field(default_factory=Counter)
    kept: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    memory_mb: list[float] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, call: str, status: int, seconds: float, detail: str = "") -> None:
        with self._lock:
            self.statuses[call][status] += 1
            if 200 <= status < 300:
                self.seconds[call].append(seconds)
            elif status != BUSY:
                self.faults[f"{call}: {status or 'no answer'}: {detail[:200]}"] += 1

    def fault(self, what: str) -> None:
        with self._lock:
            self.faults[what] += 1

    def judge_memory(self) -> str:
        middle, last = (median(third) for third in np.array_split(self.memory_mb, 3)[1:])
        change = (
            f"{middle:.0f} MB in the middle third and {last:.0f} MB in the last ({last / middle - 1:+.1%})"
        )
        if last > middle * (1 + GROWTH_SHARE):
            self.fault(f"Memory is not flat: {change}")
        tenths = [f"{median(tenth):.0f}" for tenth in np.array_split(self.memory_mb, 10) if len(tenth)]
        return (
            f"Memory, MB by tenth of the run: {', '.join(tenths)}. Peak {max(self.memory_mb):.0f}; {change}."
        )

    def table(self) -> str:
        rows = ["| Call | Statuses | Median ms | 95% | Slowest |", "|---|---|---|---|---|"]
        for call, statuses in sorted(self.statuses.items()):
            counts = ", ".join(f"{status or 'none'}: {count:,}" for status, count in sorted(statuses.items()))
            times = np.percentile(self.seconds[call] or [np.nan], [50, 95, 100]) * 1000
            rows.append(f"| {call} | {counts} | {' | '.join(f'{ms:,.0f}' for ms in times)} |")
        return "\n".join(rows)
