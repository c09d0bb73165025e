"""Plans as they really come: greys, pockets, metres, masks, and damaged files."""

import io
import math
import struct
import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import placebots
from placebots import InputError, InputWarning
from placebots.io.images import read_mask
from support import ROOT, board, write

pytestmark = pytest.mark.filterwarnings("error::placebots.InputWarning")

OFFICE = ROOT / "instances" / "floor-plan.png"


def image(name, rows):
    Image.fromarray(np.array(rows, np.uint8)).save(name)
    return name


def noted(note, path, **options):
    with pytest.warns(InputWarning, match=note):
        (plan,) = placebots.read(path, **options)
    return plan


@pytest.mark.parametrize("cell", [1, 4, 5, 10])
def test_the_office_needs_no_note(cell):
    assert placebots.read(OFFICE, cell=cell)[0].cols == 480 // cell


def test_grey_is_wall_unless_a_threshold_says_otherwise():
    plan = image("plan.png", [[0, 160, 255], [255, 255, 255]])
    assert placebots.read(plan) == placebots.read(plan, threshold=161) == [board("##o/ooo")]
    assert placebots.read(plan, threshold=160) == [board("#oo/ooo")]


def test_bits_that_are_not_used_are_noted():
    Image.fromarray(np.array([[2047, 2048]], np.uint16)).save("scan.tif")
    assert noted("12 bits stored in 16", "scan.tif", threshold=128) == board("#o")


def test_a_tiff_that_says_it_has_12_bits():
    tags = {256: 2, 257: 1, 258: 12, 259: 1, 262: 1, 273: 8, 278: 1, 279: 3}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 12) + bytes.fromhex("00ffff00")  # the pixels 00f and fff
    Path("scan.tif").write_bytes(head + struct.pack("<H", len(tags)) + entries + bytes(4))
    assert placebots.read("scan.tif") == [board("#o")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0}, "from 1 to 255"),
        ({"threshold": 0.5}, "from 1 to 255"),
        ({"scale": 0}, "above 0"),
        ({"scale": math.nan}, "above 0"),
        ({"main_area": "no"}, "true or false"),
    ],
)
def test_a_reading_that_has_no_meaning(options, message):
    with pytest.raises(InputError, match=message):
        placebots.read(OFFICE, **options)


def test_a_threshold_on_text_is_noted():
    assert noted("not used", write("map.txt", "o#"), threshold=9) == board("o#")


def test_pockets_are_noted_and_can_be_left_out():
    plan = image("plan.png", [[255, 0, 255, 255], [0, 255, 0, 255]])  # a corner joins nothing
    noted("2 pockets, with 2 open cells", write("map.txt", "o#oo\n#o#o"), scale=1)
    assert placebots.read(plan, main_area=True) == [board("##oo/###o")]


def test_grass_joins_an_area_but_does_not_count_towards_it():
    write("map.txt", "o*o#o****")
    assert placebots.read("map.txt") == [board("o*o#o****")]
    assert placebots.read("map.txt", main_area=True) == [board("o*o######")]


def test_the_main_area_loses_no_pinned_robot():
    with pytest.raises(InputError, match=r"\(0, 3\) is outside the main area"):
        placebots.read(write("map.txt", "oo#R"), main_area=True)


def test_a_main_area_that_is_the_outside_is_noted():
    plan = np.pad(np.pad([[255]], 1), 1, constant_values=255)
    assert noted("may be the outside", image("plan.png", plan), main_area=True).open_cells == 16


def ros(rows=((0, 254, 254), (254, 254, 254), (254, 254, 254)), **keys):
    keys = {"resolution": 0.5, "origin": [10, 20, 0], "negate": 0, "free_thresh": 0.25} | keys
    lines = [f"{key}: {value}" for key, value in keys.items() if value is not None]
    return write("map.yaml", "\n".join([f"image: {image('map.pgm', rows)}", *lines]))


@pytest.mark.parametrize("free_thresh", [0.25, 0.196])
def test_unknown_space_is_wall_unless_it_is_said_to_be_open(free_thresh):
    scan = ros([[0, 205, 128, 254]], free_thresh=free_thresh)
    assert placebots.read(scan) == [board("###o")]
    assert placebots.read(scan, unknown="open") == [board("#ooo")]
    assert placebots.read(scan, legacy=True) == [board("#o#o" if free_thresh > 0.2 else "###o")]


