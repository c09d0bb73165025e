"""Floor plans and masks as images."""

import math
import os
import struct
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from placebots.errors import InputError
from placebots.io.arrays import Grid, Mask, from_masks, in_runs
from placebots.io.files import StrPath, name_of, opened, warn
from placebots.model.board import MAX_CELLS, OPEN, WALL, Board
from placebots.model.frame import Frame, Original, Reading

# Pillow knows many more, and for one of them it would start another program.
KINDS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
STRIP_PIXELS = 1 << 18
SENSOR_BITS = (8, 10, 12, 14, 16)  # that cameras and scanners put into 16
PNG_SIGNATURE, PIECE = 8, 1 << 16  # bytes

T = TypeVar("T")


class Page(NamedTuple):
    """Upright, with 8 bits to a channel. The strips go from top to bottom, and only once."""

    number: int
    width: int
    height: int
    strips: Iterable[Image.Image]


def read_pages(path: StrPath, cell: int, use: Callable[[Page], T]) -> list[T]:
    """What `use` makes of each page, if squares of cell×cell pixels are few enough for a map."""
    name = name_of(path)
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have our own limit
        try:
            image = Image.open(file, formats=KINDS)
            _check_cells([page.size for page in _pages(image)], cell)
            return [use(_as_shown(name, file, *each)) for each in enumerate(_pages(image))]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except UnidentifiedImageError:
            raise InputError(f"{name}: this is not an image, or its start is damaged") from None
        except Image.DecompressionBombError:
            raise InputError(
                f"{name}: the image is too large to decode, whatever the size of a cell; "
                f"scale it down to the limit of {MAX_CELLS:,} cells"
            ) from None
        except (MemoryError, Warning):
            raise
        except Exception as error:  # Pillow's decoders raise errors of many kinds
            raise InputError(f"{name}: the image cannot be read: {error}") from None


def on_paper(strip: Image.Image, mode: str) -> Image.Image:
    """In grey (`L`) or in colour (`RGB`), as it looks on white paper."""
    if not strip.has_transparency_data:
        return strip.convert(mode)
    strip = strip.convert("RGBA")
    paper = Image.new(mode, strip.size, "white")
    paper.paste(strip.convert(mode), mask=strip.getchannel("A"))
    return paper


def _pages(image: Image.Image) -> Iterator[Image.Image]:
    """Only a TIFF has pages. In other files, further frames are previews or an animation."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        yield image
        return
    for number, page in enumerate(ImageSequence.Iterator(image)):
        is_preview = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
        if number == 0 or not is_preview:
            yield page


def _check_cells(sizes: list[tuple[int, int]], cell: int) -> None:
    cells = sum(math.ceil(width / cell) * math.ceil(height / cell) for width, height in sizes)
    if cells > MAX_CELLS:
        raise InputError(
            f"the image makes {cells:,} cells; the limit is {MAX_CELLS:,}. "
            "--cell N makes one cell of N×N pixels"
        )


def _as_shown(name: str, file: BinaryIO, number: int, page: Image.Image) -> Page:
    if _is_plain_colour_png(file, page):
        return Page(number, *page.size, _png_strips(file, page))
    ImageOps.exif_transpose(page, in_place=True)
    if page.mode.startswith("I;16") or (page.mode, page.format) == ("I", "PPM"):
        return Page(number, *page.size, _eight_bits(page, _bits(name, page)))
    if page.mode in ("I", "F"):
        raise InputError("its pixels are numbers with no fixed white; save it with 8 or 16 bits")
    return Page(number, *page.size, _strips(page))


def _strip_rows(page: Image.Image) -> Iterator[tuple[int, int]]:
    step = math.ceil(STRIP_PIXELS / page.width)
    return ((top, min(top + step, page.height)) for top in range(0, page.height, step))


def _strips(page: Image.Image) -> Iterator[Image.Image]:
    return (page.crop((0, top, page.width, bottom)) for top, bottom in _strip_rows(page))


def _tag(page: Image.Image, tag: int) -> object:
    return page.tag_v2.get(tag) if isinstance(page, TiffImagePlugin.TiffImageFile) else None


def _bits(name: str, page: Image.Image) -> int:
    """How many of its 16 bits a deep image uses. Few files say so."""
    if _tag(page, ExifTags.Base.BitsPerSample) == (12,):
        return 12
    largest = max(int(np.asarray(strip).max()) for strip in _strips(page))
    bits = next(bits for bits in SENSOR_BITS if largest < 1 << bits)
    if bits < 16:
        warn(f"{name}: no pixel is above {largest:,}, so it is read as {bits} bits stored in 16")
    return bits


def _eight_bits(page: Image.Image, bits: int) -> Iterator[Image.Image]:
    """Pillow's own conversion clips deep greys, so that all but black would become white."""
    # A TIFF may say that white is zero, which Pillow heeds only up to 8 bits.
    is_inverted = _tag(page, ExifTags.Base.PhotometricInterpretation) == 0
    for strip in _strips(page):
        deep = np.asarray(strip)
        grey = (deep >> (bits - 8)).astype(np.uint8)
        shallow = Image.fromarray(255 - grey if is_inverted else grey)
        if "transparency" in page.info:
            shallow.putalpha(Image.fromarray(deep != page.info["transparency"]))
        yield shallow


