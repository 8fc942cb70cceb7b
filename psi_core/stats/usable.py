"""Which columns to leave out when the user has not named the factors."""

import re

import numpy as np
import pyarrow.compute as pc

from psi_core.limits import MAX_CATEGORIES
from psi_core.stats.columns import Column, Numbers, as_numbers, category_rows, is_temporal, is_text
from psi_core.stats.identifying import is_identifying
from psi_core.wording import Phrase, phrase

_ID_NAME = re.compile(r"(?i:(^|[_ ])(id|no|key|uuid|phone|mobile))$|[a-z]I[dD]$|(号|编码|ID)$")
_PLACE_OR_KIND = re.compile(r"city|zip|post|region|province|industry|城市|邮政|地区|行业|型号", re.IGNORECASE)
_TIME_DIGITS = r"([01]\d|2[0-3])[0-5]\d[0-5]\d"
_DATE_TEXT = rf"^(19|20)\d\d([-/.年]\d\d?([-/.月]\d\d?日?([ T].*)?|月)|-\d\d|(0[1-9]|1[0-2])[0-3]\d({_TIME_DIGITS})?)$"
_ENOUGH = 20


def holds_dates(column: Column) -> bool:
    """Typed dates, or text or integers such as 20260131 or 20260131093000 that spell them."""
    if is_temporal(column):
        return True
    if not is_text(column):
        values = as_numbers(column[:1000])[0]
        present = values[~np.isnan(values)]
        days = np.where(present < 1e13, present, present // 1e6)
        if not len(days) or days.min() < 19000101 or days.max() > 20991231:
            return False
    names, rows = category_rows(column)
    dated = pc.match_substring_regex(names, _DATE_TEXT).to_numpy(zero_copy_only=False)
    return bool(len(names) and rows[dated].sum() >= 0.95 * rows.sum())


def is_named_like_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def reason_to_leave_out(name: str, column: Column) -> Phrase | None:
    if holds_dates(column):
        return phrase("error.left_out.dates")
    if is_identifying(name, column):
        return phrase("guard.personal")
    named_like_id = is_named_like_id(name)
    if is_text(column):
        names, rows = category_rows(column)
        unique = len(names) >= _ENOUGH and len(names) > 0.95 * rows.sum()
        if unique and np.isnan(as_numbers(names)[0]).mean() > 0.5:
            return phrase("error.left_out.id_or_text")
        is_id = named_like_id and len(names) > MAX_CATEGORIES and not _PLACE_OR_KIND.search(name)
        return phrase("error.left_out.id") if is_id else None
    return phrase("error.left_out.id") if _are_id_numbers(as_numbers(column)[0], named_like_id=named_like_id) else None


def _are_id_numbers(numbers: Numbers, *, named_like_id: bool) -> bool:
    values = numbers[np.isfinite(numbers)]
    if len(values) < _ENOUGH:
        return False
    low, high = float(values.min()), float(values.max())
    # Without a telling name: a row counter, or numbers as long as a phone's that never repeat.
    may_be_counter = len(values) > 1000 and len(values) - 1 <= high - low < 2 * len(values)
    if not (named_like_id or may_be_counter or low >= 1e10) or (values != np.floor(values)).any():
        return False
    distinct = len(np.unique(values))
    return distinct == len(values) or (named_like_id and distinct > MAX_CATEGORIES)
