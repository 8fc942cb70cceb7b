"""An explanation in a few plain sentences, the most telling first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from psi_core.explain.explanation import Cause, Episode, Explanation
from psi_core.history.results import StoredResult
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats.causes import SegmentPart
from psi_core.stats.labels import percent, shown_label
from psi_core.stats.result import BinResult

Say = Callable[..., str]
# Parts of opposite sign offset each other; below this share of the PSI that is only noise.
_OFFSETTING = 0.1
_ONE_SEGMENT = 0.75
RARE_VALUE = "(rare value)"

_WORDS = {
    "stable": ("{factor} is stable: PSI {psi}.", "{factor} 分布稳定，PSI 为 {psi}。"),
    "noise": (
        "{factor} has a PSI of {psi}, but with {rows} rows that is within sampling noise.",
        "{factor} 的 PSI 为 {psi}，但样本仅 {rows} 条，仍在抽样误差范围内。",
    ),
    "few": (
        "{factor} has a PSI of {psi}, but on only {rows} rows, so much of it may be sampling noise.",
        "{factor} 的 PSI 为 {psi}，但样本仅 {rows} 条，其中很大一部分可能是抽样误差。",
    ),
    "mix": (
        "{share} of {factor}'s drift comes from {segment} {verb} from {before} to {now} of rows{rest}.",
        "{factor} 的漂移有 {share} 来自 {segment} 占比由 {before} {verb}至 {now}{rest}。",
    ),
    "grew": ("growing", "升"),
    "shrank": ("shrinking", "降"),
    "steady": ("; within each {column}, {factor} is stable", "；各 {column} 内部 {factor} 保持稳定"),
    "within_one": (
        "{share} of {factor}'s drift is a change within {segment}, not a change in the mix of {column}.",
        "{factor} 的漂移有 {share} 来自 {segment} 内部的变化，而非 {column} 结构变化。",
    ),
    "within_all": (
        "{factor} itself changed, across {column} values: their mix explains {share} of the drift.",
        "{factor} 在多个 {column} 内部都发生了变化，{column} 结构变化仅解释漂移的 {share}。",
    ),
    "offset": (
        "The mix of {column} ({mix}) and changes within it ({within}) pull {factor}'s PSI in opposite directions.",
        "{column} 结构变化（{mix}）与其内部变化（{within}）对 {factor} 的 PSI 影响方向相反。",
    ),
    "step": ("The drift began abruptly in the period of {onset}.", "漂移始于 {onset} 这一期，属于突变。"),
    "gradual": ("The drift has built up gradually since about {onset}.", "漂移自 {onset} 前后开始逐步累积。"),
    "standing": (
        "The drift was already there on {onset}, the earliest period examined.",
        "在可追溯的最早一期（{onset}）漂移已经存在。",
    ),
    "bin": (
        "The {label} bin is {share} of the drift (share of rows {before} → {now}).",
        "{label} 分箱占漂移的 {share}（样本占比 {before} → {now}）。",
    ),
    "new": ("Values outside the baseline's bins: {values}.", "基准分箱之外的取值：{values}。"),
    "impact": (
        "It moves the mean score of {model} by {points} points.",
        "它使模型 {model} 的平均分变化 {points} 分。",
    ),
    "drivers": ("Factors by their shift of the mean score: {values}.", "各因子对平均分的影响：{values}。"),
    "approval": (
        "At the cut-off of {cutoff}, the approval rate goes from {before} to {now}.",
        "按 {cutoff} 的切分点，通过率由 {before} 变为 {now}。",
    ),
    "earlier": (
        "It last drifted from {first} to {last}, with a PSI of up to {psi}. Since that peak, {moves}.",
        "上一次漂移为 {first} 至 {last}，PSI 最高 {psi}。与峰值时相比，{moves}。",
    ),
    "eased": (
        "The drift has eased from a PSI of {psi}. Since that peak, {moves}.",
        "漂移已从 PSI {psi} 的峰值回落。与峰值时相比，{moves}。",
    ),
    "moves": (
        "the {lost} bin went from {lost_then} to {lost_now} of rows, and {won} from {won_then} to {won_now}",
        "{lost} 分箱占比由 {lost_then} 降至 {lost_now}，{won} 由 {won_then} 升至 {won_now}",
    ),
}


def sentences(explanation: Explanation, language: str = "en") -> list[str]:
    def say(key: str, **values: Any) -> str:
        return _WORDS[key][language == "zh"].format(factor=explanation.result.factor, **values)

    return list(_sentences(explanation, say, language))


def _sentences(e: Explanation, say: Say, language: str) -> Iterator[str]:
    result = e.result
    beyond_noise = result.p_value < e.rule.p_value
    drifted = beyond_noise and result.severity != "stable"
    if not drifted or result.rows < e.rule.min_rows:
        doubt = "few" if drifted else "stable" if result.severity == "stable" else "noise"
        yield say(doubt, psi=f"{result.psi:.3f}", rows=f"{result.rows:,}")
    drivers = [f"{factor} {points:+.1f}" for factor, points in e.drivers[:5] if abs(points) >= 0.05]
    if drifted and drivers:
        yield say("drivers", values=", ".join(drivers))
    when = [say(e.onset_shape.shape, onset=e.onset)] if e.onset_shape else []
    if drifted and e.causes:
        pinned, where = _cause(e, _most_telling(e.causes, result.psi), say)
        # That every segment moved alike says less than when they did.
        when.insert(0 if pinned else len(when), where)
    yield from when
    for top in result.top_bins(1) if drifted or e.onset else ():
        shares = {"before": percent(top.baseline_share), "now": percent(top.current_share)}
        yield say("bin", label=_label(top, language), share=percent(top.share), **shares)
    if result.current.others:
        yield say("new", values=", ".join(f"{value} ({rows:,})" for value, rows in result.current.others.items()))
    for model, points in e.impacts.items():
        yield say("impact", model=model, points=f"{points:+z.1f}")
    if cutoff := result.binning.cutoff:
        before, now = (percent(side.approved / side.rows) for side in (result.baseline, result.current))
        yield say("approval", cutoff=f"{cutoff.value:g}", before=before, now=now)
    if e.earlier:
        yield _earlier(e.earlier, result, say, language)


def masked(b: BinResult) -> tuple[str, str]:
    """A bin's label and kind as a message may show them: a value that few rows share is not named."""
    is_rare = b.kind in ("category", "value") and max(b.baseline_count, b.current_count) < MIN_NAMED_ROWS
    return (RARE_VALUE, "rare") if is_rare else (b.label, b.kind)