def _is_plain_colour_png(file: BinaryIO, page: Image.Image) -> bool:
    """Pillow holds such an image at four bytes a pixel, and it is what most programs export."""
    if page.format != "PNG" or page.mode not in ("RGB", "RGBA", "LA") or "interlace" in page.info:
        return False
    if [tile.args for tile in page.tile] != [page.mode] or "bbox" in page.info:  # type: ignore[attr-defined]
        return False  # it has 16 bits, or is an animation
    # A turned image is needed whole. Only the base class tells that without decoding it, and it
    # would miss what follows the pixels.
    if "exif" not in page.info and b"eXIf" in dict(_png_chunks(file)):
        return False
    return bool(Image.Image.getexif(page).get(ExifTags.Base.Orientation, 1) == 1)


def _png_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's kind and length, with the file at its data."""
    start = file.seek(PNG_SIGNATURE)
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        start = file.seek(start + 8 + length + 4)


def _png_strips(file: BinaryIO, page: Image.Image) -> Iterator[Image.Image]:
    """Pillow decodes each strip as an image of its own, below the row that its filters refer to."""
    inflate = zlib.decompressobj()
    pieces = (
        file.read(min(PIECE, length - start))
        for kind, length in _png_chunks(file)
        if kind == b"IDAT"
        for start in range(0, length, PIECE)
    )
    above = bytes(page.width * len(page.mode))
    for top, bottom in _strip_rows(page):
        rows = bottom - top + 1
        filtered = bytearray(b"\0" + above)
        while missing := rows * (1 + len(above)) - len(filtered):
            packed = inflate.unconsumed_tail or next(pieces, None)
            more = inflate.decompress(packed or b"", missing)
            if packed is None and not more:
                raise EOFError("the file is cut short")
            filtered += more
        stored = zlib.compress(filtered, level=0)
        strip = Image.frombytes(page.mode, (page.width, rows), stored, "zip", page.mode)
        strip.info = page.info
        above = strip.crop((0, rows - 1, page.width, rows)).tobytes()
        yield strip.crop((0, 1, page.width, rows))
    inflate.decompress(inflate.unconsumed_tail + next(pieces, b""), PIECE)  # tests the checksum


HALF_LIGHT = 128
NEAR_BLACK, NEAR_WHITE = 64, 230
# A note comes if middle greys are this much of all that is drawn. Lettering stays below both.
DOUBTFUL_PIXELS, DOUBTFUL_CELLS = 0.1, 0.4


def read_image(path: StrPath, reading: Reading) -> list[Board]:
    """A board for each page."""
    name = name_of(path)

    def board_of(page: Page) -> Board:
        pixels = np.zeros(256, np.int64)
        greys = darkest(_counted_greys(page, pixels), reading.cell)
        board = from_masks(greys < (reading.threshold or HALF_LIGHT))
        if doubt := _doubt(board, pixels, greys, reading):
            warn(f"{name}{f', page {page.number + 1}' if page.number else ''}: {doubt}")
        return replace(board, frame=frame_of(path, page, reading))

    return read_pages(path, reading.cell, board_of)


