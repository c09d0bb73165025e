"""The variables that a certificate defines, as rows."""

from collections.abc import Iterable

from placebots.values.certificate import Definition

Inequality = tuple[dict[int, int], int]  # terms, by a certificate's numbers, and their limit


def linking_rows(definition: Definition) -> tuple[Inequality, Inequality]:
    """The row that binds if the variable is 0, and the one that binds if it is 1."""
    form, at_least = dict(definition.form), definition.at_least
    lowest = sum(each for each in form.values() if each < 0)
    highest = sum(each for each in form.values() if each > 0)
    off = form | {definition.variable: at_least - 1 - highest}
    on = {key: -each for key, each in form.items()} | {definition.variable: at_least - lowest}
    return (off, at_least - 1), (on, -lowest)


def with_defined(ones: set[int], definitions: Iterable[Definition]) -> set[int]:
    """These variables, and the defined ones that are 1 where these are."""
    ones = set(ones)
    for definition in definitions:
        if sum(each for key, each in definition.form if key in ones) >= definition.at_least:
            ones.add(definition.variable)
    return ones
