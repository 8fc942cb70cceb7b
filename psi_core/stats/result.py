"""One factor's drift: its PSI and the bins behind it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats import display
from psi_core.stats.bins import BinKind, Binning, Counts
from psi_core.stats.labels import RARE_VALUE
from psi_core.stats.measures import Measures
from psi_core.stats.severity import Severity, Thresholds
from psi_core.wording import Phrase, phrase, say
from psi_core.wording.formats import precise_psi

if TYPE_CHECKING:
    import pandas as pd


class BinResult(NamedTuple):
    label: str
    kind: BinKind | Literal["rare"]
    baseline_count: int
    current_count: int
    contribution: float
    share: float
    rank: int
    baseline_share: float
    current_share: float

    @property
    def masked(self) -> BinResult:
        """As a message may show it: a value that few rows share is not named."""
        is_rare = self.kind in ("category", "value") and max(self.baseline_count, self.current_count) < MIN_NAMED_ROWS
        return self._replace(label=RARE_VALUE, kind="rare") if is_rare else self

    @property
    def change(self) -> Phrase:
        return phrase("term.change", before=self.baseline_share, now=self.current_share)


@dataclass(frozen=True, repr=False)
class Result:
    factor: str | None
    binning: Binning
    baseline: Counts
    current: Counts
    epsilon: float | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.baseline.bins, self.current.bins, self.epsilon)

    @cached_property
    def psi(self) -> float:
        return float(self.measures.psi)

    @property
    def severity(self) -> Severity:
        return self.thresholds.severity(self.psi)

    @cached_property
    def p_value(self) -> float:
        return float(self.measures.p_value)

    @property
    def sampling_psi(self) -> float:
        """What sampling alone adds to the PSI, on average."""
        filled = sum(map(any, zip(self.baseline.bins, self.current.bins, strict=True)))
        return (filled - 1) * (1 / self.baseline.rows + 1 / self.rows)

    @property
    def rows(self) -> int:
        return self.current.rows

    @property
    def missing_rate(self) -> float:
        return self.current.missing / self.rows

    @property
    def kl_current_baseline(self) -> float:
        return float(self.measures.kl_current_baseline)

    @property
    def kl_baseline_current(self) -> float:
        return float(self.measures.kl_baseline_current)

    @property
    def js_distance(self) -> float:
        return float(self.measures.js_distance)

    @property
    def ks(self) -> float:
        return float(self.measures.ks)

    @cached_property
    def bin_results(self) -> list[BinResult]:
        """In their natural order. The invalid bin is listed only where it holds rows."""
        measures, bins = self.measures, self.binning.bins
        before, now = self.baseline.bins, self.current.bins
        listed = [i for i, b in enumerate(bins) if b.kind != "invalid" or before[i] or now[i]]
        terms, drift = measures.contributions.tolist(), measures.drift_shares.tolist()
        shares = np.transpose(measures.shares).tolist()
        ranks = {i: rank for rank, i in enumerate(sorted(listed, key=lambda i: -terms[i]), 1)}
        return [
            BinResult(bins[i].label, bins[i].kind, before[i], now[i], terms[i], drift[i], ranks[i], *shares[i])
            for i in listed
        ]

    @property
    def bins(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.bin_results)

    def forget_measures(self) -> None:
        """They take ten times the memory of the counts, and are worked out again when next asked for."""
        for name in ("measures", "bin_results"):
            vars(self).pop(name, None)

    def top_bins(self, limit: int = 3) -> list[BinResult]:
        return sorted((b for b in self.bin_results if b.contribution > 0), key=lambda b: b.rank)[:limit]

    def attribution(self, limit: int = 3) -> list[str]:
        """The bins behind the drift, in words, largest first."""
        factor = phrase("term.bin.factor", factor=self.factor) if self.factor else ""
        return [
            say("term.bin", "en", label=b.label, factor=factor, share=b.share, change=b.change)
            for b in self.top_bins(limit)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "monitor": None,
            "period": None,
            "factor": self.factor,
            "segment": None,
            "comparison": "baseline",
            "psi": self.psi,
            "severity": self.severity,
            "p_value": self.p_value,
            "rows": self.rows,
            "baseline_version": 1,
            "baseline_rows": self.baseline.rows,
            "missing_rate": self.missing_rate,
            "kl_current_baseline": self.kl_current_baseline,
            "kl_baseline_current": self.kl_baseline_current,
            "js_distance": self.js_distance,
            "ks": self.ks,
            "epsilon": self.epsilon,
            "rows_below_range": self.current.below,
            "rows_above_range": self.current.above,
            "other_values": dict(self.current.others),
            "bins": [b._asdict() for b in self.bin_results],
        }

    @property
    def headline(self) -> str:
        name = f"{self.factor}: " if self.factor else ""
        return f"{name}PSI {precise_psi(self.psi)}, {self.severity} (p = {self.p_value:.2g}, {self.rows:,} rows)"

    def __repr__(self) -> str:
        others = [f"outside the baseline's bins: {v} ({n:,} rows)" for v, n in self.current.others.items()]
        return "\n  ".join([self.headline, *self.attribution(), *others])

    def _repr_html_(self) -> str:
        bars = [(b.label, b.baseline_share, b.current_share, b.share) for b in self.bin_results]
        return display.bin_chart(self.headline, bars)


def score_together(results: Iterable[Result]) -> None:
    """Works out many results' PSI and p-value at once, which changes none of them and is many times faster."""
    for group, measures in _alike(results):
        for result, psi, p_value in zip(group, measures.psi.tolist(), measures.p_value.tolist(), strict=True):
            vars(result).update(psi=psi, p_value=p_value)


def measure_together(results: Iterable[Result]) -> None:
    """The same for all the other measures, and the bins' contributions."""
    for group, measures in _alike(results):
        for result, line in zip(group, measures.lines(), strict=True):
            vars(result)["measures"] = line


def _alike(results: Iterable[Result]) -> Iterator[tuple[list[Result], Measures]]:
    alike: dict[tuple[int, float | None], list[Result]] = {}
    for result in results:
        alike.setdefault((len(result.current.bins), result.epsilon), []).append(result)
    for (_, epsilon), group in alike.items():
        yield group, Measures([r.baseline.bins for r in group], [r.current.bins for r in group], epsilon)
