"""A board, and sets of its cells."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, groupby
from operator import index
from typing import TYPE_CHECKING, Any

from placebots.errors import InputError, whole
from placebots.grids import parse
from placebots.grids.dialects import dialect_for
from placebots.grids.graphs import check_graph_size, graph_text, lay_out
from placebots.grids.reader import PlainGrid, Text, check_size
from placebots.model.frame import Frame, Reading, in_cells

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

OPEN, GRASS, WALL, PIN = b"o*#R"
MAX_CLUE = 4

Cell = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Board:
    """A grid of open cells, grass and walls; or a graph, whose vertices are the open cells.

    Parameters
    ----------
    rows, cols
        Its size.
    cells
        A byte for each cell, row by row: `o` open, `*` grass, `#` wall, `R` a pinned robot.
    clues
        The numbered walls of a Light Up puzzle, as pairs `((row, col), number)` or a dict. Exactly
        that many robots stand on the cells that share a side with the wall.
    edges, labels
        Set by `from_graph`: the pairs of cells that see each other, each as `row * cols + col`,
        and what the vertices are called. Boards that differ only in their labels are equal.
    reading, frame
        Set by `read`: how the file was read, and where the cells lie in it. They are no part of
        the problem, so boards that differ only in these are equal.

    Raises
    ------
    InputError
        If the parts do not fit together, or the board has more than 100 million cells.

    Examples
    --------
    >>> print(placebots.Board(2, 3, b"o*ooo#", clues={(1, 2): 1}))
    o*o
    oo1
    """

    rows: int
    cols: int
    cells: bytes
    clues: tuple[tuple[Cell, int], ...] = ()
    edges: tuple[tuple[int, int], ...] | None = None
    labels: tuple[Hashable, ...] | None = field(default=None, compare=False, kw_only=True)
    reading: Reading = field(default=Reading(), compare=False, kw_only=True)
    frame: Frame | None = field(default=None, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        for side in ("rows", "cols"):
            object.__setattr__(self, side, whole(side, getattr(self, side), 1))
        check_size(self.rows, self.cols)
        if not isinstance(self.cells, bytes) or len(self.cells) != self.rows * self.cols:
            raise InputError(f"a {self.rows}×{self.cols} board needs {self.rows * self.cols} bytes")
        if strange := self.cells.translate(None, b"o*#R"):
            raise InputError(f"unknown symbol {chr(strange[0])!r}; a board holds o, *, # and R")
        object.__setattr__(self, "clues", self._checked_clues())
        if self.edges is not None:
            object.__setattr__(self, "edges", self._checked_edges(self.edges))

    def _checked_edges(self, given: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        """Each once, with its lower cell first. A loop joins no two robots, and is dropped."""
        try:
            pairs = [(index(a), index(b)) if a < b else (index(b), index(a)) for a, b in given]
        except (TypeError, ValueError):
            raise InputError("edges must be pairs of whole numbers; see Board.from_graph") from None
        ends = [edge for edge, _ in groupby(sorted(pairs))]  # files mostly come sorted, so no set
        check_graph_size(self.open_cells, len(ends))
        is_open = {at for at, symbol in enumerate(self.cells) if symbol in (OPEN, PIN)}
        if self.clues or not is_open.issuperset(chain.from_iterable(ends)):
            raise InputError("a graph has no clues, and its edges must join open cells")
        return tuple(edge for edge in ends if edge[0] != edge[1])

    def _checked_clues(self) -> tuple[tuple[Cell, int], ...]:
        try:
            given = [(row, col, number) for (row, col), number in dict(self.clues).items()]
        except (TypeError, ValueError):
            raise InputError("clues must be pairs of a cell and a number") from None
        if len(given) < len(self.clues):
            raise InputError("a cell has two clues")
        clues = []
        for row, col, number in given:
            row = whole("a clue's row", row, 0, self.rows - 1)
            col = whole("a clue's column", col, 0, self.cols - 1)
            if self.cells[row * self.cols + col] != WALL:
                raise InputError(f"the clue at {(row, col)} is not on a wall")
            clues.append(((row, col), whole("a clue", number, 0, MAX_CLUE)))
        return tuple(sorted(clues))

    @staticmethod
    def parse(text: str, format: str = "zoj1654", symbols: str | None = None) -> "Board":
        """Read one map from a text, in any layout that `placebots.read` takes from a file.

        Parameters
        ----------
        text
            The map, with or without a header.
        format, symbols
            As for `read`.

        Returns
        -------
        Board

        Raises
        ------
        InputError
            If the text is not exactly one map. The message names the line and the cause.

        Examples
        --------
        >>> placebots.Board.parse("o*o\\noo#").cols
        3
        >>> placebots.Board.parse("3x1:a2a", "akari").clues
        (((0, 1), 2),)
        """
        if not isinstance(text, str):
            raise InputError(f"expected a map's text, not {type(text).__name__}; see read")
        grids = parse(Text("the text", text.removeprefix("\ufeff")), dialect_for(format, symbols))
        if len(grids) > 1:
            raise InputError(f"the text holds {len(grids)} maps; placebots.read returns several")
        return Board(*grids[0])

    @staticmethod
    def from_array(walls: "ArrayLike", grass: "ArrayLike | None" = None) -> "Board":
        """Make a board from Boolean arrays. A cell that neither of them marks is open.

        Parameters
        ----------
        walls
            A two-dimensional array, or a list of rows, that is true or 1 on the walls.
        grass
            The same for grass.

        Returns
        -------
        Board

        Raises
        ------
        InputError
            If an array holds other values, the shapes differ, or both arrays mark one cell.

        Examples
        --------
        >>> placebots.Board.from_array([[False, True, False]], grass=[[True, False, False]])
        Board.parse('*#o')
        """
        import numpy as np

        is_wall = _checked_mask("walls", walls)
        grid = np.where(is_wall, np.uint8(WALL), np.uint8(OPEN))
        if grass is not None:
            is_grass = _checked_mask("grass", grass)
            if is_grass.shape != is_wall.shape:
                raise InputError(f"grass has the shape {is_grass.shape}, but walls {is_wall.shape}")
            if (both := is_grass & is_wall).any():
                cell = divmod(int(both.argmax()), both.shape[1])
                raise InputError(f"the cell {cell} is both wall and grass")
            grid[is_grass] = GRASS
        return Board(grid.shape[0], grid.shape[1], grid.tobytes())

    @staticmethod
    def from_graph(graph: Any) -> "Board":
        """Make a board on which two robots see each other exactly if an edge joins them.

        Vertices that are all pairs `(row, col)`, from 0, lie on those cells, if that makes a map
        of at most a million. Any others lie in one row, in the graph's own order.

        Parameters
        ----------
        graph
            An undirected graph of NetworkX or igraph, or a list of edges.

        Examples
        --------
        >>> board = placebots.Board.from_graph([("a", "b"), ("b", "c")])
        >>> [board.vertices[cell] for cell in placebots.solve(board).placement]
        ['a', 'c']
        """
        grid, labels = lay_out(graph)
        return Board(*grid, labels=labels)

    @cached_property
    def vertices(self) -> Mapping[Cell, Hashable]:
        """Each open cell's vertex: as `from_graph` was given it, or else its number from 1."""
        cells = [divmod(at, self.cols) for at, each in enumerate(self.cells) if each in (OPEN, PIN)]
        return dict(zip(cells, self.labels or count(1), strict=False))

    def table(self, values: Mapping[Any, Any]) -> list[list[Any]]:
        """A value for each vertex, as the table that `Rules` takes for weights, demand or sites.

        Examples
        --------
        >>> placebots.Board.from_graph([("a", "b")]).table({"b": 2, "a": 5})
        [[5, 2]]
        """
        table = [[0] * self.cols for _ in range(self.rows)]
        for (row, col), vertex in self.vertices.items():
            if vertex not in values:
                raise InputError(f"there is no value for the vertex {vertex!r}")
            table[row][col] = values[vertex]
        return table

    @cached_property
    def neighbours(self) -> Sequence[Sequence[int]]:
        """For each cell, those that an edge joins it to. All are `row * cols + col`, in order."""
        found: list[list[int]] = [[] for _ in self.cells]
        for one, other in self.edges or ():
            found[one].append(other)
            found[other].append(one)
        return tuple(map(tuple, found))

    @property
    def is_abstract(self) -> bool:
        """It is a graph in one row, so the places of its cells mean nothing."""
        return self.edges is not None and self.rows == 1

    @property
    def size(self) -> str:
        """In words, such as `8×8` or `10 vertices`."""
        if self.is_abstract:
            return f"{self.open_cells:,} {'vertex' if self.open_cells == 1 else 'vertices'}"
        return f"{self.rows}×{self.cols}"

    def name(self, cell: Cell, noun: str = "") -> str:
        """A cell for a message, after `noun`; in a graph of one row, its vertex."""
        if self.is_abstract and cell in self.vertices:
            return f"vertex {self.vertices[cell]}"
        return f"{noun} {cell}".lstrip()

    def label(self, cell: Cell) -> str:
        """A cell in a list, as `(2,3)`; in a graph of one row, its vertex."""
        return str(self.vertices[cell]) if self.is_abstract else "({},{})".format(*cell)

    def to_arrays(self) -> "tuple[NDArray[np.bool_], NDArray[np.bool_]]":
        """The walls and the grass, as `from_array` takes them.

        Returns
        -------
        walls, grass : numpy.ndarray
            New Boolean arrays. They leave out the board's `pins` and `clues`.

        Examples
        --------
        >>> placebots.Board.parse("*#o").to_arrays()
        (array([[False,  True, False]]), array([[ True, False, False]]))
        """
        import numpy as np

        grid = np.frombuffer(self.cells, np.uint8).reshape(self.rows, self.cols)
        return grid == WALL, grid == GRASS

    def position(self, cell: Cell) -> tuple[float, float]:
        """The x and y of the centre of a cell `(row, col)`.

        On a ROS map they are metres in the map's own frame. On another they count from the top
        left corner, in metres if it was read with a `scale`, and else in pixels.

        Examples
        --------
        >>> (plan,) = placebots.read("instances/floor-plan.png", cell=10, scale=0.05)
        >>> plan.position((2, 7))
        (3.75, 1.25)
        """
        return (self.frame or Frame(self.rows, self.cols, cell=1)).position(*cell)

    def in_cells(self, metres: float) -> float:
        """A length in metres as a number of cells, such as a sensor's `reach` needs.

        Raises
        ------
        InputError
            If the board is no ROS map, and was read without a `scale`.

        Examples
        --------
        >>> (plan,) = placebots.read("instances/floor-plan.png", cell=10, scale=0.05)
        >>> plan.in_cells(4)
        8.0
        """
        return in_cells(metres, self.frame)

    @cached_property
    def sha256(self) -> str:
        """The digest of the bare map as a file: its rows, each ended by a line feed.

        A graph's is that of its file in PACE's format, with the edges in order.
        """
        import hashlib  # 3 MB that the judge's output does not need

        text = f"{self}\n" if self.edges is None else pace_text(self)
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def open_cells(self) -> int:
        """How many cells are open, pinned ones included."""
        return self.cells.count(OPEN) + self.cells.count(PIN)

    @cached_property
    def pins(self) -> tuple[Cell, ...]:
        """The cells of the pinned robots."""
        found = []
        at = -1
        while (at := self.cells.find(PIN, at + 1)) >= 0:
            found.append(divmod(at, self.cols))
        return tuple(found)

    def __str__(self) -> str:
        symbols = bytearray(self.cells)
        for (row, col), number in self.clues:
            symbols[row * self.cols + col] = ord(str(number))
        text = symbols.decode()
        return "\n".join(text[at : at + self.cols] for at in range(0, len(text), self.cols))

    def __repr__(self) -> str:
        if self.edges is not None:
            return f"<Board of a graph: {self.open_cells:,} vertices, {len(self.edges):,} edges>"
        if len(self.cells) > 400:
            return f"<Board {self.rows}×{self.cols}>"
        if self.clues:
            return f"Board({self.rows}, {self.cols}, {self.cells!r}, clues={dict(self.clues)})"
        return f"Board.parse({str(self)!r})"

    def _repr_png_(self) -> bytes:
        from placebots.plot.figure import thumbnail

        return thumbnail(self)


