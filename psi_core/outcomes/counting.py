"""Counts goods and bads on factors' frozen bins, for several cohorts in one pass."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from psi_core.baselines.counting import baseline_segments
from psi_core.config.models import ModelConfig
from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion
from psi_core.outcomes.labels import LABELS, Labelled, Labels
from psi_core.outcomes.ranking import ScoredRows
from psi_core.stats.bins import Counts
from psi_core.stats.performance import OutcomeCounts, Ranking
from psi_core.stats.segments import MISSING_SEGMENT, POOLED_SEGMENT, TOTAL, Segment
from psi_core.warehouse.counting import Slice, Split, Wanted, count
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source, Spans

# By factor, then by the cohort's position and the segment. What has no rows is absent, and so is a factor that failed.
CountedCohorts = dict[str, dict[Slice, OutcomeCounts]]


def count_cohorts(
    monitor: Monitor, source: Source, labels: Labels, cohorts: Spans, versions: Mapping[str, BaselineVersion]
) -> CountedCohorts:
    """Each factor is counted on its own model's rows."""
    found: CountedCohorts = {}
    for where, names in monitor.by_rows(versions).items():
        rows = Labelled(narrowed(source, where), labels, cohorts)
        part = count_rows(monitor, rows, [versions[name] for name in names])
        found |= part
    return found


def count_rows(monitor: Monitor, rows: Labelled, versions: Sequence[BaselineVersion]) -> CountedCohorts:
    wanted = {v.factor: Wanted(monitor.config.column(v.factor), v.binning) for v in versions}
    segments = baseline_segments(monitor, versions)
    counted = count(rows, rows.spans, wanted, segments)
    failed = {failure.name for failure in counted.failures if failure.scope == "factor"}
    found = {}
    for name in wanted.keys() - failed:
        counts = by_outcome(counted.counts.get(name, {}), segments)
        if (model := monitor.model_scored_by(name)) and wanted[name].binning.kind == "numeric":
            counts = rows.retrying(partial(_with_ranking, rows, model, wanted[name], counts, counted.splits))
        found[name] = counts
    return found


def by_outcome(slices: Mapping[Slice, Counts], known: Mapping[str, Mapping[str, int]]) -> dict[Slice, OutcomeCounts]:
    # A new value may be pooled among the goods and named among the bads. Then it is pooled among both.
    pooling = {segment.column for _, segment in slices if segment.key == POOLED_SEGMENT}
    lines: dict[Slice, np.ndarray] = {}
    for (position, segment), counts in slices.items():
        cohort, label = divmod(position, len(LABELS))
        is_new = segment.column in pooling and segment.key not in (MISSING_SEGMENT, *known[segment.column])
        key = cohort, Segment(segment.column, POOLED_SEGMENT) if is_new else segment
        lines.setdefault(key, np.zeros((len(LABELS), len(counts.bins)), int))[label] += counts.bins
    return {key: OutcomeCounts.from_list([*by_label.tolist(), None, ()]) for key, by_label in lines.items()}


def _with_ranking(
    rows: Labelled, model: ModelConfig, score: Wanted, counts: Mapping[Slice, OutcomeCounts], splits: Sequence[Split]
) -> dict[Slice, OutcomeCounts]:
    by_column: dict[str, set[Segment]] = defaultdict(set)
    for _, segment in counts:
        by_column[segment.column].add(segment)
    rankings: dict[Slice, Ranking] = {}
    means: dict[Slice, tuple[float | None, ...]] = {}
    known = sum(n.known for (_, segment), n in counts.items() if segment == TOTAL)
    for column, segments in by_column.items():
        split = next((each for each in splits if each.column == column), None)
        scored = ScoredRows(rows, score.column, score.binning, sorted(segments), split)
        rankings |= scored.rankings(known, higher_is_safer=model.higher_is_safer)
        if model.probability:
            means |= scored.means()
    return {key: replace(n, ranking=rankings.get(key), predicted=means.get(key, ())) for key, n in counts.items()}
