"""When Ollama copies the weights into RAM instead of mapping the file. Only mapped weights can stay on the SSD."""

from enum import StrEnum


class Unmapped(StrEnum):
    """Each ends "mmap is off ..."."""

    ASKED = "because use_mmap is false"
    NO_GPU = "when no GPU is used"
    WINDOWS_CUDA = "for CUDA on Windows"
    VULKAN = "for Vulkan"
    METAL_PARTIAL = "when Metal holds only part of a model"
    SHORT_OF_RAM = "on Linux when RAM is short"
    METAL_NUM_GPU = "when num_gpu gives Metal part of a model, whatever use_mmap says"
    DIRECT_IO = "for an integrated GPU on Linux, whatever use_mmap says"
    GO_ENGINE = "for this family of model, whatever use_mmap says"

    @property
    def yields_to_use_mmap(self) -> bool:
        return self not in (Unmapped.METAL_NUM_GPU, Unmapped.DIRECT_IO, Unmapped.GO_ENGINE)


def unless_asked(use_mmap: bool | None, system: str, library: str, default: Unmapped | None) -> Unmapped | None:
    """use_mmap, then the defaults that all releases share, then this release's own."""
    if use_mmap is not None:
        return None if use_mmap else Unmapped.ASKED
    if library == "cpu":
        return Unmapped.NO_GPU
    return Unmapped.WINDOWS_CUDA if (system, library) == ("windows", "cuda") else default
