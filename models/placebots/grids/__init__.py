"""Text parsers that return plain grids."""

from placebots.errors import InputError, warn
from placebots.grids import judges, lightup
from placebots.grids.dialects import CLUED, DIALECTS, Dialect, dialect_for
from placebots.grids.reader import PlainGrid, Reader, Text

# Trying every other dialect on a larger file would make its refusal slow.
SUGGEST_UP_TO = 1_000_000


def parse_one(content: str, format: str, symbols: str | None) -> PlainGrid:
    """The map in a string, which must hold exactly one."""
    if not isinstance(content, str):
        raise InputError(f"expected a map's text, not {type(content).__name__}; see placebots.read")
    text = Text("the text", content.removeprefix("\ufeff"))
    grids = parse(text, dialect_for(format, symbols))
    if len(grids) > 1:
        raise InputError(f"the text holds {len(grids)} maps; placebots.read returns several")
    return grids[0]


def parse(text: Text, dialect: Dialect) -> list[PlainGrid]:
    """All the maps in a text. An error names the formats that would have read it."""
    if judges.MOVING_AI_HEADER.match(text.content):
        return Reader(text, judges.MOVING_AI).run(judges.read_moving_ai)
    if text.content.startswith(CLUED.name):
        return Reader(text, CLUED).run(_read_all)
    reader = Reader(text, dialect)
    try:
        grids = reader.run(_read_all)
    except InputError as error:
        if options := [f"--format {name}" for name in _formats_that_fit(text)]:
            raise InputError(f"{error}. The file would read as {' or '.join(options)}") from None
        raise
    for warning in reader.warnings:
        warn(warning)
    return grids


def _read_all(reader: Reader) -> list[PlainGrid]:
    if not reader.lines:
        raise InputError("there is no map: the file is empty")
    if reader.dialect.layout == "puzzles":
        return lightup.read_puzzles(reader)
    return judges.read_cases(reader)


def _formats_that_fit(text: Text) -> list[str]:
    if len(text.content) > SUGGEST_UP_TO:
        return []
    return [name for name, dialect in DIALECTS.items() if _fits(text, dialect)]


def _fits(text: Text, dialect: Dialect) -> bool:
    reader = Reader(text, dialect)
    if dialect.layout == "points" and reader.lines:
        reader.skip_title()
        if judges.is_bare(reader):  # in this format, only ever the drawing of an answer
            return False
    try:
        return bool(_read_all(reader))
    except InputError:
        return False
