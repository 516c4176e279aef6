"""The arena editor in a real browser."""

import re
import subprocess
import sys
from contextlib import contextmanager

import browser
import pytest
import yaml
from conftest import ROOT
from playwright.sync_api import expect

from wolfrabbit.loader import load_game
from wolfrabbit.page.address import listen
from wolfrabbit.page.editor.content import INDEX, editor_of
from wolfrabbit.page.server import PageServer

pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=30_000)

LAB = """\
arena:
  boundary:   # paced out
    - [0.00, 0.00]   # door
    - [6.00, 0.00]   # window
    # a heater runs along here
    - [6.00, 5.00]   # screen
    - [0.00, 5.00]   # tap
  territory: [[3.0, 0], [6, 0], [6, 3.5], [3.0, 3.5]]
  obstacles:
    - [[1.5, 2], [2, 2], [2, 2.5], [1.5, 2.5]]  # column
    - [[4, 4], [5, 4], [5, 4.4], [4, 4.4]]  # bench
wolf: {start: [4.5, 1.5, 3.14]}
"""
TAP_MOVED = LAB.replace("[0.00, 5.00]", "[0.50, 5.00]")


class Editor:
    """One tab, worked as a person would. Points are in metres."""

    def __init__(self, page):
        self.page, self.mouse, self.keys = page, page.mouse, page.keyboard

    def pixel(self, point):
        script = """async (at) => {
            const { canvas, toPixel } = await import('./plan.js');
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
            const box = canvas.getBoundingClientRect(), [u, v] = toPixel(...at);
            return [box.x + u / devicePixelRatio, box.y + v / devicePixelRatio];
        }"""
        return self.page.evaluate(script, list(point))

    def click(self, *points):
        for point in points:
            self.mouse.click(*self.pixel(point))

    def drag(self, start, end):
        self.mouse.move(*self.pixel(start))
        self.mouse.down()
        self.mouse.move(*self.pixel(end), steps=2)
        self.mouse.up()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def type(self, name, text):
        self.field(name).fill(text)
        self.keys.press("Enter")

    def shows(self, part, words):
        expect(self.page.locator(f"#{part}")).to_contain_text(words)

    def save(self):
        self.shows("saved", "Not saved yet")
        self.page.locator("#save").click()
        self.shows("saved", "Saved")


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def visit(chromium):
    """Opens a tab on a port. Any error in the page fails the test."""
    errors, pages = [], []

    def open_tab(port, **options):
        pages.append(page := chromium.new_page(**{"viewport": {"width": 1120, "height": 700}} | options))
        page.on("pageerror", errors.append)
        page.on("dialog", lambda dialog: dialog.accept())
        editor = Editor(browser.visit(page, port))
        expect(page.locator("#check")).to_have_attribute("aria-busy", "false")
        return editor

    yield open_tab
    for page in pages:
        page.close()
    assert not errors


def serve(path, room=None):
    return PageServer(*listen("127.0.0.1", 0), editor_of(path, room), INDEX).address.port


@pytest.fixture
def lab(tmp_path):
    (path := tmp_path / "game.yml").write_text(LAB)
    return path


def test_a_room_is_typed_and_drawn_from_nothing(visit, tmp_path):
    editor = visit(serve(path := tmp_path / "new.yml"))
    editor.shows("mistakes", "Draw the boundary")
    expect(editor.page.locator("#save")).to_be_disabled()
    editor.type("Width", "4.27")
    editor.type("Depth", "3 m 5")
    expect(editor.page.locator("input:invalid")).to_have_count(1)
    editor.type("Depth", "3,05")
    editor.press("Draw the territory")
    editor.drag((2, 0), (4.27, 3.05))
    editor.press("Draw an obstacle")
    editor.click((1, 1), (1.5, 1), (1.5, 1.5))
    editor.mouse.dblclick(*editor.pixel((1, 1.5)))
    editor.press("Draw an obstacle")
    editor.click((0, 0), (0.5, 0), (0, 0.5))
    editor.press("Draw an obstacle")
    editor.drag((3, 2), (3.5, 2.5))
    editor.type("Side 1", "35 cm")
    editor.shows("verdict", "No mistakes")
    assert not path.exists()
    editor.save()
    editor.shows("verdict", "Good: 12.5 m²")
    assert path.read_text() == (
        "arena:\n"
        "  boundary: [[0, 0], [4.27, 0], [4.27, 3.05], [0, 3.05]]\n"
        "  territory: [[2, 0], [4.27, 0], [4.27, 3.05], [2, 3.05]]\n"
        "  obstacles:\n"
        "    - [[1, 1], [1.5, 1], [1.5, 1.5], [1, 1.5]]\n"
        "    - [[0, 0], [0.5, 0], [0, 0.5]]\n"
        "    - [[3, 2], [3.35, 2], [3.35, 2.5], [3, 2.5]]\n"
    )


