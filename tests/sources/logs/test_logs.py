"""The llama-server samples are real logs, shortened, of loads on simulated GPUs that were then given real names.

ollama-cpu.txt is a real log, shortened. ollama-gpu.txt and vllm.txt follow the engines' log statements; the figures in
vllm.txt are those of a run published by llm-d-planner.
"""

import time
from pathlib import Path

import pytest

from memsim.errors import InputError
from tests.sources.pasting import options, read, subject

SAMPLES = {
    path.stem: path.read_text(encoding="utf-8") for path in sorted((Path(__file__).parent / "samples").iterdir())
}
PS = "NAME        ID              SIZE      PROCESSOR          CONTEXT    UNTIL\n"


def logged(reading):
    return {each.label: each.show(each.logged) for each in reading.comparison}


def differing(reading):
    return [each.label for each in reading.comparison if not each.agrees]


def gpus(reading):
    return [(gpu.id, gpu.free_mib) for gpu in reading.scenario.machine.gpus]


@pytest.mark.parametrize(
    ("sample", "model", "flags"),
    [
        ("some-layers", "Llama 3.2 3B", {"ctx_size": 8192, "parallel": 2, "n_gpu_layers": 20, "cache_type_k": "q8_0"}),
        ("fitted", "Qwen3 30B-A3B", {"ctx_size": 16384}),
        ("two-gpus", "Gemma 3 12B", {"ctx_size": 16384, "n_gpu_layers": "all", "tensor_split": (30, 19)}),
        (
            "experts",
            "Qwen3.5 35B-A3B",
            {"ctx_size": 65536, "parallel": 2, "n_gpu_layers": "all", "n_cpu_moe": 30, "ubatch_size": 1024},
        ),
    ],
)
def test_a_llama_server_log_gives_back_the_flags_that_made_it(sample, model, flags):
    reading = read(SAMPLES[f"llama-server-{sample}"])
    assert (reading.scenario.model.name, reading.scenario.quant) == (model, "Q4_K_M")
    assert options(reading) == {"version": "b9222"} | flags
    assert len(reading.comparison) >= 5
    assert (differing(reading), reading.causes) == ([], ())


def test_the_newest_release_is_told_by_its_lines():
    reading = read(SAMPLES["llama-server-1.0"], engine={"name": "llama-server", "version": "b9222"})
    assert options(reading) == {"version": "1.0", "ctx_size": 32768, "parallel": 2}
    assert (logged(reading)["Layers on GPU"], logged(reading)["RAM context"], differing(reading)) == (
        "25",
        "1.5 GiB",
        [],
    )


def test_a_log_sets_the_machine_and_adds_up_both_caches():
    reading = read(SAMPLES["llama-server-two-gpus"])
    assert (gpus(reading), reading.scenario.machine.ram_gib) == ([("rtx-3080", 9000), ("rtx-2060", 5000)], 24)
    assert (logged(reading)["GPU 1 context"], logged(reading)["GPU 1 compute"]) == ("924 MiB", "632 MiB")


def test_a_gpu_that_the_machine_has_keeps_its_own_figures():
    reading = read(SAMPLES["llama-server-fitted"], ["rtx-3090", {"id": "rtx-4060", "pcie_lanes": 4}])
    assert [(gpu.id, gpu.pcie_lanes) for gpu in reading.scenario.machine.gpus] == [("rtx-4060", 4)]


def test_vram_that_another_program_held_is_the_cause_and_is_not_kept():
    text = SAMPLES["llama-server-fitted"].replace("RTX 4060", "RTX 4090").replace("7900 MiB", "24080 MiB")
    reading = read(text)
    assert (gpus(reading), differing(reading)) == ([("rtx-4090", None)], ["GPU 0 weights"])
    (cause,) = reading.causes
    assert "had 7.4 GiB free" in cause
    assert cause.endswith("MemSim gets the same as the engine.")


def test_a_load_that_ran_out_of_memory():
    reading = read(SAMPLES["llama-server-out-of-memory"])
    assert (options(reading)["ctx_size"], options(reading)["n_gpu_layers"]) == (16384, "all")
    assert (reading.notes[-1], reading.comparison) == (
        "The engine ran out of memory, which MemSim does not expect.",
        (),
    )
    assert "another program" in reading.causes[0]


def test_a_build_without_a_gpu():
    lines = SAMPLES["ollama-cpu"].partition("started in")[0].splitlines()
    reading = read("\n".join(line for line in lines if "level=" not in line))
    assert (reading.kind, gpus(reading), len(reading.comparison)) == ("llama-server log", [], 3)
    assert differing(reading) == []


