"""The models installed in Ollama, read from its store. The server need not be running."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memsim.errors import InputError
from memsim.scenario.settings import MOST_TOKENS
from memsim.sources.files import read_object
from memsim.sources.models.folder import LocalFolder
from memsim.sources.models.gguf import read_gguf, with_download
from memsim.sources.models.imported import Imported, display_name, one_line_errors

_SERVICE_STORES = ("/usr/share/ollama/.ollama/models", "/var/lib/ollama/.ollama/models", "/var/lib/ollama")
_LAYER_TYPE = "application/vnd.ollama.image."


@dataclass(frozen=True)
class Installed:
    tag: str  # As `ollama list` shows it.
    bytes: int
    num_ctx: int | None
    weights: Path
    projector: Path | None

    @one_line_errors()
    def read(self) -> Imported:
        projector = self.projector.name if self.projector else None
        imported = read_gguf(LocalFolder(self.weights.parent), self.weights.name, self.tag, projector)
        return replace(imported, model=with_download(imported.model, "ollama", self.tag), num_ctx=self.num_ctx)


def stores() -> list[Path]:
    if chosen := os.environ.get("OLLAMA_MODELS"):
        return [Path(chosen)]
    return [Path.home() / ".ollama" / "models", *map(Path, _SERVICE_STORES)]


def installed_models() -> list[Installed]:
    """Those with GGUF weights on this computer. As in `ollama list`, a damaged manifest hides only its own model."""
    found: dict[str, Installed] = {}
    for store in stores():
        with suppress(OSError):  # The service's store may be closed to this user.
            for manifest in store.glob("manifests/*/*/*/*"):
                with suppress(InputError):
                    installed = _read_manifest(store, manifest)
                    found.setdefault(installed.tag, installed)
    return [found[tag] for tag in sorted(found)]


def find_installed(tag: str) -> Installed | None:
    spellings = (tag.lower(), f"{tag.lower()}:latest")
    return next((each for each in installed_models() if each.tag.lower() in spellings), None)


def _read_manifest(store: Path, manifest: Path) -> Installed:
    layers = read_object(manifest).get("layers")
    blobs: dict[str, Path] = {}
    total = 0
    for layer in layers if isinstance(layers, list) else ():
        match layer:
            case {"mediaType": str(kind), "digest": str(digest), "size": int(size)} if _is_digest(digest):
                blobs.setdefault(kind.removeprefix(_LAYER_TYPE), store.absolute() / "blobs" / digest.replace(":", "-"))
                total += size
    if "model" not in blobs:
        raise InputError(f"{manifest} names no GGUF")
    num_ctx = read_object(blobs["params"]).get("num_ctx") if "params" in blobs else None
    if not isinstance(num_ctx, int) or not 0 < num_ctx <= MOST_TOKENS:
        num_ctx = None
    return Installed(_tag(manifest), total, num_ctx, blobs["model"], blobs.get("projector"))


def _is_digest(text: str) -> bool:
    return bool(re.fullmatch(r"sha256[:-][0-9a-f]{64}", text))


def _tag(manifest: Path) -> str:
    *place, tag = manifest.parts[-4:]
    name = "/".join(place).removeprefix("registry.ollama.ai/").removeprefix("library/")
    return display_name(f"{name}:{tag}")
