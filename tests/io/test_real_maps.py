"""Moving AI maps, ROS maps and images."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import placebots
from placebots import Board, InputError, InputWarning
from support import board, cli, maps, write

pytestmark = pytest.mark.filterwarnings("ignore::placebots.InputWarning")  # see test_plans.py

MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n.GSW\n@OT.\n"


@pytest.mark.parametrize(
    "text",
    [
        MOVING_AI,
        "\ufeff\n" + MOVING_AI.replace("\n", " \r\n"),
        MOVING_AI.replace("height 2\nwidth 4", "Width\t4\nHeight\t2"),
    ],
)
def test_moving_ai(text):
    assert placebots.read(write("any.name", text)) == [board("ooo*/###o")]
    assert Board.parse(text) == board("ooo*/###o")


def test_a_dot_map_in_our_own_symbols():
    assert placebots.read(write("own.map", "o*#\n")) == [board("o*#")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height 2", "height 3", "line 6: too few rows"),
        ("height 2", "height 1", "line 6: too many rows"),
        ("width 4", "width 5", "line 5: ragged row: it has 4 cells where the header says 5"),
        ("width 4\n", "", "expected the lines .* 'width N'"),
        ("map\n", "", "line 4: expected the lines .* 'map'"),
        ("W", "o", "line 5: unknown symbol 'o' in column 4"),
        ("2\nwidth 4", "99999\nwidth 99999", "the limit is 100,000,000"),
    ],
)
def test_a_broken_moving_ai_map(old, new, message):
    with pytest.raises(InputError, match=message):
        Board.parse(MOVING_AI.replace(old, new))


PLAN = board("#oo/##o")
DARK = np.array([[1, 0, 0], [1, 1, 0]], bool)


def picture(dark, light, dtype=np.uint8):
    return Image.fromarray(np.array([light, dark], dtype)[DARK.astype(int)])


GREY = picture(127, 128)
DEEP = picture(20_000, 40_000, np.uint16)


def with_palette():
    image = picture(1, 0)
    image.putpalette([0, 0, 0, 0, 0, 90])
    return image


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    return picture(0, 255).rotate(90, expand=True), {"exif": exif}


IMAGES = {
    "grey.png": (GREY, {}),
    "SHOUTING.PNG": (GREY, {}),
    "grey.pgm": (GREY, {}),
    "grey.bmp": (GREY, {}),
    "grey.gif": (GREY, {}),
    "grey.tiff": (GREY, {"compression": "tiff_lzw"}),
    "colour.jpg": (picture((0, 0, 120), (255, 255, 90)), {"quality": 95}),
    "cmyk.jpeg": (picture(0, 255).convert("CMYK"), {}),
    "cmyk.tif": (GREY.convert("CMYK"), {}),
    "one-bit.png": (Image.fromarray(~DARK), {}),
    "one-bit.pbm": (Image.fromarray(~DARK), {}),
    "fax.tif": (Image.fromarray(~DARK), {"compression": "group4"}),
    "deep.png": (DEEP, {}),
    "deep.pgm": (DEEP, {}),
    "deep.tif": (DEEP, {}),
    "12-in-16.tif": (picture(1_500, 4_095, np.uint16), {}),
    "10-in-16.png": (picture(400, 600, np.uint16), {}),
    "colour-clear.png": (picture((9, 9, 9), (0, 0, 0)), {"transparency": (0, 0, 0)}),
    "deep-white-is-zero.tif": (picture(40_000, 20_000, np.uint16), {"tiffinfo": {262: 0}}),
    "deep-clear.png": (picture(20_000, 0, np.uint16), {"transparency": 0}),
    "alpha.png": (picture((0, 0, 0, 200), (0, 0, 0, 50)), {}),
    "grey-alpha.png": (picture((0, 255), (0, 0)), {}),
    "grey-clear.png": (picture(9, 0), {"transparency": 0}),
    "palette-clear.png": (with_palette(), {"transparency": 0}),
    "turned.jpg": turned(),
    "turned.png": turned(),
    "turned.tif": turned(),
    "turned-colour.png": (turned()[0].convert("RGB"), turned()[1]),
}


@pytest.mark.parametrize("name", IMAGES)
def test_an_image_reads_as_it_looks(name):
    image, options = IMAGES[name]
    image.save(name, **options)
    assert placebots.read(name) == [PLAN]


def test_each_page_of_a_tiff_is_a_case():
    GREY.save("floors.tif", save_all=True, append_images=[Image.new("RGB", (2, 1), "white")])
    assert placebots.read("floors.tif") == [PLAN, board("oo")]


@pytest.mark.parametrize("ending", ["png", "pgm", "jpg", "bmp", "tif"])
def test_an_image_that_is_cut_short(ending):
    path = Path(f"plan.{ending}")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)).save(path)
    data = path.read_bytes()
    for length in (0, 5, len(data) // 2):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=rf"^plan\.{ending}: .*image"):
            placebots.read(path)


def test_pixels_with_no_scale_are_refused():
    picture(0.2, 0.9, np.float32).save("plan.tif")
    with pytest.raises(InputError, match="no fixed white"):
        placebots.read("plan.tif")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("side", "cell", "message"),
    [
        (10_001, 1, "makes 100,020,001 cells; the limit is 100,000,000"),
        (10_001, 2, "cannot be read"),
        (99_999, 100, "too large to decode"),
    ],
)
def test_a_huge_image_is_refused_by_its_header(side, cell, message):
    GREY.save("huge.png")
    data = Path("huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    Path("huge.png").write_bytes(data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])
    with pytest.raises(InputError, match=message):
        placebots.read("huge.png", cell=cell)


def test_an_image_that_is_all_dark():
    picture(0, 1).save("mask.png")
    with pytest.warns(InputWarning, match="all walls"):
        assert placebots.read("mask.png") == [board("###/###")]


@given(maps(9, "oooooooooooo*#"), st.integers(1, 10))
def test_a_cell_is_a_wall_if_any_of_its_pixels_is(rows, cell):
    def merged(top, left):
        square = "".join(row[left : left + cell] for row in rows[top : top + cell])
        return next(symbol for symbol in "#*o" if symbol in square)

    tops, lefts = range(0, len(rows), cell), range(0, len(rows[0]), cell)
    expected = "/".join("".join(merged(top, left) for left in lefts) for top in tops)
    assert placebots.read(write("map", "\n".join(rows)), cell=cell) == [board(expected)]
    Image.fromarray(np.array([list(row) for row in rows]) != "#").save("map.png")
    assert placebots.read("map.png", cell=cell) == [board(expected.replace("*", "o"))]


ROS = """\
image: "floor 1.pgm"
resolution: 0.05
origin: [0.0, 0.0, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


def ros_map(old="", new=""):
    write("maps/floor 1.pgm", "P2\n# by hand\n5 1\n255\n0 49 204 205 254\n")
    return write("maps/floor.yaml", ROS.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", "####o"),
        ("0.196", "0.25", "##o#o"),
        ("0.196", "2e-1", "##o#o"),  # grey 204 is exactly 0.2, which nav2 takes as free
        ("0.196", "0.1999", "####o"),
        ("negate: 0", "negate: no", "####o"),
        ("negate: 0", "negate: Yes", "oo###"),
        ("negate: 0", "negate: 1", "oo###"),
        ("negate: 0", "negate: true\nmode: scale", "oo###"),
        ("\n", "  # a remark\r\n", "####o"),
    ],
)
def test_ros(old, new, expected):
    assert placebots.read(ros_map(old, new)) == [board(expected)]