def test_the_usual_quiet_log_says_how_to_get_more():
    reading = read(SAMPLES["llama-server-quiet"])
    assert (options(reading), reading.comparison) == ({"version": "b9222", "ctx_size": 8192}, ())
    assert "-lv 4" in reading.notes[-1]


def test_the_command_above_a_log_tells_the_rest():
    reading = read("me@pc:~$ llama-server -m a.gguf -ncmoe 3 --jinja\n" + SAMPLES["llama-server-quiet"])
    assert (options(reading)["n_cpu_moe"], reading.unmodelled) == (3, ("--jinja",))


def test_the_shape_tells_a_model_whose_name_misleads():
    text = SAMPLES["llama-server-some-layers"].replace("Llama-3.2-3B-Instruct", "Qwen3-8B").replace("meta-llama/", "")
    assert read(text).scenario.model.name == "Llama 3.2 3B"
    unknown = read(text.replace("3.21 B", "55.70 B"))
    assert not unknown.names_model
    assert "28 layers and 55.7B parameters, so it is not Qwen3 32B" in unknown.causes[0]


def test_a_files_true_size_is_kept():
    assert read(SAMPLES["llama-server-some-layers"].replace("1.87 GiB", "2.10 GiB")).scenario.weights_gib == 2.1


def test_a_mac_is_sized_by_metals_limit():
    line = "llama_model_loader: using device MTL0 (Apple M4 Pro) (unknown id) - 38338 MiB free"
    machine = read(line, ["m4-pro-16"]).scenario.machine
    assert (machine.gpus[0].id, machine.ram_gib, machine.system) == ("m4-pro-16", 48, "macos")


@pytest.mark.parametrize(
    "dress",
    [
        "Jan 03 14:04:22 pc engine[812]: {}",
        "llama-server-1  | 2027-01-03T14:04:22.893120000Z {}",
        "\x1b[34m0.00.381\x1b[0m \x1b[32m{}\x1b[0m\r",
        "> #033[1;36m{}#033[0;0m  ",
    ],
)
@pytest.mark.parametrize("sample", SAMPLES)
def test_prefixes_and_colours_change_nothing(sample, dress):
    dressed = "\n".join(dress.format(line) for line in SAMPLES[sample].splitlines())
    assert read(dressed).to_json() == read(SAMPLES[sample]).to_json()


def test_the_last_of_several_starts_counts_however_long_it_then_ran():
    text = SAMPLES["llama-server-experts"] + SAMPLES["llama-server-two-gpus"] + "slot release: id 0 | stop\n" * 200_000
    began = time.process_time()
    assert read(text).to_json() == read(SAMPLES["llama-server-two-gpus"]).to_json()
    assert time.process_time() - began < 3


def test_both_of_ollamas_runners_on_the_cpu():
    text = SAMPLES["ollama-cpu"]
    first, last = read(text[: text.index("started in")]), read(text)
    assert (first.scenario.model.name, logged(first)["RAM context"]) == ("Llama 3.2 3B", "672 MiB")
    assert (last.scenario.model.name, logged(last)["RAM context"]) == ("Qwen3 8B", "864 MiB")
    assert options(first) == options(last) == {"version": "0.24.0", "num_ctx": 3072, "num_parallel": 2}
    assert (gpus(last), differing(first), differing(last)) == ([], [], [])


def test_ollama_on_a_gpu_with_a_nameless_model():
    reading = read(SAMPLES["ollama-gpu"])
    machine = reading.scenario.machine
    assert (machine.gpus[0].id, machine.ram_gib, machine.system) == ("rtx-4060-ti-16gb", 64, "windows")
    assert (reading.scenario.model.name, options(reading)) == ("Qwen3 8B", {"version": "0.24.0", "num_ctx": 8192})
    assert (len(reading.comparison), differing(reading)) == (4, [])


