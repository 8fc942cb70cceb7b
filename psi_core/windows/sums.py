"""Adds periods' counts up into a window's result. Every reader gets a month's figure from here. Pure."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from psi_core.config.periods import Calendar
from psi_core.grouping import group_by
from psi_core.history.results import StoredResult
from psi_core.stats.approvals import Approvals, Share, together
from psi_core.stats.bins import Bin, Counts, total
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL, Segment
from psi_core.windows.window import Window
from psi_core.wording import Phrase, phrase


@dataclass(frozen=True)
class Coverage:
    """How much of a window a sum holds."""

    window: Window
    calendar: Calendar
    periods: Sequence[date]
    """Those that were summed, in order."""
    new_cutoff_from: date | None
    """Where the cut-off changed among them: the first period at the last one, from which the pass rate is."""

    @property
    def expected(self) -> int:
        return len(self.window.periods(self.calendar))

    @property
    def is_whole(self) -> bool:
        return len(self.periods) == self.expected

    @property
    def days(self) -> Window:
        return Window(self.periods[0], self.calendar.last_day(self.periods[-1]))

    @property
    def in_words(self) -> Phrase:
        if self.is_whole:
            return phrase(f"explain.count.{self.calendar.length}", count=self.expected)
        return phrase(f"explain.some.{self.calendar.length}", some=len(self.periods), all=self.expected)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": str(self.window),
            "first_day": self.days.first.isoformat(),
            "last_day": self.days.last.isoformat(),
            "periods_summed": len(self.periods),
            "periods": self.expected,
        }


@dataclass(frozen=True, repr=False, kw_only=True)
class WindowResult(StoredResult):
    """Its `period` is the window's first day, and its `baseline` the counts that it is compared with."""

    coverage: Coverage
    against: Coverage | None = None
    """None: the baseline."""
    against_segments: Mapping[str, Mapping[str, Counts]] = field(default_factory=dict)
    """The other window's counts by segment column and key."""
    window_approvals: Approvals

    @property
    def approvals(self) -> Approvals:
        return self.window_approvals

    @property
    def cutoff_notes(self) -> list[Phrase]:
        """What must be said beside a pass rate that is of only part of a window."""
        return [
            phrase("explain.new_cutoff", window=str(side.window), day=side.new_cutoff_from)
            for side in (self.against, self.coverage)
            if side and side.new_cutoff_from
        ]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "comparison": str(self.against.window) if self.against else "baseline",
            "window": self.coverage.to_dict(),
            "against": self.against and self.against.to_dict(),
        }


def reference_segments(result: StoredResult) -> Mapping[str, Mapping[str, Counts]]:
    """The counts that a result is compared with, by segment column and key."""
    return result.against_segments if isinstance(result, WindowResult) and result.against else result.version.segments


def of_segment(sums: Iterable[WindowResult], segment: Segment) -> list[WindowResult]:
    """Between two windows, only if both have it."""
    column, key = segment
    own = [r for r in sums if r.segment == segment]
    return [r for r in own if not (column and r.against) or key in r.against_segments.get(column, {})]


def once_each(results: Sequence[StoredResult], window_of: Callable[[date], Hashable]) -> list[StoredResult]:
    """Keeps one baseline version of each factor's period: the newest, unless it has only part of what another has.

    So the few days that are counted again after a refit do not split a month that was whole.
    """
    held: dict[tuple[str, Hashable], dict[int, set[date]]] = {}
    for r in results:
        if r.segment == TOTAL and r.comparison == BASELINE:
            held.setdefault((r.factor, window_of(r.period)), {}).setdefault(r.version.version, set()).add(r.period)
    chosen = {
        (factor, period): number
        for (factor, _), versions in held.items()
        for number, periods in sorted(versions.items())
        if not any(periods < others for others in versions.values())
        for period in periods
    }
    return [r for r in results if chosen.get((r.factor, r.period)) == r.version.version]