def test_ros_takes_the_luma_of_colours_and_what_is_clear_as_unknown():
    pixels = [[(255, 255, 255, 255), (255, 255, 0, 255), (255, 255, 255, 0)]]
    Image.fromarray(np.array(pixels, np.uint8)).save("floor.png")
    assert placebots.read(ros_map("floor 1.pgm", "../floor.png")) == [board("oo#")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("free_thresh", "free", "the key 'free_thresh' of a ROS map is missing"),
        ("image", "picture", "the key 'image' of a ROS map is missing"),
        ("floor 1", "floor 2", r"floor 2\.pgm: No such file"),
        ('"floor', '"/home/pi/floor', "but floor 1.pgm lies beside this file"),
        ('"floor 1.pgm"', r"C:\maps\floor 1.pgm", "write 'image: floor 1.pgm'"),
        ('"floor 1.pgm"', "", "'image' needs one plain value"),
        ("0.196", "19.6", "free_thresh must be from 0 to 1"),
        ("0.196", "0,196", "free_thresh must be from 0 to 1"),
        ("negate: 0", "negate: 2", "negate must be 0 or 1"),
        ("negate: 0", "negate: 0\nmode: raw", "mode must be trinary or scale"),
        ("0]", "0", "line 4: broken YAML"),
        (ROS, "- a list", "expected a ROS map"),
        ("0.196", "!!python/object/apply:os.mkdir [made]", "needs one plain value"),
    ],
)
def test_a_broken_ros_map(old, new, message):
    with pytest.raises(InputError, match=rf"^maps/floor\.yaml.*{message}"):
        placebots.read(ros_map(old, new))
    assert not Path("made").exists()


def test_the_command_line_reads_images_in_cells():
    image = Image.new("L", (6, 2), "white")
    image.putpixel((3, 0), 0)
    image.save("plan.png")
    assert cli("solve", "plan.png", "--cell", 2, "--show").stdout == "Case :1\n2\nR#R\n"
    assert "cell must be a whole number" in cli("solve", "plan.png", "--cell", 0).stderr


@given(maps(5))
def test_to_arrays_and_back(rows):
    symbols = np.array([list(row) for row in rows])
    walls, grass = board(rows).to_arrays()
    assert np.array_equal(walls, symbols == "#")
    assert np.array_equal(grass, symbols == "*")
    assert Board.from_array(np.asfortranarray(walls), grass.astype(int).tolist()) == board(rows)


@pytest.mark.parametrize(
    ("walls", "grass", "message"),
    [
        ([[0, 255]], None, "must hold True and False"),
        ([["o", "#"]], None, "must hold True and False"),
        ([[0.0, np.nan]], None, "must hold True and False"),
        ([True, False], None, "two dimensions"),
        ([[True], [True, False]], None, "one length"),
        ([[]], None, "at least one row and one column"),
        ([[0, 1]], [[0], [1]], "the shape"),
        ([[0, 1]], [[0, 1]], r"\(0, 1\) is both"),
    ],
)
def test_arrays_that_are_no_map(walls, grass, message):
    with pytest.raises(InputError, match=message):
        Board.from_array(walls, grass)