def test_ollama_that_starts_llama_server_on_one_of_two_gpus():
    slog = "time=2026-09-23T13:11:07Z level=INFO source=server.go:1 msg="
    card = '"inference compute" id=GPU-{0} library=CUDA name=CUDA{0} description="NVIDIA GeForce RTX {1}" '
    card += 'total="{2} GiB" available="{3} GiB"'
    lines = [
        card.format(0, 2060, 6.0, 5.0),
        card.format(1, 4060, 8.0, 7.5),
        '"starting llama-server" cmd="llama-server --model /blobs/sha256-cc9e -c 8192 -np 2 -ngl 20 -ub 512"',
    ]
    load = SAMPLES["llama-server-some-layers"].replace("Llama-3.2-3B-Instruct.Q4_K_M.gguf", "/blobs/sha256-cc9e")
    reading = read("".join(f"{slog}{line}\n" for line in lines) + load)
    assert options(reading).items() >= {"version": "0.30", "num_parallel": 2, "num_gpu": 20}.items()
    assert ([name for name, _ in gpus(reading)], logged(reading)["GPU 1 weights"]) == (
        ["rtx-2060", "rtx-4060"],
        "1.4 GiB",
    )


def test_ollama_ps_agrees_with_the_real_one():
    text = PS + "llama3.2:3b    87a919e3e43e    2.7 GB    100% CPU     3072       4 minutes from now"
    engine = {"name": "ollama", "version": "0.24", "num_parallel": 2}
    reading = read(text, [], engine=engine)
    assert (subject(reading), options(reading)["num_ctx"]) == (("meta-llama/Llama-3.2-3B-Instruct", "Q4_K_M"), 3072)
    assert (logged(reading), differing(reading)) == ({"Size": "2.5 GiB", "On the CPU": "100%"}, [])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("qwen3:8b  f06e41a21d2a  6.6 GB  48%/52% CPU/GPU  8192  Forever", "another program may hold it"),
        ("qwen3:8b  f06e41a21d2a  6.6 GB  100% CPU  8192  Forever", "does not use the GPU"),
        ("qwen3:8b  f06e41a21d2a  10 GB  100% GPU  8192  Forever", "OLLAMA_NUM_PARALLEL=4"),
        ("qwen3:8b  f06e41a21d2a  10 GB  100% GPU  4 minutes from now", "num_ctx 32768"),
        ("a:b  0123456789ab  20 GB  100% GPU\nqwen3:8b  f06e41a21d2a  6.6 GB  48%/52% CPU/GPU  8192", "other models"),
        ("mine:latest  f06e41a21d2a  1.0 GB  100% GPU  8192", "may be another model"),
    ],
)
def test_ollama_ps_names_the_likely_cause(rows, cause):
    reading = read(PS + rows, ["rtx-4060-ti-16gb"], engine={"name": "ollama", "version": "0.24"})
    assert cause in reading.causes[0]


def test_an_empty_table_says_what_to_do():
    with pytest.raises(InputError, match="lists no model"):
        read(PS)


def test_a_vllm_log():
    reading = read(SAMPLES["vllm"], ["h100-sxm-80"])
    assert subject(reading) == ("codellama/CodeLlama-7b-hf", "BF16")
    expected = {"version": "0.19.0", "max_model_len": 8192, "tensor_parallel_size": 1, "gpu_memory_utilization": 0.95}
    assert options(reading) == expected | {"enable_prefix_caching": False}
    assert logged(reading) == {"GPU 0 weights": "12.6 GiB", "GPU 0 context": "61.7 GiB", "KV pool": "126,272"}
    assert (differing(reading), reading.unmodelled) == ([], ("--port 8001", "--speculative-config ..."))


def test_the_pool_after_warm_up_counts():
    line = "Memory after warmup: 9.0 GiB free, ...; 1920 KV cache blocks (60.0 GiB) fit within the requested 75.2 GiB."
    assert logged(read(SAMPLES["vllm"] + line, ["h100-sxm-80"]))["GPU 0 context"] == "60 GiB"


def test_vllm_does_not_name_its_gpu():
    assert "probably no RTX 3090" in read(SAMPLES["vllm"]).causes[0]
    assert "does not name the GPU" in read(SAMPLES["vllm"], []).causes[0]
    two = read(SAMPLES["vllm"].replace("tensor_parallel_size=1", "tensor_parallel_size=2"), ["h100-sxm-80"])
    assert len(two.scenario.machine.gpus) == 2


@pytest.mark.parametrize("device", ["", "cuda:0 "])
def test_vllm_refusing_a_busy_gpu(device):
    refusal = f"Free memory on device {device}(40.5/79.19 GiB) on startup is less than desired GPU memory utilization"
    reading = read("\n".join([*SAMPLES["vllm"].splitlines()[:4], refusal]), ["h100-sxm-80"])
    assert "had 40.5 GiB free" in reading.causes[0]
    assert reading.causes[0].endswith("MemSim gets the same as the engine.")