def darkest(strips: Iterable[Grid], cell: int) -> Grid:
    """The least value in each square of cell×cell pixels."""
    narrow = np.concatenate([in_runs(np.minimum, strip, cell, axis=1) for strip in strips])
    return in_runs(np.minimum, narrow, cell, axis=0)


def frame_of(path: StrPath, page: Page, reading: Reading) -> Frame:
    original = Original(os.path.abspath(path), page.number, os.stat(path).st_mtime_ns)
    return Frame(page.height, page.width, reading.cell, reading.scale, original=original)


def _counted_greys(page: Page, histogram: Grid) -> Iterator[Grid]:
    for strip in page.strips:
        grey = on_paper(strip, "L")
        histogram += grey.histogram()
        yield np.asarray(grey)


def _doubt(board: Board, pixels: Grid, cells: Grid, reading: Reading) -> str | None:
    """Why the board may not be the plan that its author sees."""
    threshold = reading.threshold or HALF_LIGHT
    advice = "--threshold GREY makes a wall of all that is darker, from 0 (black) to 255 (white)"
    if WALL not in board.cells:
        return f"the map has no wall, as the darkest pixel has the grey {cells.min()}. {advice}"
    if OPEN not in board.cells:
        return "every cell holds a dark pixel, so the map is all walls"
    if reading.threshold is not None:
        return None
    middle = pixels[NEAR_BLACK:NEAR_WHITE]
    share = middle.sum() / pixels[:NEAR_WHITE].sum()
    share_of_cells = 1 - np.count_nonzero(cells < NEAR_BLACK) / np.count_nonzero(cells < NEAR_WHITE)
    if share < DOUBTFUL_PIXELS and share_of_cells < DOUBTFUL_CELLS:
        return None
    commonest = NEAR_BLACK + int(middle.argmax())
    return (
        f"{share:.0%} of what is drawn is neither near white nor near black. The commonest such "
        f"grey, {commonest}, is read as {'wall' if commonest < threshold else 'open'}. {advice}"
    )


def read_mask(path: StrPath, board: Board, case: int = 1) -> list[list[int]]:
    """1 for each cell whose centre is light. A mask of several pages has one for each case."""
    frame = board.frame or Frame(board.rows, board.cols, cell=1)

    def light_centres(page: Page) -> Mask | tuple[int, int]:
        """Or the page's size, if it does not fit."""
        if (page.height, page.width) == (frame.height, frame.width):
            return _light_centres(page, frame.cell)
        if (page.height, page.width) == (board.rows, board.cols):
            return _light_centres(page, 1)
        return page.width, page.height

    name = name_of(path)
    pages = read_pages(path, frame.cell, light_centres)
    if 1 < len(pages) < case:
        raise InputError(f"{name}: it has {len(pages)} pages, and so none for case {case}")
    light = pages[min(case, len(pages)) - 1]
    if isinstance(light, tuple):
        sizes = dict.fromkeys([f"{frame.width}×{frame.height}", f"{board.cols}×{board.rows}"])
        raise InputError(
            f"{name}: it has {light[0]}×{light[1]} pixels, "
            f"and a mask of this map needs {' or '.join(sizes)}"
        )
    walls, grass = board.to_arrays()
    if len(shades := np.unique(light[~walls & ~grass])) == 1:
        shade = "light" if shades[0] else "dark"
        warn(f"{name}: the mask is {shade} at the centre of every open cell")
    rows: list[list[int]] = light.astype(np.uint8).tolist()
    return rows


def _light_centres(page: Page, cell: int) -> Mask:
    """A cell that the image's edge cuts may have its centre outside, and takes the last pixel."""
    rows, cols = (
        np.minimum(np.arange(0, length, cell) + cell // 2, length - 1)
        for length in (page.height, page.width)
    )
    columns = [np.asarray(on_paper(strip, "L"))[:, cols] for strip in page.strips]
    return np.concatenate(columns)[rows] >= HALF_LIGHT
