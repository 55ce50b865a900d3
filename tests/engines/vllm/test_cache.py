import pytest

from memsim.engines.vllm.cache import plan_cache
from memsim.models.catalogue import find_model
from memsim.units import GIB, KIB
from tests.engines.vllm.serving import LLAMA_8B, LLAMA_70B


def plan(model, ranks=1, stages=1, value_bytes=2):
    return plan_cache(find_model(model), ranks, stages, value_bytes, 16)


def token_bytes(*arguments, **options):
    return plan(*arguments, **options).block_bytes[0] / 16


def test_ranks_share_kv_heads_until_each_has_one():
    assert [token_bytes(LLAMA_70B, ranks) / KIB for ranks in (1, 2, 8, 16)] == [320, 160, 40, 40]


def test_every_rank_holds_the_whole_latent():
    assert token_bytes("deepseek-ai/DeepSeek-V3", 1) == token_bytes("deepseek-ai/DeepSeek-V3", 8) == 70272


@pytest.mark.parametrize(("value_bytes", "row"), [(2, 1152), (1, 656)])
def test_sparse_attention_adds_an_fp8_indexer(value_bytes, row):
    assert token_bytes("deepseek-ai/DeepSeek-V3.2", 8, value_bytes=value_bytes) == 61 * (row + 132)


def test_each_stage_caches_its_own_layers():
    assert [size / 16 / (4 * KIB) for size in plan(LLAMA_8B, stages=3).block_bytes] == [11, 11, 10]


def test_short_groups_are_padded():
    gemma = plan("google/gemma-3-27b-it")  # 52 sliding layers and 10 full ones.
    assert {each.kind.name: each.count for each in gemma.groups} == {"sliding": 6, "full": 1}
    assert gemma.request_blocks(32768, in_flight=2048) == 2048 + 6 * 193


def test_chunked_layers_hold_a_chunk_and_a_step():
    scout = plan("meta-llama/Llama-4-Scout-17B-16E-Instruct")
    assert scout.request_blocks(65536, in_flight=2048) == (65536 + 3 * (8192 + 2048)) / 16


def test_blocks_grow_to_hold_a_recurrent_state():
    qwen = plan("Qwen/Qwen3.8-27B")  # A log of 0.26 has 184 blocks in 8.82 GiB, and 171 for a request of 128K.
    assert {each.block_tokens for each in qwen.groups} == {784}
    assert 8.82 * GIB // qwen.block_bytes[0] == 184
    assert qwen.request_blocks(131072) == 171


def test_layers_with_smaller_rows_get_longer_blocks():
    gemma = plan("google/gemma-4-31B-it")
    assert {each.kind.name: each.block_tokens for each in gemma.groups} == {"sliding": 16, "full": 32}
