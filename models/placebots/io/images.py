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
from placebots.io.arrays import Grid, block_reduce, main_area
from placebots.io.files import StrPath, name_of, opened
from placebots.io.walls import MIDDLE_GREY, UNKNOWN, find_walls
from placebots.model.board import Board
from placebots.model.frame import Frame, Original, Reading

# Pillow knows many more formats, and for one of them it would start another program.
FORMATS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
SENSOR_BITS = (8, 10, 12, 14, 16)  # the depths that cameras and scanners store in 16 bits

T = TypeVar("T")


class Page(NamedTuple):
    """A decoded page of an image file: upright, with 8 bits to a channel."""

    number: int
    width: int
    height: int
    image: Image.Image


def read_pages(path: StrPath, cell: int, use: Callable[[Page], T], raw: bool = False) -> list[T]:
    """Decode each page and apply `use` to it. An image of too many cells is refused undecoded.

    A `raw` page is neither turned upright nor brightened.
    """
    name = name_of(path)
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have our own limit
        try:
            image = Image.open(file, formats=FORMATS)
            _check_cells([page.size for page in _pages(image)], cell)
            Image.open(file, formats=FORMATS).verify()  # decoding skips a PNG's checksums
            pages = _pages(Image.open(file, formats=FORMATS))
            return [use(_decode(name, number, page, raw)) for number, page in enumerate(pages)]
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


def _decode(name: str, number: int, page: Image.Image, raw: bool) -> Page:
    if not raw:
        ImageOps.exif_transpose(page, in_place=True)
    if page.mode.startswith("I;16") or (page.mode, page.format) == ("I", "PPM"):
        page = _to_eight_bits(name, page, raw)
    elif page.mode in ("I", "F"):
        raise InputError("its pixels are numbers with no fixed white; save it with 8 or 16 bits")
    return Page(number, *page.size, page)


def _to_eight_bits(name: str, page: Image.Image, raw: bool) -> Image.Image:
    """Scale 16-bit greys. Pillow's own conversion clips them, which turns nearly all white."""
    tags = getattr(page, "tag_v2", {})
    deep = np.asarray(page)
    largest = 2**16 - 1 if raw else int(deep.max())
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
    """A board for each page."""
    name = name_of(path)

    def board(page: Page) -> Board:
        grey = np.asarray(on_paper(page.image, "L"))
        if threshold := reading.threshold or reading.legacy * MIDDLE_GREY:
            walls = grey < threshold
        else:
            is_lossy = page.image.format in ("JPEG", "MPO", "WEBP")
            walls = find_walls(name, on_paper(page.image, "RGB"), reading, is_lossy)
        if walls.all():
            warn(f"{name}: no pixel is light, so the map is all walls")
        return board_of(path, page, walls, grey == UNKNOWN, reading)

    return read_pages(path, reading.merged, board)


def board_of(path: StrPath, page: Page, walls: Grid, unknown: Grid, reading: Reading) -> Board:
    """A merged cell is a wall if any of its pixels is. The main area is chosen before that."""
    original = Original(os.path.abspath(path), page.number, os.stat(path).st_mtime_ns)
    frame = Frame(page.height, page.width, reading.merged, reading.scale, original=original)
    if frame.cell == 1 and unknown.any():
        frame = replace(frame, unknown=np.packbits(unknown).tobytes())
    if reading.main_area and not (reading.floor or reading.legacy):
        pixels = replace(Board.from_array(walls), frame=frame)
        walls = main_area(name_of(path), pixels).to_arrays()[0]
    return replace(Board.from_array(block_reduce(np.maximum, walls, frame.cell)), frame=frame)


def read_mask(path: StrPath, board: Board, case: int = 1) -> Grid:
    """True for each cell whose centre is light. A mask of several pages has one for each case."""
    frame = board.frame or Frame(board.rows, board.cols, cell=1)
    name, side = name_of(path), board.reading.cell or 1
    pages = read_pages(path, frame.cell, lambda page: np.asarray(on_paper(page.image, "L")))
    if 1 < len(pages) < case:
        raise InputError(f"{name}: it has {len(pages)} pages, and so none for case {case}")
    grey = pages[min(case, len(pages)) - 1]
    fine, coarse = (frame.height, frame.width), (-(-frame.height // side), -(-frame.width // side))
    if grey.shape not in (fine, coarse):
        sizes = " or ".join(f"{cols}×{rows}" for rows, cols in dict.fromkeys([fine, coarse]))
        raise InputError(
            f"{name}: it has {grey.shape[1]}×{grey.shape[0]} pixels, "
            f"and a mask of this map needs {sizes}"
        )
    # A cell that the image's edge cuts may have its centre outside, and takes the last pixel.
    centres = (np.minimum(np.arange(0, n, frame.cell) + frame.cell // 2, n - 1) for n in fine)
    rows, cols = (each if grey.shape == fine else each // side for each in centres)
    light: Grid = grey[np.ix_(rows, cols)] >= MIDDLE_GREY
    walls, grass = board.to_arrays()
    if len(shades := np.unique(light[~walls & ~grass])) == 1:
        shade = "light" if shades[0] else "dark"
        warn(f"{name}: the mask is {shade} at the centre of every open cell")
    return light
