import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from memsim.sources.models.kept import kept_names
from memsim_qt.dialogs.dialog import Message
from tests.sources.models import files
from tests.sources.models.files import CONFIG, TINY, write_gguf, write_json


@pytest.fixture
def ggufs(hub):
    folder = hub.root / "org" / "Tiny-GGUF"
    for quant in ("Q4_K_M", "Q8_0"):
        write_gguf(folder / f"Tiny-{quant}.gguf", tensors=files.tensors_of(quant=quant), quant=quant)
    return folder


def has_tiny(user, quant="Q4_K_M"):
    return (user.scenario.model.params, user.scenario.quant) == (TINY.params, quant)


def test_a_dropped_gguf_is_one_step_and_leaves_vllms_tab(user, ggufs):
    user.tab("vLLM")
    before = user.scenario
    user.drop(files.write_projector(ggufs / "mmproj-F16.gguf"), ggufs / "Tiny-Q8_0.gguf")
    assert has_tiny(user, "Q8_0")
    assert user.scenario.engine.name == "llama-server"
    user.press("Ctrl+Z")
    assert user.scenario == before


def test_a_config_comes_as_a_file_a_folder_a_path_or_text(user, tmp_path):
    config = write_json(tmp_path / "mon modèle" / "config.json", CONFIG)
    renamed = write_json(tmp_path / "config (1).json", CONFIG)

    def open_folder():
        user.menu("File", "Open model folder")
        user.choose_file(config.parent)

    for give in (
        lambda: user.drop(config),
        lambda: user.drop(renamed),
        open_folder,
        lambda: user.paste(f'"{config}"'),
        lambda: user.paste(json.dumps(CONFIG, indent=2)),
    ):
        give()
        assert (has_tiny(user), user.dialogs()) == (True, [])
        user.press("Ctrl+Z")
        assert not has_tiny(user)


def test_a_folder_of_ggufs_asks_which(user, ggufs):
    user.drop(ggufs)
    user.qtbot.keyClick(user.dialog.rows, Qt.Key.Key_Down)
    user.push("Use")
    assert has_tiny(user, "Q8_0")


def test_an_imported_model_is_in_the_picker_until_it_is_removed(user, ggufs):
    user.drop(ggufs / "Tiny-Q8_0.gguf")
    user.search("model", "qwen3 8b")
    user.search("model", "imported")
    assert has_tiny(user, "Q8_0")
    user.menu("File", "Imported models")
    user.push("Remove")
    user.push("Remove")
    assert "None yet" in user.dialog_text()
    assert (kept_names(), (ggufs / "Tiny-Q8_0.gguf").exists()) == ([], True)


def test_an_ollama_model_brings_its_tab_and_its_context(user, store, ggufs):
    user.menu("File", "Model from Ollama")
    assert "OLLAMA_MODELS" in user.dialog_text()
    user.push("Close")
    weights = (ggufs / "Tiny-Q4_K_M.gguf").read_bytes()
    files.install_in_ollama(store, "registry.ollama.ai/library/tiny/1b", model=weights, params=b'{"num_ctx": 6000}')
    user.menu("File", "Model from Ollama")
    user.push("Use")
    assert (has_tiny(user), user.scenario.engine.name, user.scenario.engine.num_ctx) == (True, "ollama", 6000)


def test_a_repository_is_fetched_only_when_asked_and_lists_its_quants(user, hub, ggufs):
    user.paste("Qwen/Qwen3-8B")
    assert (user.scenario.model.id, user.dialogs()) == ("Qwen/Qwen3-8B", [])
    user.paste(f"{hub.url}/org/Tiny-GGUF")
    user.qtbot.wait(60)
    assert hub.requests == []
    user.push("Fetch")
    user.qtbot.waitUntil(user.dialog.quants.isVisible, timeout=20_000)
    assert (user.dialog.quants.topLevelItemCount(), user.dialog.quants.currentItem().text(0)) == (2, "Q4_K_M")
    user.push("Use")
    user.qtbot.waitUntil(lambda: has_tiny(user), timeout=20_000)
    assert (user.dialogs(), kept_names()) == ([], ["org/Tiny-GGUF:Q4_K_M"])


def test_a_slow_fetch_shows_progress_and_can_be_stopped(user, hub, ggufs):
    before, hub.is_quiet = user.scenario, True
    user.press("Ctrl+L")
    user.fill("Repository", "org/Tiny-GGUF:Q8_0")
    user.push("Fetch")
    user.qtbot.waitUntil(lambda: bool(hub.requests) and "org/Tiny-GGUF" in user.dialog.step.text, timeout=20_000)
    user.push("Stop")
    hub.is_quiet = False
    hub.closing.set()  # The first request ends at last, and nothing may come of it.
    user.fill("Repository", "org/missing")
    user.push("Fetch")
    user.qtbot.waitUntil(user.dialog.error.isVisible, timeout=20_000)
    assert ("org/missing" in user.dialog.error.text(), user.scenario) == (True, before)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.gguf", b"", "empty"),
        ("a.gguf", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("config.json", b"<!DOCTYPE html><html>", "web page"),
        ("a.json", b'{"model": "Qwen3-8B", "quant"', "not valid JSON"),
        ("a.memsim", b'{"model": "Qwen3-8B", "quant": "Q4_KM"}', "Q4_K_M"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "MemSim opens"),
        ("notes.txt", b"Buy milk", "notes.txt"),
    ],
)
def test_a_bad_file_gets_one_message_and_changes_nothing(user, tmp_path, name, content, cause):
    before = user.window.document.tabs
    (tmp_path / name).write_bytes(content)
    user.drop(tmp_path / name)
    (message,) = user.dialogs()
    assert isinstance(message, Message)
    assert cause in message.text.text()
    assert (user.window.document.tabs, kept_names()) == (before, [])


def test_a_name_from_a_file_stays_text(user):
    user.paste(json.dumps(CONFIG | {"_name_or_path": "<b>R&D<img src=x>"}))
    user.window.session.add_draft(user.scenario)
    user.menu("File", "Imported models")
    assert "<b>R&D" in user.window.notice.text.text()
    assert "&lt;b&gt;R&amp;D" in user.control("model").toolTip()
    assert "&lt;b&gt;R&amp;D" in user.dialog.rows.topLevelItem(0).toolTip(0)
    holders = [label for label in user.window.findChildren(QLabel) if "<b>R&D" in label.text()]
    assert {label.textFormat() for label in holders} == {Qt.TextFormat.PlainText}
