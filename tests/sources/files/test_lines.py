import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.sources.files.lines import are_regular_lines

CELL = r'(?:[^"\r\n,]*|"(?:[^"\r\n]|"")*")'
CELLS = st.sampled_from(["", "1", "a b", '""', '"a,b"', '"say ""no"""', f'"{"," * 70}"', "x" * 61])


@st.composite
def texts(draw):
    """Rows of three cells, with a character or two put in or taken out."""
    rows = draw(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=6))
    end = draw(st.sampled_from(["\n", "\r\n"]))
    text = end.join(map(",".join, rows)) + draw(st.sampled_from(["", end]))
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(text)))
        put = draw(st.sampled_from(["", '"', ",", "\n", "\r", " "]))
        text = text[:at] + put + text[at + (not put) :]
    return text


@settings(max_examples=1500)
@given(texts())
def test_the_check_of_lines_agrees_with_the_grammar_of_a_row(text):
    lines = text.removesuffix("\n").split("\n")
    expected = all(re.fullmatch(rf"{CELL},{CELL},{CELL}\r?", line) for line in lines)
    assert are_regular_lines(text.encode(), ",", 3) == expected