def add_up(parts: Sequence[StoredResult], window: Window, calendar: Calendar) -> WindowResult:
    """The parts are one factor's and segment's periods, in order and on the same bins."""
    last, approvals = parts[-1], [part.approvals for part in parts]
    periods = [part.period for part in parts]
    since = periods[[each.cutoff for each in approvals].index(approvals[-1].cutoff)]
    return WindowResult(
        factor=last.factor,
        version=last.version,
        segment=last.segment,
        period=window.first,
        binning=last.binning,
        baseline=last.baseline,
        current=total(part.current for part in parts),
        epsilon=last.epsilon,
        thresholds=last.thresholds,
        coverage=Coverage(window, calendar, periods, since if since > periods[0] else None),
        window_approvals=together(approvals),
    )


def against_baseline(results: Sequence[StoredResult], window: Window, calendar: Calendar) -> list[WindowResult]:
    """The results are of the window's periods, on any versions."""
    return by_version(once_each(results, lambda _: window), window, calendar)


def by_version(results: Iterable[StoredResult], window: Window, calendar: Calendar) -> list[WindowResult]:
    """A sum for each factor, segment and baseline version, those that end latest last. No period may be there twice."""
    groups = group_by(results, lambda r: (r.factor, r.segment, r.version.version))
    return [add_up(parts, window, calendar) for parts in sorted(groups.values(), key=lambda parts: parts[-1].period)]


def against_window(
    earlier: Sequence[StoredResult], later: Sequence[StoredResult], windows: tuple[Window, Window], calendar: Calendar
) -> list[WindowResult]:
    """One factor's total and segments, on the bins that the two windows share most.

    Nothing if they share none, or if they are the same periods, as two days of a weekly monitor's week are.
    """
    before, now = _by_bins(earlier), _by_bins(later)
    shared = [(before[bins], now[bins]) for bins in now if bins in before]
    if not shared or windows[0].periods(calendar) == windows[1].periods(calendar):
        return []
    sides = max(reversed(shared), key=lambda pair: len(pair[0][TOTAL]) * len(pair[1][TOTAL]))
    one_range = len({part.binning.extent for side in sides for part in side[TOTAL]}) == 1
    references = {segment: add_up(parts, windows[0], calendar) for segment, parts in sides[0].items()}
    segments: dict[str, dict[str, Counts]] = {}
    for (column, key), reference in references.items():
        if column:
            segments.setdefault(column, {})[key] = reference.current
    # As against a baseline, a segment that the reference lacks is compared with its whole.
    return [
        replace(
            _compared(references.get(segment, references[TOTAL]), add_up(parts, windows[1], calendar), one_range),
            against_segments=segments,
        )
        for segment, parts in sides[1].items()
    ]


def _by_bins(results: Sequence[StoredResult]) -> dict[tuple[Bin, ...], dict[Segment, list[StoredResult]]]:
    """Versions with the same bins can be added up. Each period counts once, on the newest of them."""
    alike: dict[tuple[Bin, ...], set[int]] = {}
    for number, bins in sorted({r.version.version: r.binning.bins for r in results}.items()):
        alike.setdefault(bins, set()).add(number)
    found: dict[tuple[Bin, ...], dict[Segment, list[StoredResult]]] = {}
    for bins, numbers in alike.items():
        own = [r for r in results if r.version.version in numbers]
        newest = dict(sorted((r.period, r.version.version) for r in own))
        found[bins] = group_by((r for r in own if r.version.version == newest[r.period]), lambda r: r.segment)
    return found


def _compared(before: WindowResult, now: WindowResult, one_range: bool) -> WindowResult:
    counts = [before.current, now.current]
    if not one_range:
        # Rows outside the ranges of two different baselines cannot be compared.
        counts = [side._replace(below=0, above=0) for side in counts]
    passed = before.approvals.passed if before.approvals.cutoff == now.approvals.cutoff else Share()
    approvals = now.approvals._replace(baseline_passed=passed, baseline_approved=before.approvals.approved)
    return replace(now, baseline=counts[0], current=counts[1], against=before.coverage, window_approvals=approvals)
