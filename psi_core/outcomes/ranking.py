"""A score's AUC and KS, and its mean in each band. The warehouse works them out and returns a line for each."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from psi_core.baselines.imported import sentinels_of
from psi_core.outcomes.labels import BAD, GOOD, UNKNOWN, Labelled
from psi_core.stats.bins import Binning
from psi_core.stats.grid import Grid
from psi_core.stats.performance import Ranking
from psi_core.stats.precision import Reach
from psi_core.stats.segments import POOLED_SEGMENT, Segment
from psi_core.warehouse.counting import Slice, Split

_BY_SLICE = "PARTITION BY psi_cohort, psi_segment"
_SO_FAR = f"{_BY_SLICE} ORDER BY psi_level ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
# The larger of a level's share of the goods and its share of the bads, times all goods and all bads.
_LARGER_SHARE = "CASE WHEN psi_g * psi_bads > psi_b * psi_goods THEN psi_g * psi_bads ELSE psi_b * psi_goods END"
_MANY_ROWS, _STEPS = 200_000, 2**15
# A level that merges scores moves KS by at most that share, and all of them move AUC by at most half of it.
_MOST_MERGED = 0.0015


class ScoredRows:
    """The rows that have an outcome and a score that is no sentinel. `segments` are the split's, or the total."""

    def __init__(
        self, rows: Labelled, column: str, binning: Binning, segments: Sequence[Segment], split: Split | None
    ) -> None:
        self._rows, self._binning = rows, binning
        self._segments = list(dict.fromkeys([*segments, Segment(segments[0].column, POOLED_SEGMENT)]))
        number = rows.column(column).number()
        self._score = number.named("psi_score")
        sentinels = [self._score.within(Reach(value, value)) for value in sentinels_of(binning)]
        unwanted = " OR ".join([self._score.missing(), f"psi_outcome = {UNKNOWN}", *sentinels])
        selected = (
            f"{rows.cohort} AS psi_cohort, {self._segment_number(split)} AS psi_segment,"
            f" {number.sql} AS psi_score, {rows.labels.sql} AS psi_outcome"
        )
        rest = rows.rest_for(selected, None) + rows.engine.fence
        self._from = f"FROM (SELECT {selected} {rest}) psi_rows WHERE NOT ({unwanted})"

    def _segment_number(self, split: Split | None) -> str:
        """Rows are matched to segments by the same SQL that counted them."""
        if split is None:
            return "0"
        places = {segment: i for i, segment in enumerate(self._segments)}
        whens = [f"WHEN {n} THEN {places[segment]}" for n, segment in split.segments.items() if segment in places]
        pooled = places[Segment(split.column, POOLED_SEGMENT)]
        return f"CASE ({split.sql}) {' '.join(whens)} ELSE {pooled} END" if whens else str(pooled)

    def rankings(self, known: int, *, higher_is_safer: bool) -> dict[Slice, Ranking]:
        """`known` is about how many rows there are. Sorting millions of distinct scores is slow, so near ones tie."""
        extent, sums = self._binning.extent, None
        if known > _MANY_ROWS and self._score.type.is_float and extent and extent[0] < extent[1]:
            sums = self._sums(f"FLOOR(psi_score / {self._rows.engine.double((extent[1] - extent[0]) / _STEPS)})")
        if sums is None or any(merged > _MOST_MERGED * goods * bads for _, _, goods, bads, *_, merged in sums):
            sums = self._sums("psi_score")
        return {
            (int(cohort), self._segments[int(segment)]): ranking_from(*figures, higher_is_safer=higher_is_safer)
            for cohort, segment, *figures, _ in sums
            if figures[0] and figures[1]
        }

    def _sums(self, level: str) -> list[list[float]]:
        """Scores of one `level` tie. The last sum of each slice tells how much one level has merged."""
        engine = self._rows.engine
        goods, bads = (engine.to_double(engine.count_if(f"psi_outcome = {label}")) for label in (GOOD, BAD))
        rows = f"SELECT psi_cohort, psi_segment, psi_score, psi_outcome, {level} AS psi_level {self._from}"
        values = (
            f"SELECT psi_cohort, psi_segment, psi_level, {goods} AS psi_g, {bads} AS psi_b,"
            f" CASE WHEN MIN(psi_score) < MAX(psi_score) THEN 1 ELSE 0 END AS psi_mixed"
            f" FROM ({rows}) psi_levels GROUP BY psi_cohort, psi_segment, psi_level"
        )
        running = (
            f"SELECT psi_cohort, psi_segment, psi_g, psi_b, psi_mixed,"
            f" SUM(psi_g) OVER ({_SO_FAR}) AS psi_gs, SUM(psi_b) OVER ({_SO_FAR}) AS psi_bs,"
            f" SUM(psi_g) OVER ({_BY_SLICE}) AS psi_goods, SUM(psi_b) OVER ({_BY_SLICE}) AS psi_bads"
            f" FROM ({values}) psi_values"
        )
        # The goods and the bads below a value, with those that tie counted as half.
        goods_below, bads_below = "(psi_gs - psi_g / 2)", "(psi_bs - psi_b / 2)"
        sql = (
            f"SELECT psi_cohort, psi_segment, SUM(psi_g), SUM(psi_b), SUM(psi_g * {bads_below}),"
            f" SUM(psi_g * {bads_below} * {bads_below}), SUM(psi_b * {goods_below} * {goods_below}),"
            f" MAX(ABS(psi_gs * psi_bads - psi_bs * psi_goods)),"
            f" MAX(psi_mixed * {_LARGER_SHARE})"
            f" FROM ({running}) psi_running GROUP BY psi_cohort, psi_segment"
        )
        return [list(map(float, line)) for line in self._rows.query(sql)]

    def means(self) -> dict[Slice, tuple[float | None, ...]]:
        """The mean score in each bin."""
        grid = Grid(self._binning, self._score.type.storage)
        *bands, last = (n.bins.index(1) for n in grid.counts(np.eye(len(grid.cuts) + 1, grid.size, dtype=np.int64)))
        whens = [f"WHEN {self._score.before(cut)} THEN {i}" for cut, i in zip(grid.cuts, bands, strict=True)]
        band = f"CASE {' '.join(whens)} ELSE {last} END" if whens else str(last)
        rows = f"SELECT psi_cohort, psi_segment, {band} AS psi_band, psi_score {self._from}"
        sql = (
            f"SELECT psi_cohort, psi_segment, psi_band, AVG({self._rows.engine.to_double('psi_score')})"
            f" FROM ({rows}) psi_bands GROUP BY psi_cohort, psi_segment, psi_band"
        )
        found: dict[Slice, dict[int, float]] = {}
        for cohort, segment, index, mean in self._rows.query(sql):
            found.setdefault((int(cohort), self._segments[int(segment)]), {})[int(index)] = float(mean)
        return {key: tuple(means.get(i) for i in range(len(self._binning.bins))) for key, means in found.items()}


def ranking_from(
    goods: float, bads: float, pairs: float, by_goods: float, by_bads: float, gap: float, *, higher_is_safer: bool
) -> Ranking:
    """`pairs` have the good above the bad. `by_goods` and `by_bads` sum the squares of how many each row outranks."""
    auc = pairs / goods / bads
    spread_of_goods = by_goods / goods / bads**2 - auc**2
    spread_of_bads = by_bads / bads / goods**2 - (1 - auc) ** 2
    variance = spread_of_goods / max(goods - 1, 1) + spread_of_bads / max(bads - 1, 1)
    return Ranking(
        int(goods), int(bads), auc if higher_is_safer else 1 - auc, sqrt(max(variance, 0)), gap / goods / bads
    )
