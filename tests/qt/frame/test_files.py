import json
import os
from pathlib import Path

import pytest

from memsim.sources.scenario_file import read_scenario
from memsim_qt.frame.errors import ErrorReporter
from tests.sources.models.files import write_gguf

OTHER = "ALL ON GPU"  # An example.


@pytest.fixture
def saved(launch, tmp_path):
    """A user who has saved a scenario, and then changed it."""
    user = launch()
    user.press("Ctrl+S")
    user.choose_file(tmp_path / "mon café")
    user.file = tmp_path / "mon café.memsim"
    assert (read_scenario(user.file), user.window.isWindowModified()) == (user.scenario, False)
    user.type("prompt_tokens", "3K")
    assert user.window.isWindowModified()
    return user


def prompt_in(file):
    return read_scenario(file).workload.prompt_tokens


def test_save_writes_to_the_same_file_what_is_still_being_typed(saved):
    saved.control("prompt_tokens").setFocus()
    saved.control("prompt_tokens").lineEdit().setText("5K")
    saved.press("Ctrl+S")
    assert (prompt_in(saved.file), saved.window.isWindowModified(), saved.dialogs()) == (5120, False, [])
    assert saved.window.windowTitle().startswith("mon café.memsim")


@pytest.mark.parametrize(
    ("answer", "prompt", "moves_on"), [("Save", 3072, 1), ("Don't save", 2048, 1), ("Cancel", 2048, 0)]
)
@pytest.mark.parametrize("command", [("Examples", OTHER), ("File", "Quit")], ids=["open", "quit"])
def test_changes_to_a_file_are_not_dropped_unasked(saved, command, answer, prompt, moves_on):
    before = saved.scenario
    saved.menu(*command)
    assert "mon café.memsim" in saved.dialog_text()
    saved.push(answer)
    assert prompt_in(saved.file) == prompt
    assert (saved.scenario != before or not saved.window.isVisible()) == moves_on


def test_undoing_an_opening_brings_back_the_earlier_file(saved, tmp_path):
    (other := tmp_path / "other.json").write_text('{"model": "Qwen3-8B", "engine": "ollama"}')
    saved.press("Ctrl+O")
    saved.choose_file(other)
    saved.push("Don't save")
    assert saved.window.tabs.tabText(saved.window.tabs.currentIndex()) == "Ollama"
    saved.press("Ctrl+Z")
    saved.press("Ctrl+S")
    assert (prompt_in(saved.file), json.loads(other.read_text())["model"]) == (3072, "Qwen3-8B")


def test_saving_asks_before_it_replaces_what_was_written_elsewhere(saved, launch):
    saved.window.remember()
    again = launch()
    again.press("Ctrl+S")
    assert (prompt_in(saved.file), again.dialogs()) == (3072, [])
    saved.file.write_text('{"model": "Qwen3-8B"}')
    os.utime(saved.file, (1, 1))
    again.press("Ctrl+S")
    assert ("has changed mon café.memsim" in again.dialog_text(), prompt_in(saved.file)) == (True, 1024)
    again.push("Replace")
    assert prompt_in(saved.file) == 3072


def test_a_failed_save_says_why_and_goes_no_further(saved):
    saved.file.unlink()
    saved.file.mkdir()
    saved.menu("File", "Quit")
    saved.push("Save")
    assert "could not be saved" in saved.dialog_text()
    assert saved.window.isVisible()
    assert saved.window.isWindowModified()


def test_recent_files_and_unsaved_work_outlast_a_restart(saved, launch):
    saved.menu("Examples", OTHER)
    saved.push("Save")
    saved.type("output_tokens", "777")
    saved.menu("Examples", "HEALTHY")
    saved.window.close()
    user = launch()
    user.menu("File", "Open recent", "Unsaved: Llama")
    assert user.scenario.workload.output_tokens == 777
    user.menu("File", "Open recent", "mon café")
    assert user.scenario == read_scenario(saved.file)


