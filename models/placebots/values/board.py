"""A board, and sets of its cells."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from placebots.values.errors import InputError, whole

OPEN, GRASS, WALL, PIN = b"o*#R"
MAX_CELLS = 100_000_000

Cell = tuple[int, int]


def check_size(rows: int, cols: int) -> None:
    if rows < 1 or cols < 1:
        raise InputError(f"a map needs at least one row and one column, not {rows}×{cols}")
    if rows * cols > MAX_CELLS:
        raise InputError(
            f"a {rows}×{cols} map has {rows * cols:,} cells; the limit is {MAX_CELLS:,}"
        )


@dataclass(frozen=True, repr=False)
class Board:
    """A map. `cells` holds it row by row: `o` open, `*` grass, `#` wall, `R` a pinned robot."""

    rows: int
    cols: int
    cells: bytes

    def __post_init__(self) -> None:
        for side in ("rows", "cols"):
            object.__setattr__(self, side, whole(side, getattr(self, side), 1))
        check_size(self.rows, self.cols)
        if not isinstance(self.cells, bytes) or len(self.cells) != self.rows * self.cols:
            raise InputError(f"a {self.rows}×{self.cols} board needs {self.rows * self.cols} bytes")
        if strange := self.cells.translate(None, b"o*#R"):
            raise InputError(f"unknown symbol {chr(strange[0])!r}; a board holds o, *, # and R")

    @staticmethod
    def parse(text: str, format: str = "zoj1654", symbols: str | None = None) -> "Board":
        """The one map in `text`, in any layout that `placebots.read` takes."""
        from placebots.formats.maps import parse_one

        return parse_one(text, format, symbols)

    @cached_property
    def sha256(self) -> str:
        """The digest of the bare map as a file: its rows, each ended by a line feed."""
        import hashlib  # 3 MB that the judge's output does not need

        return hashlib.sha256(f"{self}\n".encode()).hexdigest()

    @cached_property
    def pins(self) -> tuple[Cell, ...]:
        found, at = [], -1
        while (at := self.cells.find(PIN, at + 1)) >= 0:
            found.append(divmod(at, self.cols))
        return tuple(found)

    def __str__(self) -> str:
        text = self.cells.decode()
        return "\n".join(text[at : at + self.cols] for at in range(0, len(text), self.cols))

    def __repr__(self) -> str:
        small = len(self.cells) <= 400
        return f"Board.parse({str(self)!r})" if small else f"<Board {self.rows}×{self.cols}>"

    def _repr_png_(self) -> bytes:
        from placebots.draw.figure import thumbnail

        return thumbnail(self)


def repaint(board: Board, cells: Iterable[Cell], symbol: int) -> Board:
    """The board with `symbol` on these cells."""
    painted = bytearray(board.cells)
    for row, col in cells:
        painted[row * board.cols + col] = symbol
    return Board(board.rows, board.cols, bytes(painted))


@dataclass(frozen=True)
class Cells:
    """Cells packed as int32 `row * cols + col`: a million pairs cost more than solving does."""

    packed: bytes
    cols: int

    @staticmethod
    def of(cells: Iterable[Cell], cols: int) -> "Cells":
        return Cells(array("i", [row * cols + col for row, col in cells]).tobytes(), cols)

    def __add__(self, other: "Cells") -> "Cells":
        return Cells(self.packed + other.packed, self.cols)

    def __len__(self) -> int:
        return len(self.packed) // 4

    def __iter__(self) -> Iterator[Cell]:
        return (divmod(at, self.cols) for at in memoryview(self.packed).cast("i"))
