"""Image files as a viewer shows them, a strip of rows at a time, so that none is copied whole."""

import math
import struct
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from placebots.formats.text import StrPath, name_of, opened, warn
from placebots.values.board import MAX_CELLS
from placebots.values.errors import InputError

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
