"""Whatever text Polars is trusted with, it splits as the `csv` module does."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.sources.files.dialect import Dialect
from cutline.sources.files.regular import RegularReader

CELLS = st.sampled_from(["", "1", "a b", "2", "é", '""', '"a,b"', '"say ""no"""'])


@st.composite
def texts(draw):
    """Rows of three cells, with a character or two put in or taken out."""
    rows = draw(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=3))
    end = draw(st.sampled_from(["\n", "\r\n"]))
    text = end.join(map(",".join, rows)) + draw(st.sampled_from(["", end]))
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(text)))
        put = draw(st.sampled_from(["", '"', ",", "\n", "\r", " "]))
        text = text[:at] + put + text[at + (not put) :]
    return text


def block(text):
    return RegularReader(Dialect(",", False, [], 1, 0, 3), {0: None, 2: None}).block(text)


def test_whole_rows_are_taken():
    for text in ("a,b,c\n", "a,b,c\r\n", "a,b,c", '"a","b,",c\n'):
        assert block(text).rows() == [("a", "c")]


@settings(max_examples=600)
@given(texts())
def test_what_is_taken_is_split_rightly(text):
    if (cells := block(text)) is not None:
        rows = csv.reader(io.StringIO(text, newline=""), strict=True)
        assert cells.fill_null("").rows() == [(first, last) for first, _, last in rows]
