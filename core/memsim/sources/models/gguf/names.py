"""What the names of GGUF files say: their quant, their parts, and which are projectors."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from memsim.models.quants import GGUF_QUANTS

# A browser or a download manager adds a suffix until it is done.
_NAME = re.compile(
    r"(?P<stem>.+?)(-(?P<part>\d{5})-of-(?P<parts>\d{5}))?(?P<suffix>\.gguf)"
    r"(\.(part|partial|crdownload|download|downloadInProgress|incomplete|tmp))?",
    re.IGNORECASE | re.DOTALL,
)
_QUANT = re.compile(r"(?<![A-Z0-9])(UD-)?([IT]?Q\d(_[A-Z0-9]{1,3})+|B?FP?(16|32)|(MX|NV)FP4)(?![A-Z0-9])")
_SAYS_NOTHING = {"mmproj", "ggml", "model", "gguf", "unsloth"}
# llama.h, and Ollama's 4.
_FILE_TYPES: dict[object, str] = {
    1: "F16", 2: "Q4_0", 3: "Q4_1", 7: "Q8_0", 8: "Q5_0", 9: "Q5_1", 10: "Q2_K", 11: "Q3_K_S", 12: "Q3_K_M",
    13: "Q3_K_L", 14: "Q4_K_S", 15: "Q4_K_M", 16: "Q5_K_S", 17: "Q5_K_M", 18: "Q6_K", 19: "IQ2_XXS", 20: "IQ2_XS",
    21: "Q2_K_S", 22: "IQ3_XS", 23: "IQ3_XXS", 24: "IQ1_S", 25: "IQ4_NL", 26: "IQ3_S", 27: "IQ3_M", 28: "IQ2_S",
    29: "IQ2_M", 30: "IQ4_XS", 31: "IQ1_M", 32: "BF16", 4: "MXFP4", 38: "MXFP4",
}  # fmt: skip


class FileName(NamedTuple):
    stem: str  # What the parts of one model share.
    suffix: str = ""
    parts: int = 0

    def of_part(self, number: int) -> str:
        """Its name once it is downloaded."""
        return self.stem + (f"-{number:05}-of-{self.parts:05}" if self.parts else "") + self.suffix

    @property
    def is_projector(self) -> bool:
        return "mmproj" in self.stem.lower()


def parse_name(file: str) -> FileName:
    found = _NAME.fullmatch(file)
    return FileName(found["stem"], found["suffix"], int(found["parts"] or 0)) if found else FileName(file)


def gguf_files(sizes: Mapping[str, int]) -> dict[FileName, dict[int, str]]:
    """Each GGUF among these files, with the parts that are there by their numbers."""
    files: dict[FileName, dict[int, str]] = {}
    for file in sorted(sizes):  # A finished file sorts before its leftovers.
        if (found := _NAME.fullmatch(file)) and not file.startswith("._"):
            files.setdefault(parse_name(file), {}).setdefault(int(found["part"] or 1), file)
    return files


def quant_in(name: str) -> str | None:
    found = [each[0] for each in _QUANT.finditer(name.upper())]
    return found[-1] if found else None


def stated_quant(name: str, file_type: object) -> str | None:
    """The header is believed before a name, but has no number for a publisher's own mix."""
    named = (quant_in(name) or "").replace("FP16", "F16")
    if named not in GGUF_QUANTS:
        return _FILE_TYPES.get(file_type)
    return _FILE_TYPES.get(file_type, named) if named in _FILE_TYPES.values() else named


def telling_words(stem: str) -> set[str]:
    """Those that say which model a file is of."""
    name = posixpath.basename(stem).lower()
    return set(re.findall(r"[^\W_]+", name.replace((quant_in(name) or "").lower(), ""))) - _SAYS_NOTHING
