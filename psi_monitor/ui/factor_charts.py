"""The data for the charts on a factor's page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from psi_core.explain import Explanation
from psi_core.history.incidents import IncidentSummary
from psi_core.history.results import Selection, read_results
from psi_core.report.detail import compressed, segment_data, series_data, time_axis
from psi_core.report.scope import Scope
from psi_core.report.series import Stretch, entries_of, stretches
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.windows.reading import judge_windows
from psi_core.windows.sums import WindowResult
from psi_core.wording import Language, say, shown_label
from psi_monitor.ui.addresses import Addresses


@dataclass(frozen=True)
class FactorCharts:
    judge: Judge
    scope: Scope
    links: Addresses
    language: Language

    def chart_data(
        self, factor: str, segment: Segment, incidents: Sequence[IncidentSummary], explanation: Explanation | None
    ) -> dict[str, Any]:
        """What ui.js hands to the report's `factorFigures`."""
        judge, scope = self.judge, self.scope
        totals = Selection.totals(scope.monitor, scope.start, scope.end, [factor])
        stored = read_results(judge.history, replace(totals, comparisons=judge.comparisons, segments=segment != TOTAL))
        series = stretches(scope, judge, entries_of(judge.judge([r for r in stored if r.segment == segment])))
        detail = series_data(scope, factor, series, incidents, self.language)
        if explanation:
            detail["usual"] = self._usual(series, explanation)
        return {
            "axis": time_axis(scope),
            "detail": compressed(detail),
            "focus": self._focus(explanation) if explanation else {},
            "address": self.links.factor(scope.monitor.name, factor, segment=str(segment) if segment.column else None),
        }

    def _focus(self, explanation: Explanation) -> dict[str, Any]:
        """The bins and the segments of the period or window that is explained."""
        judge, links, language, result = self.judge, self.links, self.language, explanation.result
        parts: list[Any] = [part for cause in explanation.causes for part in cause.results.values()]
        judged = judge_windows(judge, parts) if isinstance(result, WindowResult) else judge.judge(parts)
        segments = segment_data(explanation, {j.result.segment: j for j in judged}, language)
        names = [say("report.baseline", language), str(result.period)]
        if isinstance(result, WindowResult):
            names = [str(result.against.window) if result.against else names[0], str(result.coverage.window)]
        bins = [
            {
                "label": shown_label(b.label, language),
                "before": b.baseline_share,
                "now": b.current_share,
                "drift": round(100 * b.share),
            }
            for b in result.bin_results
            if b.baseline_count or b.current_count
        ]
        place = {**links.query, "monitor": judge.monitor.name, "name": result.factor}
        for line in segments:
            line["address"] = links.to("factor", **place | {"segment": str(Segment(line["column"], line["key"]))})
        return {"names": names, "bins": bins, "segments": segments}

    def _usual(self, series: Sequence[Stretch], explanation: Explanation) -> dict[str, Any] | None:
        """The share of the bin that moved most, and the range that it keeps to in ordinary periods."""
        result = explanation.result
        results = [e.result for s in series for e in s.entries if e.result.version.version == result.version.version]
        top = int(result.measures.drift_shares.argmax())
        found: dict[date, tuple[float, ...]] = {}
        for each, context in zip(results, self.judge.contexts_of(results), strict=True):
            if context and context.usual:
                found[each.period] = (
                    each.current.bins[top] / each.rows,
                    *context.usual.range_of(top, each.period, each.rows),
                )
        if not found:
            return None
        lines = {
            name: [round(found[column][i], 4) if column in found else None for column in self.scope.columns]
            for i, name in enumerate(("shares", "lows", "highs"))
        }
        return {"label": shown_label(result.binning.bins[top].label, self.language), **lines}
