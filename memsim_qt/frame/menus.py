"""The menu bar, and the actions that the side panel shows as links."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, get_args

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.controls.machine_status import remove_calibration
from memsim_qt.frame.examples import examples
from memsim_qt.frame.files import describe
from memsim_qt.theme import Appearance
from memsim_qt.widgets import menu_text, tooltip

if TYPE_CHECKING:
    from memsim_qt.window import Window

Key = QKeySequence.StandardKey


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window, self._commands = window, window.commands
        bar = window.menuBar()
        sources = QMenu("Open a model", window)
        self._fill_file(bar.addMenu("&File"), sources)
        paste = self._fill_edit(bar.addMenu("&Edit"))
        self._fill_view(bar.addMenu("&View"))
        machine_links = self._fill_machine(bar.addMenu("&Machine"))
        bar.addMenu("&Tools").addActions(window.answers.tools)
        self._fill_examples(bar.addMenu("E&xamples"))
        self._fill_help(bar.addMenu("&Help"))
        open_model = _linked(sources.menuAction(), "Open…", "Use a model of your own")
        self.links = {"model": [open_model], "machine": machine_links, "engine": [paste]}

    def display(self) -> None:
        document = self._window.document
        self._undo.setEnabled(document.can_undo)
        self._redo.setEnabled(document.can_redo)
        self._uncalibrate.setEnabled(document.scenario.machine.calibration is not None)
        self._engines[document.scenario.engine.name].setChecked(True)

    def _fill_file(self, menu: QMenu, sources: QMenu) -> None:
        files, commands = self._window.files, self._commands
        openers = [
            _add(menu, "&Open…", files.choose_file, Key.Open),
            _add(menu, "Open model &folder…", files.choose_folder, "Ctrl+Shift+O"),
        ]
        self._recent = menu.addMenu("Open &recent")
        self._recent.setToolTipsVisible(True)
        self._recent.aboutToShow.connect(self._fill_recent)
        self._fill_recent()
        menu.addSeparator()
        importers = [
            _add(menu, "Model from &Hugging Face…", commands.import_from_hub, "Ctrl+L"),
            _add(menu, "Model from O&llama…", commands.import_from_ollama),
            _add(menu, "&Imported models…", commands.list_imported),
        ]
        _add(sources, "GGUF or config.json…", openers[0].trigger)
        sources.addActions([openers[1], *importers])
        menu.addSeparator()
        _add(menu, "&Save", files.save, Key.Save)
        _add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        menu.addMenu("&Export").addActions(self._window.answers.export)
        menu.addSeparator()
        _add(menu, "&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self) -> None:
        window, menu = self._window, self._recent
        menu.clear()
        for path in window.session.recent:
            action = _add(menu, menu_text(path.name), partial(window.open_path, path))
            action.setToolTip(tooltip(str(path)))
        menu.addSeparator()
        for draft in window.session.drafts:
            title = f"Unsaved: {describe(draft)}, {ENGINE_TITLES[draft.engine.name]}"
            _add(menu, menu_text(title), partial(window.files.start_over, draft)).setToolTip(tooltip(title))
        menu.addSeparator()
        _add(menu, "Clear the list of files", window.session.recent.clear).setEnabled(bool(window.session.recent))

    def _fill_edit(self, menu: QMenu) -> QAction:
        self._undo = _add(menu, "&Undo", self._window.document.undo, Key.Undo)
        self._redo = _add(menu, "&Redo", self._window.document.redo)
        usual = [*QKeySequence.keyBindings(Key.Redo), QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")]
        self._redo.setShortcuts(list({keys.toString(): keys for keys in usual}.values()))
        menu.addSeparator()
        _add(menu, "&Copy the launch command", self._commands.copy_command, "Ctrl+Shift+C")
        _add(menu, "&Paste", self._commands.paste, Key.Paste)
        enter = _add(menu, "Paste a command or &log…", self._commands.enter_text, "Ctrl+Shift+V")
        return _linked(enter, "Paste…", "Take the settings from a command, a Modelfile or a start-up log")

    def _fill_view(self, menu: QMenu) -> None:
        self._engines = {}
        tabs, looks = QActionGroup(menu), QActionGroup(menu)
        for index, (name, title) in enumerate(ENGINE_TITLES.items()):
            action = _add(menu, title, partial(self._window.select_tab, index), f"Alt+{index + 1}")
            self._engines[name] = tabs.addAction(action)
        menu.addSeparator()
        for appearance, title in zip(get_args(Appearance), ("&System's colours", "&Light", "&Dark"), strict=True):
            looks.addAction(_add(menu, title, partial(self._commands.set_appearance, appearance)))
        for action in (*tabs.actions(), *looks.actions()):
            action.setCheckable(True)
        looks.actions()[get_args(Appearance).index(self._window.session.appearance)].setChecked(True)

    def _fill_machine(self, menu: QMenu) -> list[QAction]:
        detect = _add(menu, "&Detect this machine…", self._commands.detect, "Ctrl+Shift+D")
        saved = _add(menu, "&Saved machines…", self._commands.list_machines, "Ctrl+Shift+M")
        _add(menu, "Custom &GPU…", self._commands.customise_gpu)
        menu.addSeparator()
        _add(menu, "&Calibrate with a benchmark…", self._commands.calibrate)
        self._uncalibrate = _add(menu, "&Remove the calibration", partial(remove_calibration, self._window.document))
        return [
            _linked(detect, "Detect", "Look up this computer's GPUs, RAM and disk"),
            _linked(saved, "Saved…", "Keep this machine under a name, or go back to one"),
        ]

    def _fill_examples(self, menu: QMenu) -> None:
        for group, members in groupby(examples(), key=lambda example: example.group):
            menu.addSeparator()
            menu.addAction(group).setEnabled(False)
            for example in members:
                _add(menu, example.title, partial(self._commands.open_example, example))

    def _fill_help(self, menu: QMenu) -> None:
        _add(menu, "&Manual", partial(self._commands.show_help, "window"), Key.HelpContents)
        _add(menu, "&Glossary", partial(self._commands.show_help, "glossary"))
        menu.addSeparator()
        _add(menu, "&About MemSim", self._commands.show_about).setMenuRole(QAction.MenuRole.AboutRole)


def _add(menu: QMenu, text: str, run: Callable[[], object], keys: str | QKeySequence.StandardKey = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.setMenuRole(QAction.MenuRole.NoRole)  # Else macOS moves it on a guess from its text.
    action.triggered.connect(lambda: run())
    return action


def _linked(action: QAction, short: str, tip: str) -> QAction:
    action.setIconText(short)
    action.setToolTip(tip)
    return action
