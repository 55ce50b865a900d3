import csv

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from memsim.errors import InputError
from memsim_qt.answers.pins import LETTERS
from memsim_qt.answers.wishes import read_price, read_seconds, read_speed


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def compared(panel):
    rows = panel.table.rows
    lines = ([rows.item(row, column).text() for column in range(rows.columnCount())] for row in range(rows.rowCount()))
    return {label: cells for label, *cells in lines}


def test_the_shortlist_sorts_by_figure_and_saves_in_that_order(user, tools, tmp_path):
    table = tools.open(user, "What runs here?").table
    header = table.header()
    position = QPoint(header.sectionViewportPosition(3) + 20, 8)
    user.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=position)
    user.click("Save as CSV…")
    user.choose_file(tmp_path / "list.csv")
    headings, *rows = read_csv(tmp_path / "list.csv")
    sizes = [float(row[3]) for row in rows]
    assert (headings[3], sizes) == ("Size (GiB)", sorted(sizes))
    assert [row[0] for row in rows] == [line.text(0) for line in table.lines]
    assert len(rows) > 20


def test_the_shortlist_follows_the_side_panel_and_can_be_stopped(user, tools):
    panel = tools.open(user, "What runs here?")
    user.window.document.edit("machine", "ram_gib", 128)
    assert (panel.table.lines, panel.search.running) == ([], True)
    user.click("Stop")
    assert (panel.search.running, panel.status.text.split(",")[0]) == (False, "Stopped")
    user.type("At least", "100000")
    assert tools.finished(panel).answer.text().startswith("Nothing")
    user.type("At least", "10")
    user.click("Close")
    assert not panel.search.running


def test_a_bad_value_gets_a_message_and_changes_nothing(user, tools):
    panel = tools.open(user, "Size a deployment")
    before = user.scenario
    for name in ("Users", "Prompt", "Pause", "Each user gets", "First token within", "Price of a GPU-hour"):
        shown = user.control(name).currentText()
        user.type(name, "lots")
        assert panel.problem.text().startswith(f"{name}: ")
        assert (user.control(name).currentText(), user.scenario) == (shown, before)


def test_sizing_says_why_it_has_no_answer(start, tools):
    user = start(machine={"gpus": []})
    panel = tools.open(user, "Size a deployment")
    assert "type of GPU" in panel.detail.text()
    user.search("gpu0", "3060 12")
    user.type("Each user gets", "5000")
    assert "lone user" in tools.finished(panel).detail.text()


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        (read_seconds, "500 ms", 0.5),
        (read_seconds, "1,500ms", 1.5),
        (read_seconds, "0,500", 0.5),
        (read_price, "2,50 €", 2.5),
        (read_speed, " 15 TOK/S", 15),
        (read_speed, "Any", 0),
    ],
)
def test_targets_are_read_as_people_type_them(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize("text", ["-1", "nan", "1e9", "3 furlongs", "1.2.3", "9" * 500])
def test_other_targets_are_refused(text):
    with pytest.raises(InputError, match="is not a time"):
        read_seconds(text)


def test_engines_are_compared_with_their_differences_marked(user, tools, tmp_path):
    pinned = user.scenario
    user.click("Pin")
    user.tab("vLLM")
    panel = tools.open(user, "Compare")
    rows = compared(panel)
    assert [cell.split()[0].lower() for cell in rows["≠ Engine"]] == ["llama-server", "vllm"]
    assert rows["Model"] == [pinned.model.name] * 2
    assert sum(cell.endswith("✓") for cell in rows["≠ Reads a prompt at"]) == 1
    user.click("Save curves…")
    user.choose_file(tmp_path / "curves.csv")
    headings, first, *_ = read_csv(tmp_path / "curves.csv")
    assert headings == ["Context (tokens)", "A (tok/s)", "Now (tok/s)"]
    assert min(map(float, first)) > 0
    user.click("Open A")
    assert (user.scenario, len(compared(panel)["Model"])) == (pinned, 1)
    user.click("Unpin A")
    assert list(tools.finished(panel).curves) == ["Now"]


def test_no_pin_is_lost_to_make_room(user):
    for size in range(1, len(LETTERS) + 2):
        user.type("ctx_size", f"{size}K")
        user.click("Pin")
    toolbox = user.window.answers.toolbox
    assert [pin.scenario.engine.ctx_size // 1024 for pin in toolbox.pins.held.values()] == [1, 2, 3, 4, 5]
    assert "Unpin" in toolbox.toast.words.text()


def test_pins_are_there_at_the_next_start(start):
    first = start()
    for size in ("1K", "2K"):
        first.type("ctx_size", size)
        first.click("Pin")
    first.window.answers.toolbox.pins.remove("A")
    held = start().window.answers.toolbox.pins.held
    assert {letter: pin.scenario for letter, pin in held.items()} == {"B": first.scenario}


def test_the_answer_is_saved_as_a_picture_a_curve_and_a_summary(user, tmp_path):
    user.plot()
    for title, name in (("Save picture", "a.png"), ("Save curve", "a.csv"), ("Save summary", "a.md")):
        user.menu("File", "Export", title)
        user.choose_file(tmp_path / name)
    picture = QImage(str(tmp_path / "a.png"))
    assert picture.width() > 2 * user.page.width()
    colours = {picture.pixelColor(x, y).name() for x in range(0, picture.width(), 16) for y in range(0, 600, 16)}
    assert user.page.memory.stack.bars[0].segments[0][0].colour in colours
    (here,) = [row for row in read_csv(tmp_path / "a.csv") if row[0] == "8192"]
    assert float(here[1]) == pytest.approx(user.estimate.speed.decode_tok_s, rel=1e-5)
    user.menu("File", "Export", "Copy summary")
    assert (tmp_path / "a.md").read_text(encoding="utf-8").strip() == QApplication.clipboard().text()
    assert user.estimate.placement.command in QApplication.clipboard().text()


def test_a_save_that_fails_says_why(user, tmp_path):
    user.menu("File", "Export", "Save summary")
    user.dialog.fileSelected.emit(str(tmp_path / "missing" / "a.md"))
    assert user.window.answers.toolbox.toast.words.text().startswith("Can't save")
