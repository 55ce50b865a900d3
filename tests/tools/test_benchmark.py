"""That the benchmark times what it says it does. Nothing here depends on how long anything takes."""

from itertools import islice

import pytest

from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim.sources.models.importing import import_model
from memsim.sources.pasted import read_pasted
from tools.benchmark import samples
from tools.benchmark.cases import CASES, SMALL, unseen
from tools.benchmark.timing import Result, p95


@pytest.mark.parametrize("case", CASES)
def test_each_case_loads_and_never_repeats(case):
    scenarios = list(islice(unseen(case), 3))
    assert all(estimate(scenario).speed for scenario in scenarios)
    assert len({scenario.engine for scenario in scenarios}) == len({scenario.machine for scenario in scenarios}) == 3


def test_the_samples_are_read_as_what_they_stand_for(tmp_path):
    from_gguf = import_model(str(samples.write_gguf(tmp_path, large=False))).model
    from_config = import_model(str(samples.write_config(tmp_path, large=False))).model
    assert (from_gguf.vocabulary, from_gguf.params) == (samples.VOCABULARY, from_config.params)
    base = Scenario.parse(CASES[SMALL])
    assert read_pasted(samples.log(large=False), base).comparison
    assert read_pasted(samples.llama_bench(large=False), base).scenario.machine.calibration


def test_only_a_figure_past_its_target_is_in_bold():
    assert [Result("drag", value, 8).shown for value in (0.5, 8, 1234.5)] == ["0.50", "8.0", "**1,234**"]
    assert p95(range(1, 101)) == 95
