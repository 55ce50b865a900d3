import re
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QPushButton

from memsim import __version__
from memsim.engines.placement import Verdict
from memsim.estimate import estimate
from memsim_qt.controls.sidebar import focusable
from memsim_qt.dialogs.manual import manual_folder, manual_pages
from memsim_qt.frame.examples import examples
from memsim_qt.theme import DARK, LIGHT, current_theme


def test_undo_and_redo_work_from_the_box_that_was_typed_in(user):
    first = user.scenario
    user.control("ctx_size").setFocus()
    user.type("ctx_size", "48K")
    user.press("Ctrl+Z")
    assert (user.scenario, user.control("ctx_size").currentText()) == (first, "8K tokens")
    for keys in ("Ctrl+Shift+Z", "Ctrl+Z", "Ctrl+Y"):
        user.press(keys)
    assert user.scenario.engine.ctx_size == 48 * 1024


def test_a_scenario_for_another_engine_is_one_step(user):
    first = user.scenario
    user.window.document.replace(first.changed(engine={"name": "vllm"}, quant="FP8"))
    assert user.window.tabs.tabText(user.window.tabs.currentIndex()) == "vLLM"
    user.menu("Edit", "Undo")
    assert (user.scenario, user.window.document.can_undo) == (first, False)
    assert user.window.tabs.tabText(user.window.tabs.currentIndex()) == "llama-server"


def test_a_drag_is_one_step_and_a_new_edit_ends_redo(user):
    first = user.scenario
    user.drag_marker(16384, 32768, 65536)
    assert user.scenario != first
    user.menu("Edit", "Undo")
    assert user.scenario == first
    user.type("parallel", "2")
    assert not user.window.document.can_redo


def test_text_that_is_being_typed_stays_with_its_engine(user):
    def start_typing(field, text):
        user.press("Shift")
        user.control(field).setFocus()
        user.control(field).lineEdit().setText(text)

    start_typing("ctx_size", "48K")
    user.tab("Ollama")
    assert (user.scenario.engine.name, user.scenario.engine.num_ctx) == ("ollama", 48 * 1024)
    assert user.window.tabs.currentIndex() == 0
    user.click("Advanced Ollama settings")
    start_typing("version", "0.24")
    user.menu("Edit", "Undo")
    assert (user.scenario.engine.name, user.scenario.engine.version) == ("llama-server", None)


def test_no_two_actions_share_a_shortcut_or_a_menus_letter(user):
    keys = [each.toString() for action in user.window.findChildren(QAction) for each in action.shortcuts()]
    assert len(keys) == len(set(keys)) > 15
    bar = user.window.menuBar()
    for menu in (bar, *(action.menu() for action in bar.actions())):
        letters = re.findall(r"&(\w)", " ".join(action.text() for action in menu.actions()).lower())
        assert len(letters) == len(set(letters))


def test_shortcuts_change_tab_and_copy_the_command(user):
    user.press("Alt+3")
    user.press("Ctrl+Shift+C")
    assert QApplication.clipboard().text() == user.estimate.placement.command
    assert user.scenario.engine.name == "vllm"


@pytest.fixture
def run_on(monkeypatch):
    return lambda platform: monkeypatch.setattr("memsim_qt.frame.examples.sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(("platform", "system"), [("linux", "linux"), ("darwin", "linux"), ("win32", "windows")])
def test_the_first_start_and_the_examples_take_windows_from_the_computer(launch, run_on, platform, system):
    run_on(platform)
    user = launch()
    assert user.scenario.machine.system == system
    assert {each.scenario.machine.system for each in examples()} == {system, "macos"}


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_the_examples_have_the_verdicts_that_they_claim_and_cover_all(run_on, platform):
    run_on(platform)
    verdicts = [estimate(each.scenario).placement.verdict for each in examples()]
    assert verdicts == [each.verdict for each in examples()]
    assert {each.title.partition(":")[0] for each in examples() if each.title.startswith(each.verdict)} == set(Verdict)


@pytest.mark.parametrize("example", [each for each in examples() if each.group == "Questions"], ids=range(5))
def test_a_question_opens_with_the_tool_that_answers_it(user, example, monkeypatch):
    shown = []
    monkeypatch.setattr(user.window.answers, "show", lambda name, **targets: shown.append(name))
    user.menu("Examples", example.title)
    assert (user.scenario, user.window.notice.text.text()) == (example.scenario, example.about)
    assert shown == [example.tool] * bool(example.tool)


def test_the_chosen_colours_outrank_the_systems_and_are_kept(launch, themed):
    user = launch()
    user.menu("View", "Dark")
    themed.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Light)
    assert current_theme() is DARK
    user.window.close()
    assert launch().window.session.appearance == "dark"
    user.menu("View", "System")
    assert current_theme() is LIGHT


def test_help_shows_searches_and_links_its_pages(user):
    user.press("F1")
    dialog = user.dialog
    assert dialog.view.toPlainText().startswith("The window")
    assert [page.name for page in manual_pages()][:2] == ["window", "answers"]
    user.fill("Search the manual", "three quarters of an english word")
    assert dialog.contents.currentItem().text() == "Glossary"
    assert dialog.view.textCursor().selectedText() == "three quarters of an English word"
    dialog.view.anchorClicked.emit(QUrl("window.md#scenarios"))
    assert dialog.contents.currentItem().text() == "The window"
    assert dialog.view.verticalScrollBar().value() > 0
    for row, page in enumerate(manual_pages()):
        dialog.contents.setCurrentRow(row)
        assert dialog.view.toPlainText().startswith(page.title)


def test_the_manuals_pictures_are_there():
    pictures = [path for page in manual_pages() for path in re.findall(r"!\[.*?\]\((.+?)\)", page.text)]
    assert pictures
    assert [path for path in pictures if not (manual_folder() / path).is_file()] == []


def test_about_names_the_release_and_qts_licence(user):
    user.menu("Help", "About")
    assert __version__ in user.dialog_text()
    assert user.dialog.components.findItems("LGPL-3.0", Qt.MatchFlag.MatchExactly, 1)


@pytest.mark.parametrize(
    "path",
    [
        *(("File", title) for title in ("Model from Hugging", "Model from Ollama", "Imported")),
        *(("Machine", title) for title in ("Saved", "Custom", "Calibrate")),
        *(("Help", title) for title in ("Glossary", "About")),
    ],
    ids=lambda path: path[1],
)
def test_a_dialog_fits_a_small_screen_names_its_inputs_and_closes_on_escape(user, path):
    user.menu(*path)
    dialog = user.dialog
    assert dialog.minimumSizeHint().height() < 640
    inputs = [each for each in focusable(dialog.layout()) if each.isVisible()]
    assert all(each.text() if isinstance(each, QPushButton) else each.accessibleName() for each in inputs)
    user.qtbot.keyClick(inputs[0], Qt.Key.Key_Escape)
    assert user.dialogs() == []
