import json

import pytest

from memsim.errors import InputError
from tests.sources.pasting import options, read, subject

FILE = "Qwen3-8B-Q8_0.gguf"
SERVICE = "services:\n  llm:\n    image: ghcr.io/ggml-org/llama.cpp:server\n"
SPELLINGS = {
    "short": f"llama-server -m {FILE} -c 8192 -ngl 20",
    "long": f"./build/bin/llama-server --model {FILE} --ctx-size 8192 --n-gpu-layers 20",
    "equals and underscores": f"llama-server --model={FILE} --ctx_size=8192 --gpu-layers='20'",
    "one binary": f"llama serve -m {FILE} -c 8192 -ngl 20",
    "sh": f'$ llama-server \\\n  -m "/my models/é/{FILE}" \\ \n  -c 8192 \\\n  -ngl 20 > out.log 2>&1 &',
    "cmd": f'REM it\'s mine\r\nset N=20\r\nllama-server.exe ^\r\n -m "D:\\a b\\{FILE}" ^\r\n -c 8192 -ngl %N%',
    "PowerShell": f"$m = 'D:\\it''s\\{FILE}'\n& \"C:\\Program Files\\llama-server.exe\" `\n -m $m `\n -c 8192 -ngl 20",
    "script": f'#!/bin/sh\n# don\'t -c 1\nCTX=8192\nexec nice llama-server -m {FILE} -c "${{CTX}}" -ngl 20 | tee log',
    "lost continuations": f"llama-server\n  -m {FILE}\n  -c 8192\n  -ngl 20",
    "from a web page": f"```bash\nllama-server \u2014model \u201c{FILE}\u201d\u00a0-c 8192 -ngl 20\n```",
    "systemd": f"[Service]\nEnvironment=LLAMA_ARG_CTX_SIZE=8192\nExecStart=/opt/llama-server -m {FILE} -ngl 20",
    "in a message": f"Here's what I run:\nllama-server -m '{FILE}' -c 8192 -ngl 20\nWhy isn't it fast?",
    "after cmd's prompt": f"C:\\llama>llama-server.exe -m {FILE} -c 8192 -ngl 20",
    "sh -c": f"N=20 bash -c 'llama-server -m {FILE} -c 8192 -ngl $N'",
    "docker": f"docker run --rm -it --gpus all -e LLAMA_ARG_N_GPU_LAYERS=20 llama.cpp:server -m {FILE} -c 8192",
    "inline code": f"I ran `llama-server -m {FILE} -c 8192 -ngl 20` and it's slow",
    "bold": f"1. Start **llama-server -m {FILE} -c 8192 -ngl 20**",
    "quoted in a reply": f"> llama-server -m {FILE} \\\n>   -c 8192 \\\n> -ngl 20",
    "PowerShell's prompts": f"PS C:\\> .\\llama-server.exe -m {FILE} `\n>> -c 8192 `\n>> -ngl 20",
    "cmd's prompts": f"C:\\>llama-server.exe -m {FILE} ^\nMore? -c 8192 ^\nMore? -ngl 20",
    "comments": f"llama-server `# mine` \\\n -m {FILE} \\ # it's new\n -c 8192 # tokens\n\n -ngl 20",
    "joined lines": f"llama-server \\ -m {FILE} \\ -c 8192 \\ -ngl 20",
    "Markdown's escapes": "llama-server -m Qwen3-8B-Q8\\_0.gguf -c 8192 \\\\\n\\-ngl 20",
    "defaults and flags in variables": f'C=${{C:-8192}}\nMORE="-c $C -ngl 20"\nllama-server -m {FILE} $MORE',
    "Compose with a block": f"{SERVICE}    command: >\n      -m {FILE}\n      -c 8192 -ngl 20\n  ui:\n    image: ui",
    "Compose with a string": f'{SERVICE}    command: "-m {FILE} -c 8192 -ngl 20"',
    "Compose with brackets": f'{SERVICE}    command: ["-m", "{FILE}",\n      -c, "8192", -ngl, 20]',
    "Compose with lists": f"{SERVICE}    environment:\n    - LLAMA_ARG_CTX_SIZE=8192\n    - TITLE=it's mine\n"
    f'    command:\n      - -m\n      - {FILE} # new\n      - "-ngl"\n      - "20"',
    "Compose with variables": f"services:\n  a:\n    environment:\n      LLAMA_ARG_MODEL: /{FILE}\n"
    '      LLAMA_ARG_CTX_SIZE: "8192"\n      LLAMA_ARG_N_GPU_LAYERS: 20\n    image: "llama.cpp:server"',
    "beside a Compose file": f"services:\n  ui:\n    image: ui\nllama-server -m {FILE} -c 8192 -ngl 20",
    "the last of a repeated flag": f"llama-server -m {FILE} -c 1 -c 8192 -ngl 20",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_is_one_scenario(text):
    reading = read(text)
    assert subject(reading) == ("Qwen/Qwen3-8B", "Q8_0")
    assert (options(reading), reading.unmodelled) == ({"ctx_size": 8192, "n_gpu_layers": 20}, ())


@pytest.mark.parametrize(
    "text",
    [
        "llama-server -m a.gguf --api-key S3CR3T",
        "llama-server -m a.gguf --api_key=S3CR3T -hft S3CR3T --hf-token S3CR3T",
        "llama-server -m a.gguf --api-key -S3CR3T",
        "llama-server -m a.gguf '--api-key S3CR3T'",
        f"{SERVICE}    environment:\n      HF_TOKEN: a S3CR3T\n    command: -m a.gguf --alias ${{HF_TOKEN}}",
        'llama-server -m a.gguf --api-key "S3CR3T',
        'llama-server -m a.gguf --api-key="S3CR3T',
        "llama-server -mu https://me:S3CR3T@example.com/a.gguf?signature=S3CR3T",
        "llama-server -m a.gguf --rpc https://me:S3CR3T@example.com hf_S3CR3T",
        "export HF_TOKEN=S3CR3T; LLAMA_API_KEY=S3CR3T llama-server -m a.gguf --alias $HF_TOKEN",
        "docker run -e HF_TOKEN=S3CR3T --env VLLM_API_KEY=S3CR3T vllm/vllm-openai m --api-key S3CR3T S3CR3T2",
        """vllm serve m --kv-transfer-config '{"password": "S3CR3T"}'""",
        "OLLAMA_API_KEY=S3CR3T OLLAMA_HOST=https://me:S3CR3T@example.com ollama serve",
        "INFO non-default args: {'model': 'm', 'api_key': ['S3CR3T'], 'hf_token': 'S3CR3T'}",
    ],
)
def test_a_secret_is_never_repeated(text):
    try:
        shown = json.dumps(read(text).to_json())
    except InputError as error:
        shown = str(error)
    assert "S3CR3T" not in shown


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("llama-server -m 'a.gguf -c 1", "a quote after -m is never closed"),
        ("llama-server -m a.gguf -c", "-c needs a value"),
        ("llama-server -c many", "'many' is not a number of tokens"),
        ("llama-server -ctk q9", "unknown cache type 'q9'"),
        ("vllm serve m --gpu-memory-utilization 90", "gpu_memory_utilization"),
        ("llama-server " + "-v " * 30_000, "longer than a command may be"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_visible_devices_choose_the_gpus():
    both = ("rtx-3090", "rtx-3060")
    for text in ("CUDA_VISIBLE_DEVICES=1 llama-server", "llama-server -dev CUDA1", "llama-server -sm none -mg 1"):
        assert [gpu.id for gpu in read(text, both).scenario.machine.gpus] == ["rtx-3060"]
    lacking = read("CUDA_VISIBLE_DEVICES=5 llama-server", both)
    assert len(lacking.scenario.machine.gpus) == 2
    assert "this machine lacks" in lacking.notes[0]


def test_compose_chooses_the_gpus():
    text = f"{SERVICE}    command: -m {FILE}\n    deploy:\n      devices:\n        - device_ids: ['1']"
    assert [gpu.id for gpu in read(text, ("rtx-3090", "rtx-3060")).scenario.machine.gpus] == ["rtx-3060"]


@pytest.mark.parametrize(
    "text", ["vllm serve --enable-auto-tool-choice Qwen/Qwen3-8B", "ollama run --keepalive 5m qwen3:8b"]
)
def test_the_model_may_follow_a_flag(text):
    assert subject(read(text))[0] == "Qwen/Qwen3-8B"


@pytest.mark.parametrize(
    ("suffix", "quant"), [("bnb-4bit", "GPTQ"), ("int4-AutoRound", "GPTQ"), ("AWQ-4bit", "AWQ"), ("AWQ-8bit", "INT8")]
)
def test_a_checkpoint_named_by_its_bits_is_not_taken_for_16_bits(suffix, quant):
    assert subject(read(f"vllm serve org/Qwen3-8B-{suffix}")) == ("Qwen/Qwen3-8B", quant)


def test_a_pattern_may_be_escaped_instead_of_quoted():
    assert options(read(r"llama-server -m gpt-oss-20b.gguf -ot blk\\.[0-3]\\.ffn_.*_exps=CPU")) == {"n_cpu_moe": 4}


def test_pasted_text_can_not_drive_a_terminal():
    reading = read("llama-server -m '\x1b[2J.gguf' --alias '<b>\x1b]0;x\x07'")
    assert all(each.isprintable() for each in reading.notes + reading.unmodelled)
    assert reading.unmodelled[0].startswith("--alias <b>")
