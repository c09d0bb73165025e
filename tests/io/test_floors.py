"""Sensors are proved for a plan's real floor, with no option to remember."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from scipy import ndimage

import placebots
from placebots import InputError, InputWarning, Rules
from placebots.io.arrays import fits, sweep
from rays import building, times_seen
from support import DATA, ROOT, cli, objects, write

pytestmark = pytest.mark.filterwarnings("error::placebots.InputWarning")

PLANS = DATA / "plans"
ROOMS = PLANS / "nomargin.png"  # two, of 64 and 64 by 72 pixels, and a door of 4 by 29 between
SENSOR = "--piece", "sensor"
ORANGE = "#ffb060"


def solved(path, reach=None, **reading):
    (plan,) = placebots.read(path, **reading)
    return placebots.solve(plan, rules=Rules("sensor", reach))


def drawn(*shapes, name="plan.png", size=(200, 140), margin=20, **saving):
    """An outer wall with a margin, and on it rectangles: their corners, then their colour."""
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((margin, margin, size[0] - margin - 1, size[1] - margin - 1), None, "black", 3)
    for *box, colour in shapes:
        pen.rectangle(box, colour)
    image.save(name, **saving)
    return name


def floor(path, **reading):
    (plan,) = placebots.read(path, floor=True, **{"scale": 0.05} | reading)
    return ~np.logical_or(*plan.to_arrays())


INSIDE = 154 * 94  # pixels within that wall


@pytest.mark.parametrize(
    ("name", "reading", "reach", "fewest"),
    [
        ("partition-black.png", {}, None, {2}),
        ("partition-grey.png", {}, None, {2}),
        ("partition-orange.png", {}, None, {2}),
        ("door.png", {"cell": 10, "main_area": True, "floor": True}, None, {2}),
        ("corridor.png", {"cell": 10, "scale": 0.05, "floor": True}, 80, {3, 4}),
        ("nomargin.png", {}, None, {2}),
    ],
)
def test_no_pixel_of_the_floor_is_blind(name, reading, reach, fewest):
    result = solved(PLANS / name, reach, **reading)
    assert result.proved and result.value in fewest
    walls = (np.asarray(Image.open(PLANS / name)) < 255).any(2)
    assert times_seen(walls, result.placement, reach)[~walls].all()


@pytest.mark.parametrize("turn", [Image.Transpose.ROTATE_90, Image.Transpose.FLIP_LEFT_RIGHT])
def test_the_office(turn):
    image = Image.open(ROOT / "instances" / "floor-plan.png").transpose(turn)
    image.save("office.png")
    result = solved("office.png", 120, scale=0.05)
    walls = np.asarray(image.convert("L")) < 128
    assert result.proved and result.board.open_cells == np.count_nonzero(~walls)
    assert times_seen(walls, result.placement, 120)[building(walls)].all()
    assert not times_seen(walls, result.placement[1:], 120)[building(walls)].all()
    assert len(json.dumps(result.to_dict())) < 50_000


def test_the_margin_and_unknown_space_are_no_floor():
    result = solved(PLANS / "margin.png")
    assert (result.value, result.board.open_cells) == (2, 9332)
    assert result.floor_summary.endswith(f"Left out: {200 * 140 - 140 * 80:,} pixels outdoors")
    for unknown in ("wall", "open"):
        result = solved(PLANS / "scan.yaml", unknown=unknown)
        assert (result.value, result.board.open_cells) == (1, 36 * 36)


def test_a_disc_fits_and_sweeps_as_scipy_says():
    mask = ndimage.uniform_filter(np.random.default_rng(0).random((60, 70)), 9) > 0.47
    for width in range(1, 14):
        offsets = np.arange(width) - (width - 1) / 2
        disc = np.hypot(offsets[:, None], offsets) <= width / 2
        assert np.array_equal(sweep(fits(mask, width), width), ndimage.binary_opening(mask, disc))


@pytest.mark.parametrize(
    ("gap", "clearance", "is_floor"), [(8, None, True), (7, None, False), (7, "35cm", True)]
)
def test_the_clearance_is_the_narrowest_gap_that_is_floor(gap, clearance, is_floor):
    plan = drawn((60, 23 + gap, 170, 116, "black"))
    assert floor(plan, clearance=clearance)[25, 120] == is_floor


def test_a_sealed_room_is_floor_and_a_sealed_hollow_is_not():
    cupboard = (23, 50, 52, 52, "black"), (50, 23, 52, 52, "black")  # 27 × 27 pixels: 1.8 m²
    plan = drawn(*cupboard, (140, 23, 142, 116, "black"))
    assert floor(plan)[[35, 80, 80], [35, 80, 160]].tolist() == [False, True, True]
    assert floor(plan, main_area=True)[[80, 80], [80, 160]].tolist() == [True, False]
    assert floor(plan, clearance=0)[[35, 0], [35, 0]].all()


def test_what_a_scanner_saw_through_a_window_is_no_floor():
    scan = np.full((100, 160), 205, np.uint8)
    scan[8:92, 8:92], scan[10:90, 10:90], scan[30:70, 92:150] = 0, 254, 254
    Image.fromarray(scan).save("scan.png")
    assert floor("scan.png").sum() == 80 * 80


@pytest.mark.parametrize("margin", [0, 20])
def test_an_open_entrance_keeps_the_outdoors_out(margin):
    found = floor(drawn((90, margin, 110, margin + 2, "white"), margin=margin))
    assert found[margin + 3 : -margin - 3, margin + 3 : -margin - 3].all()
    assert not found[:margin].any()


def test_a_building_that_cannot_be_told_from_the_outdoors_is_refused():
    with pytest.raises(InputError, match=r"cannot be told apart.*close the outer wall"):
        floor(drawn((60, 20, 130, 22, "white")))
    with pytest.raises(InputError, match="no floor was found"):
        floor(drawn((0, 0, 200, 30, "white")))


@pytest.mark.parametrize("colour", ["yellow", "#add8e6", "#c8c8c8", "#e6e6e6"])
@pytest.mark.parametrize("name", ["plan.png", "plan.jpg"])
def test_a_light_partition_stops_every_piece(name, colour):
    (plan,) = placebots.read(drawn((100, 23, 101, 116, colour), name=name, quality=80))
    assert plan.to_arrays()[0][26:114, 99:103].any(1).all()
    assert not plan.to_arrays()[0][30:110, [*range(30, 95), *range(107, 170)]].any()


def test_noise_and_tinted_paper_are_no_wall_but_a_light_pillar_is():
    page = np.asarray(Image.open(drawn((98, 68, 103, 73, "#bbbbbb")))) * [0.93, 0.9, 0.8]
    page += np.random.default_rng(0).normal(0, 4, page.shape)
    Image.fromarray(page.clip(0, 255).astype(np.uint8)).save("scan.jpg", quality=60)
    found = floor("scan.jpg")
    assert not found[70, 100] and 0.98 * INSIDE < found.sum() < INSIDE


def test_rooms_that_are_filled_in_colour_need_a_word():
    plan = drawn((23, 23, 99, 116, ORANGE), (140, 23, 141, 100, ORANGE))
    with pytest.raises(InputError, match=f"filled with {ORANGE}.*--fills floor or --fills wall"):
        placebots.read(plan)
    assert floor(plan, fills="floor").sum() == INSIDE - 2 * 78  # the partition stays
    assert floor(plan, fills="wall").sum() == INSIDE - 2 * 78 - 77 * 94
    with pytest.raises(InputError, match="filled with #b4b4b4"):
        placebots.read(drawn((23, 23, 99, 116, "#b4b4b4")))
    with pytest.warns(InputWarning, match="are solid"):
        assert floor(drawn((90, 60, 109, 79, "#b4b4b4"))).sum() == INSIDE - 20 * 20


def test_the_treads_of_stairs_need_a_word():
    plan = drawn(*((23, row, 80, row, "#c0c0c0") for row in range(40, 110, 10)))
    with pytest.raises(InputError, match="hatched with #c0c0c0"):
        floor(plan)
    assert floor(plan, fills="floor").sum() == INSIDE
    assert floor(plan, fills="wall").sum() == INSIDE - 7 * 58


def test_the_main_area_is_chosen_before_cells_merge():
    (plan,) = placebots.read(PLANS / "door.png", cell=10, main_area=True, floor=True)
    assert plan.open_cells == 18_002
    with pytest.warns(InputWarning, match="may open a door"):
        (merged,) = placebots.read(PLANS / "door.png", cell=10, main_area=True)
    assert merged.open_cells == 8 * (9 + 8)
    with pytest.raises(InputError, match="cell=10, floor=True"):
        placebots.solve(merged, rules=Rules("sensor"))


def test_floor_that_no_site_of_the_grid_sees_gets_its_own():
    plan = drawn((40, 23, 42, 100, "black"), (23, 100, 30, 102, "black"))
    result = solved(plan, scale=0.05, cell=100, floor=True)
    assert result.proved and 1 < result.value <= sum(map(sum, result.rules.sites)) < 8
    again = placebots.solve(result.board, rules=result.rules)
    assert (again.board, again.rules) == (result.board, result.rules)


def test_a_sensor_wants_the_fewest_and_a_reach_with_its_unit():
    options = ROOMS, *SENSOR, "--scale", 0.05
    done = cli("solve", *options, "--reach", "4m")
    assert done.stdout == "Case :1\n2\n"
    assert "2 sensors seeing all 23.3 m² of floor: proved optimal" in done.stderr
    assert "reach 4 m, goal dominate, 112 sites on a grid of 0.5 m. Nothing is" in done.stderr
    write("rules.json", '{"reach": 4}')
    for unclear in (
        [*options, "--reach", 4],
        [*options, "--rules", "rules.json"],
        [ROOMS, *SENSOR, "--cell", 5, "--reach", 4],
    ):
        assert "reach 4 needs its unit" in cli("solve", *unclear).stderr


def test_a_demand_goes_with_a_mask():
    mask = PLANS / "mask-black.png"
    done = cli("solve", ROOMS, *SENSOR, "--cell", 5, "--demand", 2, "--demand", mask, "--json")
    (saved,) = objects(done.stdout)
    walls, dark = (np.asarray(Image.open(each).convert("L")) < 128 for each in (ROOMS, mask))
    assert saved["value"] == 2
    assert times_seen(walls, saved["placement"])[~walls & ~dark].min() == 2
    assert cli("check", ROOMS, "-", input=done.stdout).exit_code == 0
    assert cli("solve", ROOMS, *SENSOR, "--demand", 2, "--demand", 3).exit_code == 2


def test_sensors_on_walls_and_a_table_for_each_square():
    walls = np.asarray(Image.open(ROOMS).convert("L")) < 128
    write("costs.csv", "5,1\n5,5")
    options = "--sites", "walls", "--cell", 70, "--weights", "costs.csv", "--json"
    (saved,) = objects(cli("solve", ROOMS, *SENSOR, *options).stdout)
    assert all(ndimage.binary_dilation(walls)[row, col] for row, col in saved["placement"])
    assert (saved["status"], saved["value"]) == ("optimal", 5 + 1)


def test_devices_that_hang_already():
    options = ROOMS, *SENSOR, "--scale", 0.05, "--pins", write("pins.csv", "x,y\n0.1,1\n1,1")
    with pytest.warns(InputWarning, match=r"\(0.225, 0.975\) beside it is taken"):
        placebots.read(ROOMS, scale=0.05, pins="pins.csv")
    done = cli("solve", *options, "--json")
    (saved,) = objects(done.stdout)
    assert saved["value"] == 3 and {(19, 4), (20, 20)} <= set(map(tuple, saved["placement"]))
    Path("pins.csv").unlink()
    assert "3 is proved optimal" in cli("check", ROOMS, "-", input=done.stdout).stdout
    saved["reading"]["pins"] = [[0, 0]]
    assert "on a wall" in cli("check", ROOMS, "-", input=json.dumps(saved)).stderr


def test_positions_of_your_own_need_not_lie_on_the_grid():
    options = *SENSOR, "--scale", 0.05
    mine = write("mine.csv", "x,y\n1.63,2.11\n5.08,2.34")
    assert "2 is proved optimal" in cli("check", ROOMS, mine, *options).stdout
    (saved,) = objects(cli("solve", ROOMS, *options, "--resume", mine, "--json").stdout)
    assert saved["positions"] == [[1.625, 2.125], [5.075, 2.325]]
    assert "is no site" in cli("check", ROOMS, mine, *options, "--sites", "walls").stdout
    assert "no robot guards" in cli("check", ROOMS, write(mine, "x,y\n1,1"), *options).stdout


def test_a_saved_plan_checks_against_the_image_and_names_no_grid_that_it_lacks():
    (plan,) = placebots.read(PLANS / "margin.png")
    rules = Rules("sensor")
    saved = placebots.solve(plan, rules=rules, checkpoint="kept.json").to_dict()
    assert "on a grid" in placebots.check(plan, saved, rules=rules).floor_summary
    assert placebots.solve(plan, rules=rules, resume="kept.json").proved
    few = np.zeros((plan.rows, plan.cols), bool)
    few[tuple(np.transpose(saved["placement"]))] = True
    narrow = placebots.solve(plan, rules=Rules("sensor", sites=few)).to_dict()
    assert "2 sites." in placebots.check(plan, narrow).floor_summary
    for runs in ([1, 10**12], [1], [2, 28_000], [1, -1], "many"):
        saved["rules"]["sites"]["runs"] = runs
        assert placebots.check(plan, saved).status == "invalid"


def test_a_result_of_schema_1_keeps_its_reading():
    """It took the grey partitions for floor, and one sensor saw all of that."""
    shutil.copy(PLANS / "partition-grey.png", "plan.png")
    (old,) = placebots.read("plan.png", cell=20, threshold=128)
    bare = placebots.Board.parse(str(old))
    saved = placebots.solve(bare, rules=Rules("sensor", goal="most")).to_dict()
    saved |= {"schema": 1, "reading": {"cell": 20}, "rules": {"piece": "sensor"}}
    done = cli("check", "plan.png", "-", input=json.dumps(saved))
    assert "1 is proved optimal under piece sensor, goal most" in done.stdout
    assert "by the defaults of schema 1" in done.stdout
    assert placebots.check(old, saved, rules=Rules("sensor", goal="most")).proved
    assert cli("check", "plan.png", "-", input=json.dumps(saved | {"schema": 2})).exit_code == 1


def test_a_budget_counts_pixels_or_the_points_of_the_grid():
    options = ROOMS, *SENSOR, "--scale", 0.05, "--cell", 20, "--goal", "cover", "--budget", 2
    assert "2 sensors seeing 23.3 m² of the 23.3 m²" in cli("solve", *options).stderr
    done = cli("solve", *options, "--demand", "grid", "--out", "plan.svg")
    assert "seeing 25 of the 25 grid points of the floor: proved optimal" in done.stderr
    assert "need not be watched" not in Path("plan.svg").read_text()


def test_the_picture_shades_what_is_no_floor_and_has_its_title_in_metres():
    result = solved(PLANS / "margin.png", 80, scale=0.05)
    axes = result.plot(Figure().add_subplot())
    assert np.count_nonzero(axes.images[1].get_array() == 2) == 200 * 140 - 140 * 80
    assert "23.3 m²" in axes.get_title() and "reach 4 m" in axes.get_title()


def test_another_solver_agrees_on_the_points_of_the_grid(monkeypatch):
    options = PLANS / "scan.yaml", *SENSOR, "--cell", 5, "--reach", "10px", "--demand", "grid"
    assert cli("verify", *options, "-m", "compact:highs", "-m", "branch-and-cut").exit_code == 0
    assert cli("export", *options, "--out", "model.lp").exit_code == 0
    monkeypatch.setattr("placebots.problem.MAX_PAIRS", 1000)
    with pytest.raises(InputError, match="too many to list"):
        placebots.Problem(placebots.read(ROOMS)[0], Rules("sensor")).sight  # noqa: B018
