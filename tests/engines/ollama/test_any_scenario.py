import random
import re

import pytest

from memsim.engines.ollama import RELEASES
from memsim.models.catalogue import find_model, list_models
from memsim.models.ollama_library import weigh_for_ollama
from tests.engines.working_checks import check_terms

CHOICES = {
    "gpus": [[], [0], [900], ["rtx-3060"], [23000, 5000], ["t4", "rx-6800"], ["h200"] * 20, ["m4-10"], ["dgx-spark"]],
    "ram_gib": [1, 16, 128, 2048],
    "os": [None, "windows", "macos"],
    "num_ctx": [None, 1, 5000, "16M"],
    "num_parallel": [1, 3, 256],
    "num_gpu": [None, None, 0, 7, "all"],
    "num_batch": [None, None, 1, 65536],
    "kv_cache_type": ["f16", "q4_0"],
    "flash_attention": [None, True, False],
    "use_mmap": [None, True, False],
}


@pytest.mark.parametrize("version", RELEASES)
def test_every_model_gets_a_sound_answer_in_ollamas_terms(ollama, version):
    chance = random.Random(version)
    for entry in list_models() * 3:
        case = {name: chance.choice(values) for name, values in CHOICES.items()}
        placement = ollama(entry.id, quant="Q4_K_M", version=version, **case)
        weights, layout = weigh_for_ollama(find_model(entry.id), "Q4_K_M", None), placement.layout
        devices, about = layout.devices().values(), (entry.id, case)

        assert all(min(each.weights, each.experts, each.context, each.compute) >= 0 for each in devices), about
        copied = sum(each.weights for each in devices) - weights.bytes - weights.vision_bytes
        assert copied in (0, weights.tied_bytes), about
        assert not re.search(r"--\w", " ".join((placement.reason, *placement.notes))), about
        if len(layout.gpus) < 20:  # Slow, and no different.
            check_terms(placement)
        if placement.loads:
            assert all(each.used <= each.capacity for each in (*layout.gpus, layout.ram)), about
        else:
            assert re.search(r"\. (Set|Lower|Leave|Choose|Use) ", placement.reason), about
