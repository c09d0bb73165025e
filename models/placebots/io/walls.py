"""Tell a drawing's walls from its paper. A difference is the largest of red, green and blue."""

from functools import reduce

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

from placebots.errors import InputError, warn
from placebots.io.arrays import Grid, fits, sweep
from placebots.model.frame import Reading

MIDDLE_GREY = 128
UNKNOWN = 205  # the grey that map savers write for space that was never seen
# How much darker than the paper a wall is. A long line may be fainter, and a JPEG's speck not.
CLEAR, FAINT, NOISE = 40, 20, 80
CONTRAST = 12  # of a faint line with its two sides
FILL = 0.8  # metres: what is so wide is an area. A line is narrower, and twice as long at least
FILL_IN_PIXELS, FILL_SHARE = 16, 1 / 40  # the same without a scale; the share is of the page
DARK = 96  # a fill with no channel above it is a wall
IN_DOUBT = "and may be floor or solid; give --fills floor or --fills wall"
SAME_COLOUR = 24
MOST_COLOURS = 32
GREY_SHARE = 0.04  # of the paper; grey areas that add up to less are furniture and shafts


def find_walls(name: str, image: Image.Image, reading: Reading, is_lossy: bool) -> Grid:
    """`image` has the mode RGB."""
    colours, grey = np.asarray(image), np.asarray(image.convert("L"))
    unscaled = max(FILL_IN_PIXELS, FILL_SHARE * max(grey.shape))
    width = round(np.clip(FILL / reading.scale if reading.scale else unscaled, 8, 1000))
    darker = ImageChops.subtract(Image.new("RGB", image.size, _paper(colours, grey)), image)
    ink = np.asarray(reduce(ImageChops.lighter, darker.split()))
    walls: Grid = (grey < MIDDLE_GREY) | (ink > (NOISE if is_lossy else CLEAR))
    if is_lossy:
        walls |= ndimage.binary_opening(ink > CLEAR, np.ones((3, 3)))
    if ((ink > FAINT) & ~walls).any():  # hysteresis: a faint mark counts as part of a larger one
        is_line = (ink > FAINT) & (ndimage.white_tophat(ink, width) > CONTRAST)
        marks, _ = ndimage.label(walls | is_line | (ink > CLEAR), np.ones((3, 3)))
        lengths = [
            max(each.stop - each.start for each in box) for box in ndimage.find_objects(marks)
        ]
        counts = np.array([0, *lengths]) >= 2 * width
        counts[marks[walls]] = True
        walls = counts[marks]
    if reading.fills == "wall":
        return walls
    if (hatching := _hatching(walls, grey, width)).any():
        if reading.fills is None:
            colour = np.median(colours[hatching], axis=0).astype(int)
            raise InputError(
                f"areas are hatched with {_named([colour])}, {IN_DOUBT}. "
                f"With --threshold {MIDDLE_GREY}, no light mark is a wall"
            )
        walls &= ~hatching
    return _without_fills(name, walls, colours, width, reading)


def _hatching(walls: Grid, grey: Grid, width: int) -> Grid:
    """Light lines so close together that they cover a wide area, as tiles and treads do."""
    light: Grid = walls & (grey >= MIDDLE_GREY) & (grey != UNKNOWN)
    if min(grey.shape) < 2 * width or not light.any():
        return np.zeros_like(walls)
    edges = sweep(walls & ~light, 5, False)[2:-2, 2:-2]
    thin = light & ~edges & ~sweep(fits(light, width // 4, False), width // 4, False)
    covered = fits(sweep(thin, width, False), width, False)
    areas = sweep(fits(covered, 2 * width, False), 2 * width + 6, False)[3:-3, 3:-3]
    return light & areas


def _named(colours: list[Grid]) -> str:
    return ", ".join(f"#{bytes(colour.tolist()).hex()}" for colour in colours)


def _paper(colours: Grid, grey: Grid) -> tuple[int, ...]:
    """The lightest colour that is more than a speck."""
    step = 1 + grey.size // 1_000_000
    colours, grey = colours.reshape(-1, 3)[::step], grey.ravel()[::step]
    if (lightest := np.quantile(grey, 0.998)) < MIDDLE_GREY:
        return 255, 255, 255
    return tuple(np.median(colours[grey >= lightest - CONTRAST], axis=0).astype(int).tolist())


def _without_fills(name: str, walls: Grid, colours: Grid, width: int, reading: Reading) -> Grid:
    """A wide area of one colour may be a solid block or a tinted room. Only the user knows."""
    channels = list(colours.transpose(2, 0, 1))
    corners = fits(walls & (reduce(np.maximum, channels) > DARK), width, False)
    centres = colours[width // 2 :, width // 2 :][: len(corners), : corners.shape[1]]
    samples = centres[::2, ::2][corners[::2, ::2]].astype(np.int16)
    filled, found = np.zeros_like(walls), []
    for _ in range(MOST_COLOURS):
        if not len(samples):
            break
        colour = samples[len(samples) // 2]
        samples = samples[abs(samples - colour).max(1) > SAME_COLOUR]
        alike = (abs(each - colour[at]) <= SAME_COLOUR for at, each in enumerate(channels))
        areas, _ = ndimage.label(is_alike := reduce(np.logical_and, alike, walls))
        wide = np.unique(areas[sweep(fits(is_alike, width, False), width, False)])
        # Grey around the building is the outdoors, and a scan's grey is solid wherever it lies.
        if np.ptp(colour) <= SAME_COLOUR:
            at_edge = np.concatenate([areas[[0, -1]].ravel(), areas[:, [0, -1]].ravel()])
            wide = np.setdiff1d(wide, wide if abs(colour - UNKNOWN).max() < 4 else at_edge)
        if len(wide):
            filled |= np.isin(areas, wide)
            found.append(colour)
    if reading.fills == "floor" or not found:
        return walls & ~filled
    named = _named(found)
    if np.ptp(found, 1).max() > SAME_COLOUR or filled.sum() > GREY_SHARE * (~walls).sum():
        raise InputError(f"areas are filled with {named}, {IN_DOUBT}")
    warn(f"{name}: small areas filled with {named} are solid, unless --fills floor is given")
    return walls
