import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QFocusEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from memsim.scenario import ENGINES, Workload
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.controls.engines import ENGINE_CONTROLS, ENGINE_TITLES
from memsim_qt.controls.search import matching
from memsim_qt.controls.shared import MACHINE, WORKLOAD


def gpu_ids(user):
    return [gpu.id for gpu in user.scenario.machine.gpus]


@pytest.mark.parametrize("text", ["48K", "48k tokens", "49,152", "48K total, 24K a slot"])
def test_a_typed_context_is_read(user, text):
    user.type("parallel", "2")
    user.type("ctx_size", text)
    assert user.scenario.engine.ctx_size == 49_152
    assert user.control("ctx_size").currentText() == "48K total, 24K a slot"


@pytest.mark.parametrize(("name", "text"), [("ctx_size", "<b>lots"), ("parallel", "0"), ("count0", "many")])
def test_a_bad_value_gets_one_message_and_changes_nothing(user, name, text):
    before, shown = user.scenario, user.control(name).currentText()
    user.type(name, text)
    (message,) = user.errors()
    assert text in message
    assert (user.scenario, user.control(name).currentText()) == (before, shown)
    user.type("prompt_tokens", "300")
    assert user.errors() == []


def test_leaving_a_box_enters_its_text_and_escape_drops_it(user, qtbot):
    user.window.activateWindow()
    prompt = user.control("prompt_tokens")
    prompt.setFocus()
    for text, key in (("700", Qt.Key.Key_Escape), ("900", Qt.Key.Key_Tab)):
        assert user.scenario.workload.prompt_tokens == 1024
        prompt.lineEdit().selectAll()
        qtbot.keyClicks(prompt, text)
        qtbot.keyClick(prompt, key)
    assert user.scenario.workload.prompt_tokens == 900
    assert user.control("output_tokens").hasFocus()


def test_an_open_list_survives_its_box_losing_the_focus(user):
    quant = user.control("quant")
    quant.showPopup()
    QApplication.sendEvent(quant, QFocusEvent(QEvent.Type.FocusOut, Qt.FocusReason.OtherFocusReason))
    assert quant.count() == len(quant.options()) > 1
    quant.hidePopup()


def test_arrow_keys_step_from_a_typed_value(user, qtbot):
    user.type("ctx_size", "48K")
    for key, expected in ((Qt.Key.Key_Down, 65_536), (Qt.Key.Key_Up, 32_768)):
        qtbot.keyClick(user.control("ctx_size"), key)
        assert user.scenario.engine.ctx_size == expected


def test_an_automatic_setting_shows_what_it_resolved_to(user):
    user.type("n_gpu_layers", "5")
    user.type("n_gpu_layers", "auto")
    assert user.scenario.engine.n_gpu_layers is None
    assert user.control("n_gpu_layers").currentText() == "auto (all 33)"


def test_the_wheel_changes_nothing(user):
    before = user.scenario
    for choice in user.window.findChildren(Choice):
        choice.list_options()
        buttons, keys, phase = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        wheel = QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), buttons, keys, phase, False)
        QApplication.sendEvent(choice, wheel)
    assert user.scenario == before


def test_advanced_settings_are_folded_away_but_counted(user):
    assert not user.window.findChildren(Choice, "think_s")
    user.click("Advanced Workload settings")
    user.type("think_s", "20 s")
    user.type("shared_tokens", "512")
    user.click("Advanced Workload settings")
    assert (user.scenario.workload.think_s, user.scenario.workload.shared_tokens) == (20, 512)
    user.click("Advanced (2) ›")


@pytest.mark.parametrize("engine", ENGINES)
def test_every_option_has_a_control_that_names_its_flag(user, engine):
    fields = ENGINES[engine].model_fields
    assert {control.field for control in ENGINE_CONTROLS[engine]} == fields.keys() - {"name"}
    assert {control.field for control in WORKLOAD} == Workload.model_fields.keys()
    user.tab(ENGINE_TITLES[engine])
    user.click(f"Advanced {ENGINE_TITLES[engine]} settings")
    for control in ENGINE_CONTROLS[engine]:
        assert fields[control.field].description.split(":")[0] in user.control(control.field).toolTip()


@pytest.mark.parametrize("engine", ENGINES)
def test_every_listed_value_is_accepted(start, engine):
    now = start(engine=engine, quant=None).estimate
    parts = now.scenario.engine, now.scenario.machine, now.scenario.workload
    for settings, controls in zip(parts, (ENGINE_CONTROLS[engine], MACHINE, WORKLOAD), strict=True):
        for control in controls:
            for option in control.options(settings, now):
                assert getattr(settings.changed(**{control.field: option.value}), control.field) == option.value


def test_a_search_matches_aliases_without_listing_them():
    options = [Option("Big 70B", 1, aliases=("distil-8b-teacher",)), Option("Small 8B Pro", 2), Option("Small 8B", 3)]
    assert [option.value for option in matching(options, "8B")] == [2, 3, 1]
    assert [option.value for option in matching(options, "small-8b")] == [3, 2]


def test_an_ollama_tag_finds_its_model(user):
    user.search("model", "llama3.3:70b")
    assert len(user.scenario.model.layers) == 80


def test_a_misspelt_model_gets_the_nearest_names(user):
    before = user.scenario
    user.search("model", "Mixtrall-8x7B")
    (message,) = user.errors()
    assert "Mixtral-8x7B" in message
    assert user.scenario == before


def test_gpus_are_counted_mixed_and_removed(user):
    user.type("count0", "5")
    user.click("+ Add a different GPU")
    user.finish_search("rtx-3060")
    assert gpu_ids(user) == ["rtx-4090"] * 5 + ["rtx-3060"]
    user.pick("count1", "Remove")
    assert gpu_ids(user) == ["rtx-4090"] * 5
    user.search("gpu0", "no gpu")
    assert gpu_ids(user) == []
    user.search("gpu0", "3090")
    assert gpu_ids(user) == ["rtx-3090"]


def test_a_unified_chip_is_the_only_gpu_and_has_its_own_sizes(user):
    user.pick("count0", "× 2")
    user.search("gpu0", "m4 pro 20")
    assert gpu_ids(user) == ["m4-pro-20"]
    assert [option.value for option in user.control("ram_gib").options()] == [24, 48, 64]
    assert not user.control("ram_type").isEnabled()
    assert user.control("os").currentText() == "auto (macOS)"


def test_escape_takes_a_refusal_away(user, qtbot):
    user.type("ctx_size", "lots")
    assert user.errors()
    qtbot.keyClick(user.control("ctx_size"), Qt.Key.Key_Escape)
    assert not user.errors()


@pytest.mark.parametrize(("query", "name"), [("llama 70", "Llama 3.3 70B"), ("qwen 32", "Qwen3 32B")])
def test_a_search_offers_the_newest_model_of_that_size_first(user, query, name):
    user.search("model", query)
    assert user.scenario.model.name == name


def test_an_automatic_split_shows_the_layers_of_each_gpu(user):
    user.type("count0", "2")
    user.click("Advanced llama-server settings")
    QApplication.processEvents()
    shown = user.control("tensor_split").currentText()
    first, second = map(int, shown.removeprefix("auto (").removesuffix(")").split(","))
    assert first and second and first + second <= len(user.scenario.model.layers) + 1