def test_each_edit_changes_its_own_numbers_and_undo_brings_back_every_byte(visit, lab):
    editor = visit(serve(lab))
    editor.drag((0, 5), (0.5, 5))
    editor.save()
    expected = TAP_MOVED
    assert lab.read_text() == expected

    editor.drag((6, 2.5), (6.5, 2.5))
    editor.save()
    assert lab.read_text() == expected.replace("window", "window\n    - [6.50, 2.50]")
    editor.keys.press("Delete")
    editor.click((1.75, 2.25))
    editor.keys.press("Delete")
    editor.drag((4.3, 4.2), (2.3, 4.2))
    editor.drag((4.5, 1.5), (5, 2))
    editor.drag((5 - 0.171 - 28 / (editor.pixel((1, 0))[0] - editor.pixel((0, 0))[0]), 2), (5, 3))
    editor.keys.press("ArrowRight")
    editor.save()
    for old, new in {
        "- [[1.5, 2], [2, 2], [2, 2.5], [1.5, 2.5]]  # column": "# column (removed)",
        "[[4, 4], [5, 4], [5, 4.4], [4, 4.4]]": "[[2, 4], [3, 4], [3, 4.4], [2, 4.4]]",
        "[4.5, 1.5, 3.14]": "[5.01, 2.0, 1.5708]",
    }.items():
        expected = expected.replace(old, new)
    assert lab.read_text() == expected

    for _ in range(8):
        editor.keys.press("Control+z")
    expect(editor.button("Undo")).to_be_disabled()
    editor.save()
    assert lab.read_text() == LAB
    for _ in range(8):
        editor.keys.press("Control+Shift+z")
    editor.keys.press("Control+s")
    editor.shows("saved", "Saved")
    assert lab.read_text() == expected


def test_mistakes_are_marked_on_the_plan_and_good_is_said_only_of_the_file(visit, lab):
    editor = visit(serve(lab))
    editor.shows("verdict", "Good")
    editor.drag((4.5, 1.5), (1, 1))
    editor.drag((5, 4), (5, 4.8))
    editor.shows("callouts", "The wolf starts outside the territory")
    editor.shows("callouts", "Obstacle 2 crosses itself")
    words = editor.page.locator("#callouts p", has_text="wolf").bounding_box()
    assert words["x"] < editor.pixel((1, 1))[0] < words["x"] + words["width"]
    expect(editor.button("Save anyway")).to_be_enabled()
    editor.save()
    editor.press("Undo")
    editor.press("Undo")
    editor.shows("verdict", "No mistakes")
    expect(editor.page.locator("#callouts p")).to_have_count(0)


def test_changes_from_another_tab_and_a_text_editor_are_followed_and_never_lost(visit, lab):
    first, second = visit(port := serve(lab)), visit(port)
    second.drag((0, 5), (0.5, 5))
    first.drag((6, 5), (6, 4.5))
    first.save()
    second.shows("file-title", "changed elsewhere")
    lab.write_text(lab.read_text() + "rules: {alert_range: 2}  # by hand\n")
    expect(second.page.locator("#file-notice")).to_be_hidden()
    second.save()
    both = TAP_MOVED.replace("[6.00, 5.00]", "[6.00, 4.50]") + "rules: {alert_range: 2}  # by hand\n"
    assert lab.read_text() == both

    for choice, theirs, kept in (("Take the file's", "5.5", "5.5"), ("Keep mine", "5.2", "5.0")):
        second.press("wolf")
        second.type("x", "5")
        lab.write_text(both.replace("[4.5, 1.5", f"[{theirs}, 1.5"))
        second.shows("file-words", "Both changed: wolf")
        expect(second.page.locator("#save")).to_be_disabled()
        second.press(choice)
        expect(second.field("x")).to_have_value(kept.removesuffix(".0"))
    second.save()
    assert lab.read_text() == both.replace("[4.5, 1.5", "[5.0, 1.5")


def test_a_draft_outlasts_a_reload_a_typo_and_a_renamed_file(visit, lab):
    editor = visit(port := serve(lab))
    editor.drag((0, 5), (0.5, 5))
    lab.write_text(LAB.replace("[6.00, 0.00]", "[6.0O, 0.00]"))
    editor.page.reload()
    for tab in (editor, Editor(browser.visit(editor.page.context.browser.new_page(), port))):
        tab.shows("file-title", "game.yml, line 4")
        tab.shows("file-quote", "[6.0O, 0.00]")
        expect(tab.page.locator("#save")).to_be_disabled()
    lab.write_text(LAB)
    tab.shows("saved", "Saved")
    other = lab.rename(lab.with_name("other.yml"))
    tab.shows("saved", "Not saved")
    expect(tab.page.locator("#verdict")).not_to_contain_text("Good")
    tab.page.close()
    editor.shows("file-title", "game.yml has gone")
    editor.save()
    assert (lab.read_text(), other.read_text()) == (TAP_MOVED, LAB)


