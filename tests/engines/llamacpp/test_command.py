import shlex
from dataclasses import replace

import pytest

from memsim.engines.llamacpp.command import model_words
from memsim.engines.shell import command_line
from memsim.models.catalogue import find_model
from memsim.models.model import Download
from tests.engines.llamacpp.serving import GEMMA, ROOMY, serve


def flags(**options):
    return " ".join(shlex.split(serve(**options).command)[3:])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"gpus": [5000]}, ""),  # What --fit chooses stays out.
        ({"ctx_size": 8192, "n_gpu_layers": "all", "n_cpu_moe": "all"}, "-c 8192 -ngl all --cpu-moe"),
        ({"parallel": 2, "kv_unified": True}, "-np 2 --kv-unified"),
        ({"kv_unified": False}, "-np 4"),
        ({"ubatch_size": 4096}, "-ub 4096 -b 4096"),
        ({"gpus": [ROOMY] * 2, "tensor_split": [3, 1, 5]}, "--tensor-split 3,1"),
        ({"mmap": False}, "--load-mode none"),
        ({"mmap": False, "version": "b9222"}, "--no-mmap"),
    ],
)
def test_flags(options, expected):
    assert flags(**options) == expected


def words(*downloads, mmproj=False, **changes):
    model = replace(find_model(GEMMA), downloads=tuple(Download("Q4_0", *each) for each in downloads), **changes)
    return model_words(model, "Q4_0", mmproj)


def test_a_repository_is_downloaded_with_its_projector_only_if_asked():
    published = ("gguf", "g-Q4_0.gguf"), ("ollama", "hf.co/org/g-GGUF:Q4_0")
    assert words(*published) == ["-hf", "org/g-GGUF:Q4_0", "--no-mmproj"]
    assert words(*published, mmproj=True) == ["-hf", "org/g-GGUF:Q4_0"]


def test_an_imported_repository_is_named_by_its_id():
    parts = "gguf", "g-Q4_0-00001-of-00002.gguf"
    assert words(parts, id="org/g-GGUF:Q4_0", file_quant="Q4_0", mmproj=True) == ["-hf", "org/g-GGUF:Q4_0"]


def test_a_file_on_disk_is_never_downloaded_again():
    files = ("gguf", "/m/g.gguf"), ("projector", "/m/p.gguf"), ("ollama", "hf.co/org/g-GGUF:Q4_0")
    assert words(*files, mmproj=True) == ["-m", "/m/g.gguf", "--mmproj", "/m/p.gguf"]


def test_an_unknown_file_gets_a_placeholder():
    assert words(("ollama", "gemma3:27b")) == ["-m", "PATH_TO/gemma-3-27b-it-Q4_0.gguf"]
    assert words(id="/home/ann/my model") == ["-m", "PATH_TO/Q4_0/MODEL.gguf"]


def test_names_are_quoted_for_the_shell():
    name = "Ann's $models; 1,2.gguf"
    assert shlex.split(command_line(["-m", name], "linux")) == ["-m", name]
    assert command_line(["-m", name, "3,1"], "windows") == "-m 'Ann''s $models; 1,2.gguf' '3,1'"
