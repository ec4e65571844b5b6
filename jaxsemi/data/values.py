"""What the text in a cell means: nothing, a number, a bound or a category."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
MEASUREMENT = re.compile(rf"(?P<relation>[<>≤≥=~]*)\s*(?P<number>{NUMBER.pattern})", re.ASCII)
WITH_UNIT = re.compile(r"[<>]?\s*-?\d[\d.,]*\s*(?P<unit>(?![eE][+-]?\d)[^\W\d][\w/]*|%)")
# What people and other tools write for no value.
MISSING = (
    *("na", "n/a", "#n/a", "n.a.", "nan", "null", "nd", "n.d.", "n.d", "n/d", "?", "-", "--"),
    *("\N{EN DASH}", "\N{EM DASH}", "not tested", "not determined", "not measured", "inconclusive"),
)
_WHOLE = re.compile(r"\+?(0|-?[1-9]\d*)(\.0*)?", re.ASCII)
_GROUPED = re.compile(r"[<>=\s+-]*[1-9]\d{0,2}(\.\d{3})+")
_DECIMAL_COMMA = re.compile(r"[<>≤≥=~\s+-]*\d+,\d+([eE][+-]?\d+)?")
# What people write for a quantity, readable or not. A leading zero, as in 007, marks a code.
_QUANTITY = re.compile(r"[^\w\s]?\s?(?!0\d)\d*([.,'\s]?\d)+([eE][+-]?\d+)?\s?[^\w\s]?")
FEW_KINDS = 10  # up to so many distinct values may be categories, such as 1a, 1b and 2a

type Refusal = Callable[[int, str], Exception]  # for the cell at a position, and what is wrong


def plain_value(value: Any) -> str | None:
    """1, 1.0 and "1.0" give "1", and no value gives None. "007", "1e5" and "None" stay."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    text = str(value).strip()
    if text in ("", "nan", "NaN"):
        return None
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def class_key(value: Any) -> str | None:
    """Text that is equal for all spellings of a class, and None for no class."""
    return (plain := plain_value(value)) and normalize("NFKC", plain).casefold()


def are_quantities(cells: Collection[str]) -> bool:
    """Whether most of a column is meant as numbers, even if some of them cannot be read."""
    filled = {cell for cell in set(cells) if cell.casefold() not in ("", *MISSING)}
    count = sum(bool(_QUANTITY.fullmatch(cell)) for cell in filled)
    units = [cell for cell in filled if WITH_UNIT.fullmatch(cell)]
    if len(units) > FEW_KINDS or any("." in cell or " " in cell for cell in units):
        count += len(units)
    return 2 * count >= max(len(filled), 1)


def with_decimal_points(cells: Sequence[str], delimiter: str, refuse: Refusal) -> Sequence[str]:
    """Spreadsheets that separate cells by semicolons write decimal commas, and group by points."""
    cells = [cell if cell.isascii() else _ascii_number(cell) for cell in cells]
    if delimiter != ";":
        return cells
    dotted = [i for i, cell in enumerate(cells) if "." in cell and MEASUREMENT.fullmatch(cell)]
    if not dotted:
        return [c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in cells]
    if all(_GROUPED.fullmatch(cells[i]) for i in dotted) and any(map(str.isdigit, cells)):
        raise refuse(
            dotted[0],
            "which is ambiguous in a table with semicolons: the point may separate thousands or "
            "decimals. Save it without thousands separators, or with decimal commas.",
        )
    return cells


def _ascii_number(cell: str) -> str:
    """Without a typographic minus or wide digits, if it is a number."""
    plain = normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    return plain if MEASUREMENT.fullmatch(plain.replace(",", ".")) else cell


def numbers(cells: Sequence[str], refuse: Refusal, gaps: bool = False) -> np.ndarray:
    """Finite numbers and, if `gaps` are allowed, NaN for those."""
    values = np.array([float(cell) if NUMBER.fullmatch(cell) else np.nan for cell in cells])
    for place in np.flatnonzero(~np.isfinite(values)).tolist():
        if not (gaps and cells[place].casefold() in ("", *MISSING)):
            raise refuse(place, not_a_number(cells[place]))
    return values


def not_a_number(cell: str) -> str:
    if unit := WITH_UNIT.fullmatch(cell):
        return f"which has the unit {unit['unit']!r}. Use one unit, and name it in the header only."
    return "in a column of numbers. Write a plain finite number, such as 1234.5."