@contextmanager
def layout(folder, port):
    command = [sys.executable, "-m", "wolfrabbit", "layout", "game.yml", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        finally:
            process.terminate()


def test_a_tab_that_outlasts_its_command_keeps_each_folders_drawing_apart(visit, lab, tmp_path):
    (folder := tmp_path / "other").mkdir()
    (other := folder / "game.yml").write_text(LAB)
    with layout(tmp_path, 0) as port:
        editor = visit(port)
        editor.drag((0, 5), (0.5, 5))
    with layout(folder, port):
        editor.shows("file-title", "This is another file")
        editor.shows("saved", "Saved")
        editor.press("Save")
    with layout(tmp_path, port):
        editor.save()
    assert (lab.read_text(), other.read_text()) == (TAP_MOVED, LAB)


def test_a_start_that_is_chosen_while_its_field_has_the_focus_is_typed_over(visit, write_game):
    editor = visit(serve(write_game()))
    editor.press("wolf")
    before_the_answer = """add => {
        add.click();
        const x = document.querySelector("#numbers input");
        x.focus();
        return x.value;
    }"""
    assert editor.button("Add a rabbit").evaluate(before_the_answer) == ""
    expect(editor.field("x")).not_to_have_value("")
    editor.keys.type("1")
    expect(editor.field("x")).to_have_value("1")


def test_robots_of_a_team_are_moved_added_and_removed(visit, write_game):
    path = write_game(wolf=[{"start": [5, 1, 0]}, {"base": "waffle_pi", "start": [5, 3, 0]}])
    editor = visit(serve(path))
    editor.drag((5.235, 3), (4.235, 4))  # by its rim, which is beyond a TurtleBot4's
    editor.press("wolf")
    editor.press("Delete robot")
    editor.press("Add a rabbit")
    editor.type("x", "1")
    editor.type("y", "1.25")
    editor.type("Heading °", "90")
    editor.save()
    starts = {name: tuple(robot.start) for name, robot in load_game(path).robots.items()}
    assert starts == {"wolf2": (4, 4, 0), "rabbit": (0.8, 4.2, 0), "rabbit2": (1, 1.25, 1.5708)}
    assert yaml.safe_load(path.read_text())["wolf"][0]["base"] == "waffle_pi"


def test_a_map_is_offered_and_drawn_on(visit, tmp_path):
    (room := tmp_path / "maze.txt").write_bytes((ROOT / "games" / "warren.txt").read_bytes())
    editor = visit(serve(path := tmp_path / "new.yml", room))
    editor.save()
    assert yaml.safe_load(path.read_text()) == {"arena": {"map": "maze.txt"}}
    room.rename(tmp_path / "other.txt")
    editor.shows("map-problem", "No such file")
    editor.page.locator("#map").fill("other.txt")
    editor.keys.press("Enter")
    expect(editor.page.locator("#map-problem")).to_be_hidden()
    editor.press("Drop unsaved changes")
    expect(editor.page.locator("#map")).to_have_value("maze.txt")


def test_the_plan_is_panned_zoomed_and_fitted_and_a_finger_draws(visit, lab):
    editor = visit(serve(lab), viewport={"width": 390, "height": 800}, has_touch=True, device_scale_factor=2)
    page, (left, bottom) = editor.page, editor.pixel((0, 0))
    metre = editor.pixel((1, 0))[0] - left

    def magnified():
        return (editor.pixel((1, 0))[0] - editor.pixel((0, 0))[0]) / metre

    editor.drag((1, 4), (2, 4))
    assert editor.pixel((0, 0)) == pytest.approx([left + metre, bottom], abs=1)
    for _ in range(3):
        editor.mouse.wheel(0, -4)  # as a trackpad does
    assert 1.01 < magnified() < 1.05
    editor.press("Fit")
    assert editor.pixel((0, 0)) == pytest.approx([left, bottom], abs=1)

    touch, (x, y) = page.context.new_cdp_session(page), editor.pixel((4.5, 1.5))
    for kind, apart in (("touchStart", [0, 50]), ("touchMove", [-25, 75]), ("touchEnd", [])):
        fingers = [{"x": x, "y": y - each, "id": i} for i, each in enumerate(apart)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert magnified() == pytest.approx(2, abs=0.05)
    editor.shows("saved", "Saved")

    editor.press("Fit")
    editor.press("Draw an obstacle")
    for corner in ((1, 0.5), (2, 0.5), (2, 1.5)):
        page.touchscreen.tap(*editor.pixel(corner))
    editor.press("Finish shape")
    editor.save()
    assert yaml.safe_load(lab.read_text())["arena"]["obstacles"][2] == [[1, 0.5], [2, 0.5], [2, 1.5]]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
