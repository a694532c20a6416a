"""The salt of a policy's draw: the same for the same rows and seed, and a secret without them."""

from typing import TYPE_CHECKING

import numpy as np

from cutline.core.numeric.hashing import hashed
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.rules.logged import secret

if TYPE_CHECKING:
    import polars as pl

#: The keys of so many rows go into it. A page may show every score and label, but never a key.
_KEYS = 256


def salt_of(rows: Source, seed: int) -> str:
    """Return a salt that depends on neither the rows' order, their batches nor their types."""
    digest, keys = rows.fold(_digest, _merged)
    return secret(seed, digest, *(f"{row}:{key}" for row, key in keys.iter_rows()))


def _digest(rows: Sample) -> tuple[int, "pl.DataFrame"]:
    """Return the sum of the rows' hashes, and the keys of those with the lowest."""
    import polars as pl

    # A float32 and the decimal that it prints as are one score.
    with np.errstate(over="ignore"):
        hashes = hashed(rows.scores.astype(np.float32), rows.labels)
    keys = "" if rows.keys is None else rows.keys.cast(str)
    return int(hashes.sum()), _lowest(pl.DataFrame({"row": hashes}).with_columns(key=pl.lit(keys)))


def _merged(
    left: tuple[int, "pl.DataFrame"], right: tuple[int, "pl.DataFrame"]
) -> tuple[int, "pl.DataFrame"]:
    return (left[0] + right[0]) % 2**64, _lowest(left[1].vstack(right[1]))


def _lowest(keys: "pl.DataFrame") -> "pl.DataFrame":
    return keys.bottom_k(_KEYS, by=["row", "key"]).sort("row", "key")
