import os
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest

from memsim.models.catalogue import find_model
from memsim.models.model import Download

TAG = "llama3.1:8b-instruct-q4_K_M"


def test_defaults_need_only_the_tag(ollama):
    assert ollama().command == f"ollama run {TAG}"


def test_a_quant_without_a_known_tag_gets_a_placeholder(ollama):
    assert ollama(quant="IQ2_XXS").command == "ollama run hf.co/PUBLISHER/Llama-3.1-8B-Instruct-GGUF:IQ2_XXS"


@pytest.mark.skipif(os.name != "posix" or not shutil.which("sh"), reason="needs a POSIX shell")
def test_sh_runs_it_as_pasted(ollama, tmp_path):
    scripts = {
        "ollama": 'echo "$* $OLLAMA_NUM_PARALLEL $OLLAMA_KV_CACHE_TYPE" >> calls',
        "sleep": "until [ -s calls ]; do :; done",  # As long as the server takes.
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    command = ollama(num_ctx="8K", num_gpu="all", use_mmap=False, num_parallel=2, kv_cache_type="q8_0").command

    path = f"{tmp_path}:{os.defpath}"
    subprocess.run(["sh", "-c", command], cwd=tmp_path, env={"PATH": path}, check=True, timeout=10)

    calls = [line.strip() for line in (tmp_path / "calls").read_text().splitlines()]
    assert calls == ["serve 2 q8_0", "create memsim -f memsim.Modelfile", "run memsim"]
    assert (tmp_path / "memsim.Modelfile").read_text().splitlines() == [
        f"FROM {TAG}",
        "PARAMETER num_ctx 8192",
        "PARAMETER num_gpu 999",
        "PARAMETER use_mmap false",
    ]


def test_windows_gets_powershell(ollama):
    assert ollama(os="windows", num_ctx=8192, flash_attention=False).command.splitlines() == [
        "$env:OLLAMA_FLASH_ATTENTION='0'; Start-Process ollama serve; Start-Sleep 5",
        f"Set-Content -Encoding utf8 memsim.Modelfile 'FROM {TAG}','PARAMETER num_ctx 8192'",
        "ollama create memsim -f memsim.Modelfile; ollama run memsim",
    ]


def test_only_the_old_release_must_be_told_to_use_vulkan(ollama):
    """envconfig/config.go"""
    old = ollama(gpus=["arc-b580"], version="0.24")
    assert old.command.startswith("OLLAMA_VULKAN=1 ollama serve")
    assert any("quit the Ollama app" in note for note in old.notes)
    assert ollama(gpus=["arc-b580"]).command == f"ollama run {TAG}"


def imported(**names):
    downloads = tuple(Download("Q4_K_M", kind, name) for kind, name in names.items())
    return replace(find_model("Llama-3.1-8B-Instruct"), downloads=downloads)


def test_an_imported_gguf_is_named_in_the_modelfile(ollama):
    """parser/parser.go"""
    command = ollama(imported(gguf="/models/it's $HOME.gguf", projector="/models/mmproj.gguf")).command
    assert shlex.split(command)[:3] == ["echo", 'FROM "/models/it\'s $HOME.gguf"\nFROM "/models/mmproj.gguf"', ">"]
    assert shlex.split(ollama(imported(gguf=r"/a\n.gguf")).command)[:3] == ["printf", r"%s\n", r'FROM "/a\n.gguf"']
    assert r"""'FROM "D:\My Models\a.gguf"'""" in ollama(imported(gguf=r"D:\My Models\a.gguf"), os="windows").command


@pytest.mark.parametrize(
    "names", [{"ollama": "--help"}, {"ollama": "a:b\nSYSTEM x"}, {"gguf": "/a\nSYSTEM x"}, {"gguf": "not-here.gguf"}]
)
def test_a_name_that_ollama_cannot_take_gets_the_placeholder(ollama, names):
    assert ollama(imported(**names)).command == "ollama run hf.co/PUBLISHER/Llama-3.1-8B-Instruct-GGUF:Q4_K_M"
