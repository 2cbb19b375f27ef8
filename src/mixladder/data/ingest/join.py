"""Adding the columns of a second file to each row."""

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of, keys_of, match
from mixladder.data.wording import in_rows, quoted
from mixladder.errors import MixladderError, listing
from mixladder.syntax.labels import as_labels, is_number


def _reconcile(name: str, own: pd.Series, added: pd.Series, file: str) -> pd.Series:
    """A column that both files have. Where one of them is blank, the other speaks."""
    if is_number(own) and is_number(added):
        differs = ~np.isclose(own, added, rtol=1e-9, atol=0)
    else:
        own, added = as_labels(own), as_labels(added)
        levels = own.cat.categories.union(added.cat.categories, sort=False)
        own, added = own.cat.set_categories(levels), added.cat.set_categories(levels)
        differs = (own != added).to_numpy()
    differs = differs & (own.notna() & added.notna()).to_numpy()
    if differs.any():
        raise MixladderError(
            f'The data and {file} both have "{name}", and disagree {in_rows(own.index[differs].tolist())}: '
            f"{own[differs].iloc[0]} against {added[differs].iloc[0]}. Rename or remove one of the two."
        )
    return own.fillna(added)


def join(
    table: pd.DataFrame, other: pd.DataFrame, by: tuple[str, ...], file: str
) -> tuple[pd.DataFrame, int]:
    """The same rows with the columns of `other`, and how many of them it has no row for."""
    other = other.dropna(subset=list(by))
    groups = groups_of(other, by)
    keys = keys_of(other, by, groups)
    if (groups.sizes > 1).any():
        repeated = ("/".join(key[group] for key in keys) for group in np.flatnonzero(groups.sizes > 1))
        raise MixladderError(
            f"Joining {file} would multiply rows: it has several for {'/'.join(by)} {quoted(repeated)}. "
            "Keep one row for each, or add to `by` the column that tells them apart."
        )
    places = match(table, by, keys).codes
    if (places < 0).all():
        raise MixladderError(
            f"No row of the data matches one of {file} by {listing(by)}. The data have "
            f"{quoted(table[by[0]].dropna().unique())}; it has {quoted(keys[0]) or 'none'}. Spell them alike."
        )
    rows = np.append(groups.representatives, -1)[places]
    joined = dict(table.items())
    for name in other.columns.difference(by, sort=False):
        added = pd.Series(other[name].array.take(rows, allow_fill=True), index=table.index)
        joined[name] = _reconcile(name, table[name], added, file) if name in table else added
    return pd.DataFrame(joined, copy=False), int((places < 0).sum())