def _checked_mask(name: str, values: "ArrayLike") -> "NDArray[np.bool_]":
    import numpy as np

    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} must all have one length") from None
    if array.ndim != 2:
        raise InputError(f"{name} must have two dimensions, not {array.ndim}")
    check_size(*array.shape)
    if array.dtype == bool:
        return array
    if array.dtype.kind not in "iuf" or not ((array == 0) | (array == 1)).all():
        raise InputError(
            f"{name} must hold True and False, or 1 and 0; "
            "for other values pass a comparison, such as `image < 128`"
        )
    return array.astype(bool)


def is_open(board: Board, row: int, col: int) -> bool:
    is_inside = 0 <= row < board.rows and 0 <= col < board.cols
    return is_inside and board.cells[row * board.cols + col] in (OPEN, PIN)


def repaint(board: Board, cells: Iterable[Cell], symbol: int) -> Board:
    """The board with `symbol` on these cells."""
    painted = bytearray(board.cells)
    for row, col in cells:
        painted[row * board.cols + col] = symbol
    return replace(board, cells=bytes(painted))


def pace_text(board: Board) -> str:
    return graph_text(PlainGrid(board.rows, board.cols, board.cells, (), board.edges))


@dataclass(frozen=True)
class Cells:
    """Cells packed as int32 `row * cols + col`, as a million tuples are slow to build."""

    packed: bytes
    cols: int
    # For a placement under a user's constraints: the name and value of each of their variables.
    assignment: tuple[tuple[str, int], ...] = ()

    @staticmethod
    def of(cells: Iterable[Cell], cols: int) -> "Cells":
        return Cells.at([row * cols + col for row, col in cells], cols)

    @staticmethod
    def at(indexes: Iterable[int], cols: int) -> "Cells":
        return Cells(array("i", indexes).tobytes(), cols)

    @property
    def indexes(self) -> memoryview:
        return memoryview(self.packed).cast("i")

    def to_json(self) -> list[list[int]]:
        return [list(cell) for cell in sorted(self)]

    def __add__(self, other: "Cells") -> "Cells":
        return Cells(self.packed + other.packed, self.cols)

    def __len__(self) -> int:
        return len(self.packed) // 4

    def __iter__(self) -> Iterator[Cell]:
        return (divmod(at, self.cols) for at in self.indexes)
