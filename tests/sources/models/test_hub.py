import time
from threading import Event, Timer

import pytest
from huggingface_hub import constants

from memsim.errors import InputError
from memsim.models.quants import weigh
from memsim.sources.models.hub_address import Address, parse_address
from memsim.sources.models.imported import Cancelled, SeveralModels
from memsim.sources.models.importing import import_model, list_quants
from memsim.units import KIB
from tests.sources.models import files
from tests.sources.models.fixtures import TOKEN, serving


@pytest.fixture(autouse=True)
def repositories(hub):
    checkpoint, ggufs = hub.root / "org" / "Tiny", hub.root / "org" / "Tiny-GGUF"
    files.write_json(checkpoint / "config.json", files.CONFIG)
    files.write_safetensors(checkpoint / "model.safetensors", {"a": 3_200_000})
    files.write_json(ggufs / "config.json", files.CONFIG)
    tokens = {"tokenizer.ggml.tokens": ["x" * 100] * 1000}  # More than the first two ranges hold.
    files.finish_download(files.write_gguf(ggufs / "Tiny-Q4_K_M.gguf", other_keys=tokens))
    tensors = files.tensors_of(quant="Q8_0")
    files.write_gguf(ggufs / "Q8_0" / "Tiny-Q8_0.gguf", tensors=tensors, quant="Q8_0", split_max_tensors=12)
    files.write_projector(ggufs / "mmproj-F16.gguf")


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("org/a.b", Address("org/a.b")),
        ("hf.co/org/a:Q8_0", Address("org/a", quant="Q8_0")),
        ("https://huggingface.co/org/a/tree/v2/Q8_0", Address("org/a", "v2", "Q8_0")),
        ("https://huggingface.co/org/a/resolve/main/a%20b.gguf?download=true", Address("org/a", path="a b.gguf")),
        ("https://huggingface.co/org/a?show_file_info=Q8_0%2Fa.gguf", Address("org/a", path="Q8_0/a.gguf")),
        ("llama3:8b", None),
    ],
)
def test_addresses(text, address):
    assert parse_address(text) == address


def test_a_checkpoint_has_its_true_size(hub):
    model = import_model(f"{hub.url}/org/Tiny").model
    assert (model.id, model.params, model.native_bytes) == ("org/Tiny", files.TINY.params, 3_200_000)


def test_each_listed_quant_can_be_imported():
    with pytest.raises(SeveralModels, match="such as org/Tiny-GGUF:Q4_K_M") as several:
        import_model("org/Tiny-GGUF")
    assert several.value.choices == list_quants("org/Tiny-GGUF")
    assert [each.label for each in several.value.choices] == ["Q8_0", "Q4_K_M"]
    for choice in (*several.value.choices, *list_quants("org/Tiny-GGUF/tree/v2")):
        imported = import_model(choice.source)
        assert weigh(imported.model, imported.quant, True).bytes == weigh(files.TINY, choice.label, True).bytes
        assert imported.model.vision_bytes > 0


def test_only_headers_are_fetched_and_progress_is_told(hub):
    steps = []
    imported = import_model("org/Tiny-GGUF:q4_k_m", steps.append)
    assert hub.bytes_sent < 256 * KIB < weigh(imported.model, "Q4_K_M", True).bytes / 3
    assert steps[0] == "Listing org/Tiny-GGUF"
    assert "Reading the header of Tiny-Q4_K_M.gguf: 96 KiB" in steps
    assert [each.name for each in imported.model.downloads if each.kind == "ollama"] == ["hf.co/org/Tiny-GGUF:Q4_K_M"]
    hub.ignores_ranges = True
    assert import_model("org/Tiny-GGUF:Q4_K_M") == imported


def test_cancel_stops_the_requests(hub):
    cancel = Event()
    with pytest.raises(Cancelled):
        import_model("org/Tiny-GGUF:Q4_K_M", lambda step: "KiB" in step and cancel.set(), cancel)
    assert len(hub.requests) <= 2


def test_cancel_does_not_wait_for_a_quiet_server(hub):
    hub.is_quiet, cancel, start = True, Event(), time.monotonic()
    Timer(0.3, cancel.set).start()
    with pytest.raises(Cancelled):
        import_model("org/Tiny", cancel=cancel)
    hub.is_quiet = False
    assert import_model("org/Tiny").model.params  # The first request is still waiting.
    assert time.monotonic() - start < 5


def test_the_token_goes_to_the_endpoint_and_nowhere_else(hub):
    with serving(hub.root) as other:
        hub.gated, hub.mirror = True, other
        assert import_model("org/Tiny-GGUF:Q4_K_M").model.params == files.TINY.params
        assert {token for _, token in hub.requests} == {f"Bearer {TOKEN}"}
        assert {token for _, token in other.requests} == {None}
        other.requests.clear()
        with pytest.raises(InputError, match="not the address of a model on Hugging Face"):
            import_model(f"{other.url}/org/Tiny")
        assert other.requests == []


def test_a_gated_model_needs_a_token_which_may_be_a_saved_one(hub, tmp_path, monkeypatch):
    hub.gated = True
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
    with pytest.raises(InputError, match=r"org/Tiny is gated: accept its licence .* HF_TOKEN"):
        import_model("org/Tiny")
    (tmp_path / "token").write_text(TOKEN)
    assert import_model("org/Tiny").name == "org/Tiny"


@pytest.mark.parametrize("stray", ["é", "\x0b"])
def test_a_mistyped_token_is_not_shown(monkeypatch, stray):
    monkeypatch.setenv("HF_TOKEN", f"{TOKEN}{stray}x")
    with pytest.raises(InputError, match="token has characters") as error:
        import_model("org/Tiny")
    assert TOKEN not in str(error.value)


@pytest.mark.parametrize(
    ("source", "reply", "words"),
    [
        ("org/Missing", None, "has no model org/Missing; if it is private"),
        ("org/Tiny/tree/v3", None, "no branch, tag or commit 'v3'"),
        ("org/Tiny/blob/main/a.gguf", None, "no model at 'a.gguf'"),
        ("org/Tiny-GGUF:Q4_K", None, "nearest: Q4_K_M"),
        ("org/Tiny", (503, {}), "answered 503 Service Unavailable"),
        ("org/Tiny", (200, {}, b"<html>Sign in to this network</html>"), "is a proxy in the way"),
    ],
)
def test_failures_are_explained(hub, source, reply, words):
    hub.fixed_reply = reply
    with pytest.raises(InputError, match=words):
        import_model(source)


def test_being_offline_is_explained(hub, monkeypatch):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match="is this computer offline"):
        import_model("org/Tiny")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        import_model("org/Tiny")
