"""llm/server.go: assignLayers, findBestFit and greedyFit."""

import pytest

from memsim.engines.ollama.packing import pack

RAM = None


@pytest.mark.parametrize(
    ("sizes", "spaces", "requested", "homes"),
    [
        pytest.param([10, 10, 5], [], None, [RAM, RAM, RAM], id="no GPU"),
        pytest.param([10, 10, 5], [25, 25], None, [0, 0, 0], id="one GPU is enough"),
        pytest.param([10, 10, 5], [24], None, [0, 0, RAM], id="the output layer leaves first"),
        pytest.param([10, 10, 10, 5], [19], None, [RAM, RAM, 0, RAM], id="then the first blocks"),
        pytest.param([10] * 6, [50, 50, 50], None, [0, 0, 0, 1, 1, 1], id="the fewest GPUs, evenly"),
        pytest.param([10] * 6, [50, 25], None, [0, 0, 0, 0, 1, 1], id="in proportion to their room"),
        pytest.param([10] * 4, [100], 2, [RAM, 0, 0, RAM], id="num_gpu counts blocks"),
        pytest.param([10] * 4, [15], 4, [0, 0, 0, 0], id="num_gpu overrides the room"),
    ],
)
def test_pack(sizes, spaces, requested, homes):
    assert pack(sizes, spaces, requested) == homes
