"""Read images as floor plans and as masks."""

import math
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from placebots.errors import InputError, warn
from placebots.grids.reader import MAX_CELLS
from placebots.io.arrays import Grid, block_reduce
from placebots.io.files import StrPath, name_of, opened
from placebots.model.board import OPEN, WALL, Board
from placebots.model.frame import Frame, Original, Reading

# Pillow knows many more formats, and for one of them it would start another program.
FORMATS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
SENSOR_BITS = (8, 10, 12, 14, 16)  # the depths that cameras and scanners store in 16 bits
DEFAULT_THRESHOLD = 128
NEAR_BLACK, NEAR_WHITE = 64, 230
# Warn if middle greys are this share of what is drawn. Lettering stays below both.
GREY_PIXEL_SHARE, GREY_CELL_SHARE = 0.1, 0.4

T = TypeVar("T")


class Page(NamedTuple):
    """A decoded page of an image file: upright, with 8 bits to a channel."""

    number: int
    width: int
    height: int
    image: Image.Image


def read_pages(path: StrPath, cell: int, use: Callable[[Page], T]) -> list[T]:
    """Decode each page and apply `use` to it. An image of too many cells is refused undecoded."""
    name = name_of(path)
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have our own limit
        try:
            image = Image.open(file, formats=FORMATS)
            _check_cells([page.size for page in _pages(image)], cell)
            Image.open(file, formats=FORMATS).verify()  # decoding skips a PNG's checksums
            pages = _pages(Image.open(file, formats=FORMATS))
            return [use(_decode(name, number, page)) for number, page in enumerate(pages)]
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


def on_paper(image: Image.Image, mode: str) -> Image.Image:
    """Convert to grey (`L`) or colour (`RGB`), over a white background."""
    if not image.has_transparency_data:
        return image.convert(mode)
    if image.mode != "RGBA":  # converting would copy it
        image = image.convert("RGBA")
    paper = Image.new(mode, image.size, "white")
    paper.paste(image.convert(mode), mask=image.getchannel("A"))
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


def _decode(name: str, number: int, page: Image.Image) -> Page:
    ImageOps.exif_transpose(page, in_place=True)
    if page.mode.startswith("I;16") or (page.mode, page.format) == ("I", "PPM"):
        page = _to_eight_bits(name, page)
    elif page.mode in ("I", "F"):
        raise InputError("its pixels are numbers with no fixed white; save it with 8 or 16 bits")
    return Page(number, *page.size, page)


def _to_eight_bits(name: str, page: Image.Image) -> Image.Image:
    """Scale 16-bit greys. Pillow's own conversion clips them, which turns nearly all white."""
    tags = getattr(page, "tag_v2", {})
    deep = np.asarray(page)
    largest = int(deep.max())
    if tags.get(ExifTags.Base.BitsPerSample) == (12,):
        bits = 12
    elif (bits := next(bits for bits in SENSOR_BITS if largest < 1 << bits)) < 16:
        warn(f"{name}: no pixel is above {largest:,}, so it is read as {bits} bits stored in 16")
    grey = (deep >> (bits - 8)).astype(np.uint8)
    # A TIFF may say that white is zero, which Pillow applies only up to 8 bits.
    is_inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    shallow = Image.fromarray(255 - grey if is_inverted else grey)
    if "transparency" in page.info:
        shallow.putalpha(Image.fromarray(deep != page.info["transparency"]))
    return shallow


def read_image(path: StrPath, reading: Reading) -> list[Board]:
    """A board for each page. A cell is a wall if its darkest pixel is below the threshold."""
    name = name_of(path)

    def board_of(page: Page) -> Board:
        grey = on_paper(page.image, "L")
        darkest = block_reduce(np.minimum, np.asarray(grey), reading.cell)
        board = Board.from_array(darkest < (reading.threshold or DEFAULT_THRESHOLD))
        if warning := _threshold_warning(board, np.array(grey.histogram()), darkest, reading):
            warn(f"{name}{f', page {page.number + 1}' if page.number else ''}: {warning}")
        return replace(board, frame=frame_of(path, page, reading))

    return read_pages(path, reading.cell, board_of)


def frame_of(path: StrPath, page: Page, reading: Reading) -> Frame:
    original = Original(os.path.abspath(path), page.number, os.stat(path).st_mtime_ns)
    return Frame(page.height, page.width, reading.cell, reading.scale, original=original)


def _threshold_warning(board: Board, histogram: Grid, cells: Grid, reading: Reading) -> str | None:
    """Why the threshold may be wrong for this image, if it may."""
    threshold = reading.threshold or DEFAULT_THRESHOLD
    advice = "--threshold GREY makes a wall of all that is darker, from 0 (black) to 255 (white)"
    if WALL not in board.cells:
        return f"the map has no wall, as the darkest pixel has the grey {cells.min()}. {advice}"
    if OPEN not in board.cells:
        return "every cell holds a dark pixel, so the map is all walls"
    if reading.threshold is not None:
        return None
    middle = histogram[NEAR_BLACK:NEAR_WHITE]
    share = middle.sum() / histogram[:NEAR_WHITE].sum()
    share_of_cells = 1 - np.count_nonzero(cells < NEAR_BLACK) / np.count_nonzero(cells < NEAR_WHITE)
    if share < GREY_PIXEL_SHARE and share_of_cells < GREY_CELL_SHARE:
        return None
    commonest = NEAR_BLACK + int(middle.argmax())
    return (
        f"{share:.0%} of what is drawn is neither near white nor near black. The commonest such "
        f"grey, {commonest}, is read as {'wall' if commonest < threshold else 'open'}. {advice}"
    )


def read_mask(path: StrPath, board: Board, case: int = 1) -> list[list[int]]:
    """1 for each cell whose centre is light. A mask of several pages has one for each case."""
    frame = board.frame or Frame(board.rows, board.cols, cell=1)

    def light_centres(page: Page) -> Grid | tuple[int, int]:
        """Sample the mask, or return its size if that does not fit."""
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


def _light_centres(page: Page, cell: int) -> Grid:
    """A cell that the image's edge cuts may have its centre outside, and takes the last pixel."""
    rows, cols = (
        np.minimum(np.arange(0, length, cell) + cell // 2, length - 1)
        for length in (page.height, page.width)
    )
    centres: Grid = np.asarray(on_paper(page.image, "L"))[np.ix_(rows, cols)]
    return centres >= DEFAULT_THRESHOLD