def test_a_ros_image_is_neither_turned_nor_brightened():
    scan, exif = ros(), Image.Exif()
    exif[0x0112] = 3  # upside down
    Image.fromarray(np.array([[0, 254]], np.uint8)).save("map.pgm", "png", exif=exif)
    assert placebots.read(scan) == [board("#o")]
    assert placebots.read(scan, legacy=True) == [board("o#")]
    Image.fromarray(np.array([[0, 4095]], np.uint16)).save("map.pgm", "png")
    assert placebots.read(scan) == [board("##")]


@pytest.mark.parametrize(
    ("yaw", "cell", "at", "position"),
    [
        (0, 1, (2, 0), (10.25, 20.25)),
        (0, 1, (0, 2), (11.25, 21.25)),
        (0, 2, (0, 0), (10.5, 21.0)),  # squares count from the top, and the origin is below
        (math.pi / 2, 1, (2, 2), (9.75, 21.25)),  # the image's x runs along the map's y
        (math.pi, 1, (0, 0), (9.75, 18.75)),
    ],
)
def test_positions_in_the_frame_of_a_ros_map(yaw, cell, at, position):
    (plan,) = placebots.read(ros(origin=[10, 20, yaw]), cell=cell)
    assert plan.position(at) == position
    assert plan.frame.locate(*position) == pytest.approx(at)


def test_a_ros_map_whose_place_is_in_doubt_is_refused():
    for keys, scale in [({"resolution": "0,5"}, None), ({"origin": None}, None), ({}, 2)]:
        with pytest.raises(InputError, match=r"resolution|origin"):
            placebots.read(ros(**keys), scale=scale)
        assert placebots.read(ros(**keys), scale=scale, legacy=True)
    assert placebots.read(ros(resolution=None), scale=2)[0].position((2, 0)) == (11, 21)


def test_positions_from_the_top_left():
    write("map.txt", "oooo\noooo")
    assert placebots.read(OFFICE, cell=10)[0].position((1, 3)) == (35, 15)
    assert placebots.read("map.txt")[0].position((1, 3)) == (3.5, 1.5)
    assert placebots.read("map.txt", cell=2, scale=0.1)[0].position((0, 1)) == (0.3, 0.1)


def test_metres_become_cells_exactly():
    write("map.txt", "ooo")
    assert placebots.read("map.txt", scale=0.1)[0].in_cells(0.3) == 3
    assert placebots.read(ros(resolution=0.05), cell=2)[0].in_cells(0.65) == 6.5
    with pytest.raises(InputError, match="metres need a scale"):
        placebots.read(OFFICE)[0].in_cells(4)


def test_a_mask_lines_up_with_its_plan():
    (plan,) = placebots.read(image("plan.png", [[0] + [255] * 6] + [[255] * 7] * 3), cell=3)
    mask = np.zeros((4, 7))
    mask[1, 4] = mask[3, 6] = mask[0, 0] = 255  # a centre, a cut cell's last pixel, and a corner
    expected = [[0, 1, 0], [0, 0, 1]]
    assert read_mask(image("mask.png", mask), plan).tolist() == expected
    assert read_mask(image("small.png", 255 * np.array(expected)), plan).tolist() == expected
    with pytest.raises(InputError, match=r"it has 4×7 pixels, .* needs 7×4 or 3×2"):
        read_mask(image("turned.png", mask.T), plan)
    with pytest.warns(InputWarning, match="light at the centre of every open cell"):
        read_mask("plan.png", plan)


def test_a_png_that_says_after_its_pixels_that_it_is_turned():
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    data = Path(image("plan.png", [[(0, 0, 0), (255, 255, 255)]])).read_bytes()
    chunk = b"eXIf" + exif.tobytes()[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    Path("plan.png").write_bytes(data[:-12] + chunk + data[-12:])
    assert placebots.read("plan.png") == [board("o#")]


def test_a_damaged_colour_png_is_never_read_as_another_plan():
    file = io.BytesIO()
    Image.open(OFFICE).convert("RGB").resize((60, 40)).save(file, "png")
    data = file.getvalue()
    warnings.simplefilter("ignore", InputWarning)
    for at in range(50, len(data) - 30, 97):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :]):
            Path("plan.png").write_bytes(damaged)
            with pytest.raises(InputError, match="image"):
                placebots.read("plan.png")