def test_every_tab_returns_at_the_next_start(launch):
    user, tabs = launch(), {}
    for tab, quant, field, label in (
        ("Ollama", "Q6_K", "kv_cache_type", "q8_0"),
        ("vLLM", "AWQ", "kv_cache_dtype", "fp8"),
    ):
        user.tab(tab)
        user.pick("quant", quant)
        user.pick(field, label)
        tabs[tab] = user.scenario
    user.qtbot.waitUntil(lambda: not user.window._remember_soon.isActive())  # No need to quit in good order.
    again = launch()
    assert again.scenario == tabs["vLLM"]
    again.tab("Ollama")
    assert again.scenario == tabs["Ollama"]


def test_a_file_at_start_keeps_the_unsaved_last_state(launch, tmp_path):
    user = launch()
    user.type("output_tokens", "777")
    user.window.close()
    (file := tmp_path / "a.memsim").write_bytes(b'\xef\xbb\xbf{\r\n"model": "Qwen3-8B"}\r\n')
    again = launch(file)
    assert (again.scenario, again.window.session.drafts) == (read_scenario(file), [user.scenario])


def test_a_bad_file_at_start_is_reported_in_the_window(launch, tmp_path):
    assert "missing.json" in launch(tmp_path / "missing.json").dialog_text()


def test_a_saved_scenario_holds_no_path_and_needs_no_file(user, launch, tmp_path, monkeypatch):
    user.drop(gguf := write_gguf(tmp_path / "Tiny-Q4_K_M.gguf"))
    user.menu("File", "Save as")
    user.choose_file(saved := tmp_path / "tiny.memsim")
    assert (tmp_path.name in saved.read_text(), user.window.isWindowModified()) == (False, False)
    assert tmp_path.name in launch(saved).estimate.placement.command
    gguf.unlink()
    monkeypatch.setenv("MEMSIM_HOME", str(tmp_path / "another computer"))
    here, there = user.estimate.to_json(), launch(saved).estimate.to_json()
    assert "-m Tiny-Q4_K_M.gguf " in there["command"]
    assert here | {"command": None} == there | {"command": None}


def test_the_error_log_does_not_name_the_users_folder(user, memsim_home):
    error = ValueError(str(Path.home() / "a.gguf"))
    ErrorReporter(user.window)(ValueError, error, None)
    logged = (memsim_home / "errors.log").read_text(encoding="utf-8")
    assert (f"ValueError: {Path('~', 'a.gguf')}" in logged, str(Path.home()) in logged) == (True, False)


def test_two_windows_lose_nothing_of_each_others(launch, tmp_path):
    first, second = launch(), launch()
    first.window.session.add_recent(tmp_path / "a.memsim")
    for tokens in (101, 102, 103):
        for user, more in ((first, 0), (second, 100)):
            user.window.document.replace(user.scenario.with_workload(output_tokens=tokens + more))
            user.window.remember()
    session = launch().window.session
    assert [each.workload.output_tokens for each in (session.tabs.current, *session.drafts)] == [203, 103]
    assert session.recent == [tmp_path / "a.memsim"]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:200], lambda text: text.replace("llama-server", "lama"), lambda text: ""]
)
def test_a_damaged_state_is_set_aside_and_the_app_starts(launch, memsim_home, damage):
    first = launch()
    first.window.close()
    (state,) = (memsim_home / "window").iterdir()
    state.write_text(damaged := damage(state.read_text()))
    user = launch()
    assert (user.scenario, "set aside" in user.window.notice.text.text()) == (first.scenario, True)
    user.window.close()
    assert [path.read_text() for path in state.parent.glob("*.damaged-*")] == [damaged]


def test_a_state_that_trips_a_fault_does_not_stop_every_start(launch, memsim_home, monkeypatch):
    user = launch()
    user.tab("vLLM")
    user.window.close()
    monkeypatch.setattr("memsim.engines.vllm.place_vllm", lambda *_: 1 / 0)
    assert launch().scenario.engine.name == "llama-server"
    (kept,) = (memsim_home / "window").glob("*.damaged-*")
    assert "vllm" in kept.read_text()


def test_quitting_asks_when_the_state_cannot_be_kept(launch, memsim_home):
    (memsim_home / "window").write_text("in the way")
    user = launch()
    user.type("output_tokens", "777")
    user.menu("File", "Quit")
    assert "Save your changes?" in user.dialog_text()
    user.push("Don't save")
    assert not user.window.isVisible()
