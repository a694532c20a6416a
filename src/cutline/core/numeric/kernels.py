"""Compiled loops for large input. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
#: Numba compiles a loop for whichever type of array it is given.
Bools = NDArray[Any]
Floats = NDArray[Any]
Integers = NDArray[Any]
Keys = NDArray[np.uint64]
#: The cuts' keys, each binade's first cell and shift, and each cell's first cut.
Index = tuple[Keys, Keys, Keys, NDArray[np.uint32]]

_FRACTION_BITS = np.uint64(52)
_FRACTION = np.uint64((1 << 52) - 1)
_BINADES = 1 << 12
_CELLS_PER_CUT = 2
_STRIP = 512
_AHEAD = 32


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # Numba found no folder that it may write its cache to.
        return cast(Function, numba.njit(nogil=True)(function))


@_compiled
def _key(score: float) -> np.uint64:
    """Return an integer that rises as the score falls, and is the same for both zeros."""
    bits = np.float64(np.float64(score) + 0.0).view(np.int64)
    return np.uint64(bits ^ (~(bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF))


@_compiled
def _cell(key: np.uint64, bases: Keys, shifts: Keys) -> np.uint64:
    binade = key >> _FRACTION_BITS
    cell: np.uint64 = bases[binade] + ((key & _FRACTION) >> shifts[binade])
    return cell


def _emit_prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, whole = ir.PointerType(ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, whole, whole, whole])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), *map(whole, (0, 3, 1))])

    return numba.types.void(numba.types.uintp), generate


_prefetch_address: Any = intrinsic(_emit_prefetch)


@_compiled
def _prefetch(array: NDArray[Any], position: np.intp) -> None:
    """Ask the processor to start loading `array[position]`, which is needed some rows from now."""
    _prefetch_address(array.ctypes.data + np.uintp(position) * np.uintp(array.itemsize))


def index(cuts: Floats) -> Index:
    """Build the table that takes a score to within a step or two of its place among the cuts.

    A key's sign and exponent pick a binade, which has cells in proportion to the cuts in it. So the
    table stays fine where the cuts are, whether they are probabilities, logits or amounts.
    """
    # NumPy, unlike Numba, asks for huge pages, which random reads of a large table need.
    keys = np.full(len(cuts) + 1, np.iinfo(np.uint64).max, np.uint64)
    bases, shifts = np.empty((2, _BINADES + 1), np.uint64)
    _lay_out(cuts, keys, bases, shifts)
    table = keys, bases, shifts, np.zeros(bases[-1] + 1, np.uint32)
    _fill(table)
    return table


@_compiled
def _lay_out(cuts: Floats, keys: Keys, bases: Keys, shifts: Keys) -> None:
    crowd = np.zeros(_BINADES, np.int64)
    for i in range(len(cuts)):
        keys[i] = _key(cuts[i])
        crowd[keys[i] >> _FRACTION_BITS] += 1
    bases[0] = 0
    for binade in range(_BINADES):
        bits = 0
        while (1 << bits) < crowd[binade] * _CELLS_PER_CUT:
            bits += 1
        bases[binade + 1], shifts[binade] = bases[binade] + np.uint64(1 << bits), 52 - bits


@_compiled
def _fill(table: Index) -> None:
    """Give each cell the number of cuts in the cells before it."""
    keys, bases, shifts, firsts = table
    for i in range(len(keys) - 1):
        firsts[_cell(keys[i], bases, shifts) + np.uint64(1)] += 1
    for cell in range(len(firsts) - 1):
        firsts[cell + 1] += firsts[cell]


@_compiled
def locate(
    table: Index, scores: Floats, labels: Bools, strides: tuple[int, int, int]
) -> NDArray[np.uint32]:
    """Return each row's place: so much for each cut above it, for a tie, and for being positive."""
    keys, bases, shifts, firsts = table
    per_cut, tied, positive = np.uint64(strides[0]), np.uint64(strides[1]), np.uint64(strides[2])
    rows = len(scores)
    places = np.empty(rows, np.uint32)
    own = np.empty(_STRIP, np.uint64)
    # Short loops over a strip of rows keep more memory reads in flight than one long loop does.
    for start in range(0, rows, _STRIP):
        strip, found, classes = scores[start : start + _STRIP], places[start:], labels[start:]
        for row in range(len(strip)):
            own[row] = _key(strip[row])
        for row in range(len(strip)):
            found[row] = cell = _cell(own[row], bases, shifts)
            _prefetch(firsts, np.intp(cell))
        for row in range(len(strip)):
            found[row] = first = firsts[found[row]]
            _prefetch(keys, np.intp(first))
        for row in range(len(strip)):
            key, i = own[row], np.uint64(found[row])
            i += np.uint64(keys[i] < key)
            i += np.uint64(keys[i] < key)
            if keys[i] < key:
                i = _bisect(
                    keys, key, i, np.uint64(firsts[_cell(key, bases, shifts) + np.uint64(1)])
                )
            found[row] = (
                per_cut * i + tied * np.uint64(keys[i] == key) + positive * np.uint64(classes[row])
            )
    return places


