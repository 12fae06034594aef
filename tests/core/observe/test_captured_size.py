"""Captured content of any shape is cut to size, and shows that it was cut."""

from hypothesis import given
from hypothesis import strategies as st

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.results.truncation import with_ellipses

texts = st.text('a"\n', max_size=90)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=20,
) | st.just({f"key {number}": number for number in range(60)})


@given(values, st.integers(3, 300))
def test_a_value_stays_whole_or_fits_with_an_ellipsis(value, limit):
    cut = with_ellipses(value, limit)
    assert len(compact(cut)) <= limit
    assert cut == value if len(compact(value)) <= limit else "…" in compact(cut)
