"""Each of the seven verdicts, reached through the controls."""

from memsim.estimate import estimate


def verdict(user):
    summary = user.page.summary
    assert user.estimate == estimate(user.scenario)
    assert summary.reason.text() == user.estimate.placement.reason
    assert user.page.command.text.toPlainText() == user.estimate.placement.command
    return summary.pill.accessibleDescription()


def test_ollama_goes_from_the_gpu_to_ram_to_the_ssd_to_refusing(user):
    user.tab("Ollama")
    assert verdict(user) == "ALL ON GPU"
    assert user.page.summary.processor.text().endswith("100% GPU")

    user.search("model", "llama 3.3 70b")
    assert verdict(user) == "CPU OFFLOAD"
    assert user.page.summary.processor.text().endswith("CPU/GPU")

    user.pick("use_mmap", "on")
    user.pick("ram_gib", "16 GiB")
    assert verdict(user) == "SSD SPILL"

    user.pick("use_mmap", "off")
    assert verdict(user) == "WONT LOAD"
    assert "tok/s" not in user.page.summary.figures.accessibleDescription()


def test_llama_server_offloads_when_told_to(user):
    assert verdict(user) == "ALL ON GPU"
    user.type("n_gpu_layers", "20")
    assert verdict(user) == "CPU OFFLOAD"
    assert user.control("n_gpu_layers").currentText() == "20 of 33"


def test_vllm_pool_holds_fewer_requests_as_they_grow(user):
    user.tab("vLLM")
    user.pick("quant", "FP16")
    for length, expected in (("2K", "HEALTHY"), ("12K", "TIGHT"), ("32K", "KV STARVED"), ("128K", "WONT LOAD")):
        user.type("max_model_len", length)
        assert verdict(user) == expected
