from hypothesis import given
from hypothesis import strategies as st

from psi_core.stats.segments import MISSING_SEGMENT, POOLED_SEGMENT, named_values, segment_key, segment_value


@given(st.text() | st.from_regex(r"\\{0,3}\((missing|other)\)", fullmatch=True))
def test_no_value_takes_a_reserved_key(value):
    assert segment_key(value) not in (MISSING_SEGMENT, POOLED_SEGMENT)
    assert segment_value(segment_key(value)) == value


def test_baseline_segments_keep_their_name_and_new_ones_fill_up_to_the_limit():
    frequent = {f"s{n}": 100 - n for n in range(70)}
    assert named_values(frequent, 5000, None) == list(frequent)[:40]
    assert named_values(frequent, 5000, {"old": 9, MISSING_SEGMENT: 1}) == ["old", *list(frequent)[:49]]


def test_a_value_from_the_pooled_tail_must_outgrow_it_to_be_named():
    baseline = {"a": 80, "b": 10, POOLED_SEGMENT: 10}
    assert named_values({"a": 50, "big": 30, "small": 15}, 100, baseline) == ["a", "b", "big"]
