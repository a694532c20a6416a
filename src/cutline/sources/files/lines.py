"""Checking that every line of delimited text is one full row, with one bit for each byte."""

import numpy as np
from numpy.typing import NDArray

#: A bit for each byte of the text, 64 to a word, the first in the lowest bit.
Marks = NDArray[np.uint64]


def are_regular_lines(data: bytes, separator: str, width: int) -> bool:
    """Say whether each line holds `width` cells, has quotes only around them, and ends in LF.

    A carriage return may come before the line feed, and nowhere else.
    """
    codes = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    is_feed = codes == ord("\n")
    feeds, separators = _packed(is_feed), _packed(codes == ord(separator))
    edges = feeds | separators
    if b"\r" in data:
        returns = _packed(codes == ord("\r"))
        if np.any(_after(returns) & ~feeds):
            return False
        edges |= returns
    if b'"' in data:
        quotes = _packed(codes == ord('"'))
        inside = _prefix_parity(quotes)
        # A doubled quote inside a cell closes it and opens it again.
        may_touch = edges | quotes
        badly_opened = quotes & inside & ~_after(may_touch, first=1)
        badly_closed = _after(quotes & ~inside) & ~may_touch
        if np.any(badly_opened | badly_closed | (feeds & inside)):
            return False
        separators &= ~inside
    ends = np.flatnonzero(is_feed)
    return np.array_equal(_before(separators, ends), np.arange(1, len(ends) + 1) * (width - 1))


def _packed(marked: NDArray[np.bool_]) -> Marks:
    bits = np.packbits(marked, bitorder="little")
    return np.concatenate([bits, np.zeros(-len(bits) % 8, np.uint8)]).view("<u8")


def _after(marks: Marks, first: int = 0) -> Marks:
    """Mark the bytes that follow a marked one. `first` is the mark of the first byte."""
    carried: Marks = np.concatenate([np.array([first], np.uint64), marks[:-1] >> 63])
    carried |= marks << 1
    return carried


def _prefix_parity(marks: Marks) -> Marks:
    """Mark the bytes up to and including which there is an odd number of marks."""
    odd = marks.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd


def _before(marks: Marks, positions: NDArray[np.intp]) -> NDArray[np.int64]:
    """Count the marks before each position."""
    word = positions >> 6
    through: NDArray[np.int64] = np.cumsum(np.bitwise_count(marks), dtype=np.int64).take(word)
    beyond = np.bitwise_count(marks.take(word) >> (positions & 63).view(np.uint64))
    through -= beyond
    return through
