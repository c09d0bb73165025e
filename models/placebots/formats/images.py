"""Floor plans as images: what is dark is a wall."""

import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from placebots.formats.arrays import Mask, any_in_squares, from_masks
from placebots.formats.text import StrPath, name_of, opened, warn
from placebots.values.board import MAX_CELLS, OPEN, Board
from placebots.values.errors import InputError

# Pillow knows many more, and for one of them it would start another program.
KINDS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
HALF_LIGHT = 128


def dark_pixels(image: Image.Image) -> Mask:
    """The pixels that look darker than middle grey, when the image lies on white paper."""
    if not image.has_transparency_data:
        return np.asarray(image.convert("L")) < HALF_LIGHT
    image = image.convert("RGBA")
    paper = Image.new("L", image.size, "white")
    paper.paste(image.convert("L"), mask=image.getchannel("A"))
    return np.asarray(paper) < HALF_LIGHT


def read_image(
    path: StrPath, cell: int, walls_of: Callable[[Image.Image], Mask] = dark_pixels
) -> list[Board]:
    """A board for each page, with a cell for each square of cell×cell pixels."""
    name = name_of(path)
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have our own limit
        try:
            image = Image.open(file, formats=KINDS)
            _check_cells([page.size for page in _pages(image)], cell)
            walls = [any_in_squares(walls_of(_as_shown(page)), cell) for page in _pages(image)]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except UnidentifiedImageError:
            raise InputError(f"{name}: this is not an image, or its start is damaged") from None
        except Image.DecompressionBombError:
            raise InputError(
                f"{name}: the image is too large to decode, whatever the size of a cell; "
                f"scale it down to the limit of {MAX_CELLS:,} cells"
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise errors of many kinds
            raise InputError(f"{name}: the image cannot be read: {error}") from None
    boards = [from_masks(mask) for mask in walls]
    if not any(OPEN in board.cells for board in boards):
        warn(f"{name}: every cell holds a dark pixel, so the map is all walls")
    return boards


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


def _as_shown(page: Image.Image) -> Image.Image:
    """The page as a viewer shows it: upright, and with 8 bits to a channel."""
    upright = ImageOps.exif_transpose(page)
    if page.mode.startswith("I;16") or (page.mode, page.format) == ("I", "PPM"):
        return _eight_bits(upright, _white_is_zero(page))
    if page.mode in ("I", "F"):
        raise InputError("its pixels are numbers with no fixed white; save it with 8 or 16 bits")
    return upright


def _eight_bits(image: Image.Image, inverted: bool) -> Image.Image:
    """Pillow's own conversion clips 16-bit greys, so that all but black would become white."""
    deep = np.asarray(image)
    grey = (deep >> 8).astype(np.uint8)
    shallow = Image.fromarray(255 - grey if inverted else grey)
    if "transparency" in image.info:
        shallow.putalpha(Image.fromarray(deep != image.info["transparency"]))
    return shallow


def _white_is_zero(page: Image.Image) -> bool:
    """A TIFF may say so, which Pillow heeds only up to 8 bits."""
    if not isinstance(page, TiffImagePlugin.TiffImageFile):
        return False
    return bool(page.tag_v2.get(ExifTags.Base.PhotometricInterpretation) == 0)