@_compiled
def _bisect(keys: Keys, key: np.uint64, low: np.uint64, high: np.uint64) -> np.uint64:
    while low < high:
        middle = (low + high) >> np.uint64(1)
        if keys[middle] < key:
            low = middle + np.uint64(1)
        else:
            high = middle
    return low


@_compiled
def add_rows(sums: Integers, places: Integers) -> None:
    """Count each row in its place."""
    last = len(places) - 1
    for row in range(len(places)):
        _prefetch(sums, np.intp(places[np.uint64(min(row + _AHEAD, last))]))
        sums[places[row]] += 1


@_compiled
def add_values(
    sums: Floats, sums_of_squares: Floats, places: Integers, values: Floats, counts: Floats | None
) -> None:
    """Add each row's value, and its square, to its place, as many times as the row counts."""
    for row in range(len(places)):
        total = values[row] if counts is None else values[row] * counts[row]
        sums[places[row]] += total
        sums_of_squares[places[row]] += total * values[row]


@_compiled
def pick(scores: Floats, labels: Bools, wanted: bool, picked: Floats) -> None:
    """Copy out one class's scores, with no branch to mispredict. `picked` needs a spare place."""
    count = np.uint64(0)
    for row in range(len(scores)):
        picked[count] = scores[row]
        count += np.uint64(labels[row] == wanted)


@_compiled
def deal(codes: Integers, starts: Integers, order: Integers) -> None:
    """Put the rows in order of their codes, given where each code's rows start."""
    for row in range(len(codes)):
        order[starts[codes[row]]] = row
        starts[codes[row]] += 1


@_compiled
def merge(ascending: Floats, cuts: Floats, sums: Floats) -> None:
    """Count sorted scores into the gaps, and after them the ties, of the descending cuts."""
    size = len(cuts) + 1
    row, i = len(ascending) - 1, 0
    while row >= 0 and i < len(cuts):
        score, cut = ascending[np.uint64(row)], cuts[np.uint64(i)]
        reached = score >= cut
        sums[np.uint64(i + size * (score == cut))] += reached
        row -= reached
        i += not reached
    sums[size - 1] = row + 1


@_compiled
def area_sums(
    hits: Floats, above: Floats, tied: Floats, tp: float, fp: float, negatives: float
) -> tuple[float, float, float]:
    """Return the parts of the three areas, from each cut's positives, gap and tied negatives.

    `tp` and `fp` are flagged before the first gap. This is `metrics.areas` in one loop.
    """
    pairs = at_cuts = just_above = 0.0
    for i in range(len(hits)):
        fp += above[i]
        just_above += hits[i] * (tp / (tp + fp) if tp + fp else 1.0)
        pairs += hits[i] * (negatives - fp - tied[i] / 2)
        tp, fp = tp + hits[i], fp + tied[i]
        at_cuts += hits[i] * (tp / (tp + fp) if tp + fp else 1.0)
    return pairs, at_cuts, (at_cuts + just_above) / 2


@_compiled
def add_up(lanes: Floats, places: Integers, values: Floats | None) -> None:
    """Add each value, or 1, to its place. Rows take a power of two of lanes in turn.

    With one lane, a row would wait for the last one's sum whenever they share a place.
    """
    last, size = len(lanes) - 1, np.uint64(lanes.shape[1])
    for row in range(len(places)):
        lane, place = np.uint64(row & last), np.uint64(places[row])
        if place >= size:
            raise IndexError("A place lies outside the sums.")
        if values is None:
            lanes[lane, place] += 1.0
        else:
            lanes[lane, place] += values[row]


@_compiled
def keep_highest(highest: Floats, places: Integers, values: Floats) -> None:
    """Raise each place to the highest of its values."""
    for row in range(len(places)):
        place = np.uint64(places[row])
        if values[row] > highest[place]:
            highest[place] = values[row]


@_compiled
def mix(mixed: Keys, bits: Keys, factors: tuple[np.uint64, np.uint64]) -> None:
    """Mix a column into each row's hash. This is the step of `hashing.hashed` in one loop."""
    for row in range(len(mixed)):
        key = mixed[row] ^ bits[row]
        for factor in factors:
            key *= factor
            key ^= key >> np.uint64(31)
        mixed[row] = key