def _label(b: BinResult, language: str) -> str:
    return shown_label(*masked(b), language)


def _earlier(episode: Episode, result: StoredResult, say: Say, language: str) -> str:
    """Where the rows went after the peak, which is how a recoded value shows."""
    since = replace(episode.result, baseline=episode.result.current, current=result.current)
    ranked = sorted(since.bin_results, key=lambda b: b.current_share - b.baseline_share)
    moves = {}
    for side, b in (("lost", ranked[0]), ("won", ranked[-1])):
        moves[side] = _label(b, language)
        moves[f"{side}_then"], moves[f"{side}_now"] = percent(b.baseline_share), percent(b.current_share)
    facts = {"first": episode.first, "last": episode.last, "psi": f"{episode.result.psi:.2f}"}
    return say("eased" if episode.last == result.period else "earlier", moves=say("moves", **moves), **facts)


def _most_telling(causes: list[Cause], psi: float) -> Cause:
    """A column whose mix explains the drift, or else the one that pins it on a single segment best."""
    if causes[0].mix >= psi / 2:
        return causes[0]
    return max(causes, key=lambda cause: max(map(_concentration, cause.parts)))


def _concentration(part: SegmentPart[str]) -> float:
    return part.within * (1 - part.current_share)


def _cause(e: Explanation, cause: Cause, say: Say) -> tuple[bool, str]:
    """Whether the segments account for the drift, and the sentence."""
    psi, column = e.result.psi, cause.column

    def name(part: SegmentPart[str]) -> str:
        rows = max(part.baseline_share * e.result.baseline.rows, part.current_share * e.result.rows)
        return f"{column}={part.segment if round(rows) >= MIN_NAMED_ROWS else RARE_VALUE}"

    def share(value: float) -> str:
        return percent(min(max(value / psi, 0), 1))

    if min(cause.mix, cause.within) < -_OFFSETTING * psi:
        return False, say("offset", column=column, mix=f"{cause.mix:+.3f}", within=f"{cause.within:+.3f}")
    if cause.mix >= cause.within:
        part = max(cause.parts, key=lambda part: part.mix)
        known = e.result.version.segments[column]
        steady = not any(
            r.severity != "stable" and r.p_value < e.rule.p_value for key, r in cause.results.items() if key in known
        )
        return True, say(
            "mix",
            share=share(min(part.mix, cause.mix)),
            segment=name(part),
            verb=say("grew" if part.current_share > part.baseline_share else "shrank"),
            before=percent(part.baseline_share),
            now=percent(part.current_share),
            rest=say("steady", column=column) if steady else "",
        )
    part = max(cause.parts, key=lambda part: part.within)
    if part.within >= _ONE_SEGMENT * cause.within and part.within / cause.within > part.current_share + 0.1:
        return True, say("within_one", share=share(part.within), segment=name(part), column=column)
    return False, say("within_all", column=column, share=share(cause.mix))
