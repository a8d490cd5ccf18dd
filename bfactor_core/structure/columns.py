"""Read fixed-width columns from a table of characters, a row for each line."""

from collections.abc import Iterator

import gemmi
import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.structure.atoms import Array, equal_runs

SPACE, _POINT, _PLUS, _MINUS, ZERO = b" .+-0"
# What a column holds. The number of an IRREGULAR one is the part before the first odd character.
BLANK, INTEGER, DECIMAL, IRREGULAR = range(4)


def text_column(text: Array, start: int, stop: int) -> Array:
    """Byte strings, without the spaces around them."""
    stripped = np.zeros((len(text), stop - start), np.uint8)
    _strip(text, start, stripped)
    return stripped.view(f"S{stop - start}")[:, 0]


def number_column(text: Array, start: int, stop: int) -> tuple[Array, Array]:
    """The numbers, and the form of each."""
    numbers, forms = np.empty(len(text)), np.empty(len(text), np.uint8)
    _read_numbers(text, start, stop, numbers, forms)
    return numbers, forms


def real_column(text: Array, start: int, stop: int, blank: float = 0) -> Array:
    """NaN for what isn't a number, such as the asterisks of a value that didn't fit."""
    numbers, forms = number_column(text, start, stop)
    numbers[forms == BLANK] = blank
    for rows, label in irregular_runs(text, forms, start, stop):
        numbers[rows] = gemmi.cif.as_number(label)
    return numbers


def irregular_runs(text: Array, forms: Array, start: int, stop: int) -> Iterator[tuple[Array, str]]:
    """Each run of equal text that is no plain number, and its rows."""
    rows = np.flatnonzero(forms == IRREGULAR)
    if len(rows):
        labels = text_column(text[rows], start, stop)
        yield from ((rows[run], labels[run[0]].decode()) for run in equal_runs(labels))


@kernel
def _strip(text: Array, start: int, stripped: Array) -> None:
    for row in range(len(text)):
        first, end = _filled(text, row, start, start + stripped.shape[1])
        for place in range(first, end):
            stripped[row, np.uint64(place - first)] = text[row, np.uint64(place)]


@kernel
def _read_numbers(text: Array, start: int, stop: int, numbers: Array, forms: Array) -> None:
    for row in range(len(text)):
        first, end = _filled(text, row, start, stop)
        sign = text[row, np.uint64(first)]
        form, digits, divisor = INTEGER if first < end else BLANK, 0, 1
        for place in range(first + (sign in (_PLUS, _MINUS)), end):
            letter = text[row, np.uint64(place)]
            if ZERO <= letter <= ZERO + 9:
                digits, divisor = (
                    10 * digits + int(letter - ZERO),
                    divisor * (1 + 9 * (form == DECIMAL)),
                )
            elif letter == _POINT and form == INTEGER:
                form = DECIMAL
            else:
                form = IRREGULAR
                break
        numbers[row] = (-digits if sign == _MINUS else digits) / divisor
        forms[row] = IRREGULAR if form == DECIMAL and divisor == 1 else form


@kernel
def _filled(text: Array, row: int, first: int, end: int) -> tuple[int, int]:
    while end > first and text[row, np.uint64(end - 1)] == SPACE:
        end -= 1
    while first < end and text[row, np.uint64(first)] == SPACE:
        first += 1
    return first, end
