"""The picture that is handed over."""

import os
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import placebots
from placebots import InputWarning, Rules
from placebots.plot.plan import COLOURS
from support import board, write

UNWATCHED = len(COLOURS) + 1
ROS = "image: plan.png\nresolution: 0.5\norigin: [-3, 1, 0]\nnegate: 0\nfree_thresh: 0.2"


def plotted(plan, piece="sensor", **rules):
    return placebots.solve(plan, rules=Rules(piece, **rules)).plot(Figure().add_subplot())


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def building():
    """In a black image, a room of 4×8 pixels. Its top left pixel is yellow."""
    pixels = np.zeros((20, 30, 3), np.uint8)
    pixels[10:14, 6:14] = 255
    pixels[10, 6] = 255, 255, 200
    Image.fromarray(pixels).save("plan.png")
    return pixels


def test_the_picture_lies_over_the_image_cropped_to_the_building():
    pixels = building()
    axes = plotted(placebots.read("plan.png", cell=2)[0], "rook", goal="dominate")
    assert np.array_equal(axes.images[0].get_array(), pixels[8:16, 4:16])
    assert (
        axes.images[0].get_extent() == [*axes.get_xlim(), *axes.get_ylim()] == [1.5, 7.5, 7.5, 3.5]
    )


def test_the_sides_and_the_scale_bar_are_in_the_metres_of_a_ros_map():
    building()
    axes = plotted(placebots.read(write("map.yaml", ROS), cell=2)[0], "rook", goal="dominate")
    ticks = {label.get_text(): label.get_position() for label in axes.get_xticklabels()}
    assert ticks["0"][0] == 2.5  # the room's left side, 6 pixels from x = -3
    ticks = {label.get_text(): label.get_position() for label in axes.get_yticklabels()}
    assert ticks["4"][1] == 6.5  # its lower side, 6 pixels above y = 1
    assert np.ptp(axes.lines[0].get_xdata()) == 1
    assert axes.texts[0].get_text().split("  ")[1::2] == ["1 m", " a cell is 1 m"]


def test_an_image_that_has_changed_is_not_drawn():
    building()
    (plan,) = placebots.read("plan.png", cell=2)
    os.utime("plan.png", (0, 0))
    with pytest.warns(InputWarning, match="has changed since it was read"):
        assert plotted(plan, "rook", goal="dominate").images[0].get_array().shape == (10, 15)


def test_sensors_are_numbered_as_listed_and_colour_what_is_nearest():
    axes = plotted(board("RooooR#o"), goal="cover", budget=2)
    assert {text.get_text(): text.get_position() for text in axes.texts} == {
        "1": (0, 0),
        "2": (5, 0),
    }
    assert axes.images[1].get_array().tolist() == [[1, 1, 1, 2, 2, 2, 0, UNWATCHED]]
    assert "not watched (1)" in legend(axes)


def test_a_cell_is_unwatched_until_its_demand_is_met():
    axes = plotted(board("Roo#o"), goal="cover", budget=1, demand=[[1, 2, 0, 0, 0]])
    assert axes.images[1].get_array().tolist() == [[1, UNWATCHED, 0, 0, 0]]
    assert {"watched by too few (1)", "need not be watched"} <= set(legend(axes))
    assert axes.get_title().startswith("1 sensor meeting the demand of 1 of 2 cells")


@pytest.mark.parametrize("piece", ["sensor", "rook"])
def test_the_cells_at_fault_are_crossed(piece):
    rules = Rules(piece, goal="dominate", sites=[[1, 0, 0, 0, 0]])
    axes = placebots.solve(board("oo#oo"), rules=rules).plot(Figure().add_subplot())
    assert axes.collections[-1].get_offsets().tolist() == [[3, 0], [4, 0]]
    assert {"site", "too few sites see it (2)"} <= set(legend(axes))


def test_a_file_also_shows_all_that_each_sensor_sees():
    result = placebots.solve(board("oo#o"), rules=Rules("sensor", goal="dominate"))
    result.save_picture("plan.svg")
    picture = Path("plan.svg").read_text()
    assert "All that each sensor sees" in picture
    assert picture.count("<!-- 2 -->") == 3  # a column, and the sensor in two pictures
    result.save_picture("plan.svg", beams=False)
    assert "All that each sensor sees" not in Path("plan.svg").read_text()
