import dataclasses

from PySide6.QtCore import Qt

from memsim.advice.context import longest_contexts
from memsim.advice.fixes import advise
from memsim.models.catalogue import find_model

BIG = "meta-llama/Llama-3.3-70B-Instruct"
TOO_BIG = {"model": BIG, "engine": {"name": "llama-server", "ctx_size": 4096, "n_gpu_layers": "all"}}


def test_what_wont_load_loads_after_a_click_and_undo_goes_back(start, tools):
    user = start(**TOO_BIG)
    before = user.scenario
    first = tools.suggestions(user)[0]
    assert first.accessibleName() == advise(before)[0].title
    first.setFocus()
    user.qtbot.keyClick(first, Qt.Key.Key_Space)
    assert user.estimate.placement.loads
    user.press("Ctrl+Z")
    assert user.scenario == before


def test_advice_goes_the_moment_that_the_scenario_changes(start, tools):
    user = start(**TOO_BIG)
    first = tools.suggestions(user)[0]
    user.window.document.edit("engine", "ctx_size", 8192)
    changed = user.scenario
    user.qtbot.mouseClick(first, Qt.MouseButton.LeftButton)
    assert (first.suggestion, user.page.help.longest.loads.isVisible(), user.scenario) == (None, False, changed)
    tools.suggestions(user)
    assert [each.title for each in user.page.help.found.suggestions] == [fix.title for fix in advise(changed)]


def test_nothing_moves_when_the_advice_arrives(start, tools):
    user = start(**TOO_BIG)
    page = user.page
    cards = (page.summary, page.memory, page.plots, page.help, page.command)
    before = [card.geometry() for card in cards]
    assert page.help.found is None
    buttons = tools.suggestions(user)
    user.plot()
    assert [card.geometry() for card in cards] == before
    assert all(page.help.suggestions.rect().contains(button.geometry()) for button in buttons)


def test_the_longest_context_on_the_gpu_is_one_click_away(start, tools):
    user = start(machine={"gpus": ["rtx-3060"]})
    longest = longest_contexts(user.scenario)
    tools.suggestions(user)
    user.qtbot.mouseClick(user.page.help.longest.on_gpu, Qt.MouseButton.LeftButton)
    assert user.estimate.placement.limits.request_tokens == longest.on_gpu < longest.loads
    assert user.page.summary.pill.verdict == "ALL ON GPU"


def test_with_nothing_to_change_the_card_says_why_and_leads_on(user, tools):
    assert tools.suggestions(user) == []
    assert "gain little" in user.page.help.suggestions.message.text()
    user.click("Other models…")
    assert user.dialog.windowTitle() == "What runs here?"


def test_an_imported_model_gets_advice_and_stays_the_same_model(start, tools):
    model = dataclasses.replace(find_model(BIG), id="mine", name="Mine")
    user = start(**TOO_BIG | {"model": model})
    tools.apply(user, lambda each: True)
    assert (user.scenario.model, user.estimate.placement.loads) == (model, True)


def test_best_settings_are_dropped_if_the_scenario_has_moved_on(start, tools):
    user = start(**TOO_BIG)
    user.click("Best settings")
    user.type("ctx_size", "2K")
    moved = user.scenario
    tools.suggestions(user)
    assert user.scenario == moved


def test_best_settings_say_when_none_will_do(start, tools):
    user = start(model=BIG, quant="FP16", engine="vllm")
    before = user.scenario
    assert tools.tune(user).startswith("No settings alone")
    assert user.scenario == before
