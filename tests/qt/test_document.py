import pytest

from memsim.errors import InputError
from memsim.hardware.gpus import find_gpu
from memsim.scenario import Scenario
from memsim_qt.document import Document


@pytest.fixture
def document():
    engine = {"name": "llama-server", "ctx_size": 100_000, "parallel": 3, "cache_type_k": "q8_0"}
    scenario = {"model": "meta-llama/Llama-3.1-8B-Instruct", "quant": "Q5_K_M", "weights_gib": 5.5, "engine": engine}
    return Document(Scenario.parse(scenario | {"machine": {"gpus": ["rtx-4090"], "ram_gib": 44}}))


def test_going_there_and_back_loses_nothing(document):
    before = document.scenario
    for engine in ("vllm", "ollama", "llama-server"):
        document.select_engine(engine)
    assert document.scenario == before


def test_the_context_per_request_follows_the_tabs(document):
    document.select_engine("vllm")
    assert document.scenario.engine.max_model_len == 33_333
    document.edit("engine", "max_model_len", "16K")
    document.select_engine("ollama")
    assert document.scenario.engine.num_ctx == 16_384
    document.select_engine("llama-server")
    assert (document.scenario.engine.ctx_size, document.scenario.engine.cache_type_k) == (3 * 16_384, "q8_0")


def test_a_tab_follows_the_latest_quant_until_it_has_its_own(document):
    document.select_quant("Q4_K_M")
    document.select_engine("vllm")
    assert document.scenario.quant in ("AWQ", "GPTQ")
    document.select_engine("llama-server")
    document.select_quant("Q8_0")
    document.select_engine("vllm")
    assert document.scenario.quant in ("FP8", "INT8")
    document.select_quant("FP16")
    document.select_engine("llama-server")
    assert document.scenario.quant == "Q8_0"
    document.select_quant("Q2_K")
    document.select_engine("vllm")
    assert document.scenario.quant == "FP16"


def test_a_known_size_goes_with_its_file(document):
    document.select_model("meta-llama/Llama-3.3-70B-Instruct")
    assert (document.scenario.quant, document.scenario.weights_gib) == ("Q5_K_M", None)


def test_a_unified_chip_takes_the_nearest_size_sold(document):
    document.select_gpus([find_gpu("m4-pro-20")])
    assert document.scenario.machine.ram_gib == 48


def test_a_refused_or_empty_edit_emits_nothing(document, qtbot):
    before = document.estimate
    with qtbot.assertNotEmitted(document.changed):
        document.edit("engine", "parallel", 3)
        with pytest.raises(InputError):
            document.edit("engine", "parallel", 0)
    assert document.estimate is before
