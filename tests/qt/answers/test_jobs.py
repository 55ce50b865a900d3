"""The five questions that people come with, from the controls to the answer."""

import pytest

from memsim.advice.compare import format_rate
from memsim.advice.outcome import on_gpu
from memsim.units import KIB, format_bytes


def test_two_64k_chats_on_an_8_gb_laptop(user, tools):
    user.search("model", "qwen3.5 35b")
    user.search("gpu0", "3070 ti laptop")
    user.type("parallel", "2")
    user.type("ctx_size", "128K")
    user.type("concurrency", "2")
    before = user.estimate
    assert tools.tune(user).startswith("Best settings: ")
    best, command = user.estimate, user.page.command.text.toPlainText()
    assert user.page.summary.pill.verdict == "CPU OFFLOAD"
    assert (best.placement.limits.slots, best.placement.limits.request_tokens) == (2, 64 * KIB)
    assert best.speed.total_tok_s >= before.speed.total_tok_s
    assert all(flag in command for flag in ("-c 131072", "-np 2"))
    assert user.page.summary.figures.figures[0].value == format_rate(best.speed.decode_tok_s)
    user.press("Ctrl+Z")
    assert user.scenario == before.scenario


def test_how_many_h100s_for_200_users(user, tools):
    user.tab("vLLM")
    user.search("model", "llama 3.3 70b")
    user.search("gpu0", "h100 sxm")
    user.pick("quant", "FP8")
    panel = tools.open(user, "Size a deployment")
    for name, text in (("Users", "200"), ("Prompt", "8K"), ("Each user gets", "30"), ("First token within", "1000 ms")):
        user.type(name, text)
    first = tools.finished(panel).table.lines[0]
    gpus, total_tok_s = first.row.cells[2].value, first.row.cells[7].value
    assert panel.answer.text().startswith(f"{gpus} × H100")
    assert "no pause" in panel.detail.text()
    assert len({line.text(0) for line in panel.table.lines}) > 1

    user.type("Price of a GPU-hour", "$2.50")
    assert first.row.cells[-1].value == pytest.approx(2.5 * gpus / (total_tok_s * 3600) * 1e6)
    assert {line.text(9) for line in panel.table.lines if line.text(0) != first.text(0)} == {""}

    tools.double_click(panel.table, first)
    replicas = gpus // len(user.scenario.machine.gpus)
    assert replicas * user.scenario.workload.concurrency >= 200
    assert user.estimate.speed.decode_tok_s >= 30
    assert user.estimate.speed.ttft_ms <= 1000
    assert tools.open(user, "Size a deployment").answer.text().startswith(f"{gpus} × H100")


def test_which_split_for_a_3090_and_a_3060(start, tools):
    user = start(machine={"gpus": ["rtx-3090", "rtx-3060"], "ram_gib": 128})
    user.search("model", "gpt-oss 120b")
    before = user.estimate
    tools.tune(user)
    command = user.page.command.text.toPlainText()
    assert f"--n-cpu-moe {user.scenario.engine.n_cpu_moe}" in command
    assert len(user.scenario.engine.tensor_split) == 2
    assert ",".join(f"{share:g}" for share in user.scenario.engine.tensor_split) in command
    assert all(0 < gpu.weights < gpu.used <= gpu.capacity for gpu in user.estimate.placement.layout.gpus)
    assert user.estimate.speed.total_tok_s >= before.speed.total_tok_s


def test_the_biggest_model_for_an_m4_pro(user, tools):
    user.search("gpu0", "m4 pro 20")
    user.pick("ram_gib", "48 GiB")
    panel = tools.open(user, "What runs here?")
    user.type("Context", "32K")
    user.type("At least", "15 tok/s")
    lines = tools.finished(panel).table.lines
    biggest = max(lines, key=lambda line: line.row.cells[1].value)
    name, quant = biggest.text(0), biggest.row.cells[2].value
    assert panel.answer.text() == f"The biggest is {name}, as {quant}"
    assert min(line.row.cells[6].value for line in lines) >= 15
    tools.double_click(panel.table, biggest)
    assert (user.scenario.model.name, user.scenario.quant, user.dialogs()) == (name, quant, [])
    assert user.estimate.placement.limits.request_tokens == 32 * KIB
    assert user.estimate.speed.decode_tok_s == pytest.approx(biggest.row.cells[5].value)


def test_why_ollama_splits_and_what_to_change(user, tools):
    user.tab("Ollama")
    user.search("model", "llama 3.1 8b")
    user.search("gpu0", "3060 12")
    user.type("num_ctx", "128K")
    before = user.estimate
    why = user.page.summary.processor.accessibleDescription()
    assert before.placement.processor in why
    assert format_bytes(before.placement.layout.gpus[0].weights) in why
    fix = tools.apply(user, lambda each: "num_ctx" in each.title + each.how and "ALL ON GPU" in each.effect)
    assert fix.price != "free"
    assert on_gpu(user.estimate.placement)
    assert user.page.summary.processor.text().endswith("100% GPU")
    assert user.estimate.speed.decode_tok_s > before.speed.decode_tok_s
