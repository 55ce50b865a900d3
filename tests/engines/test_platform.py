import pytest

from memsim.engines.platform import (
    cuda_total,
    default_backend,
    gpu_budgets,
    gpu_reserved_terms,
    ram_budget,
    ram_reserved_terms,
)
from memsim.hardware.gpus import find_gpu, list_gpus
from memsim.scenario import Machine
from memsim.units import GIB, MIB


def budgets(*gpus, **fields):
    machine = Machine.parse({"gpus": gpus, **fields})
    return gpu_budgets(machine, default_backend(machine))


@pytest.mark.parametrize(
    ("gpu", "logged_gib"),
    [
        ("h100-sxm-80", 79.19),
        ("a100-sxm-80", 79.28),
        ("h20-141", 139.8),
        ("rtx-3090", 23.58),
        ("rtx-4090", 23.52),
        ("rtx-5090", 31.36),
        ("t4", 14.56),
        ("radeon-ai-pro-r9700", 31.86),
    ],
)
def test_cuda_total_is_what_vllm_logs(gpu, logged_gib):
    assert cuda_total(find_gpu(gpu)) / GIB == pytest.approx(logged_gib, abs=0.01)


@pytest.mark.parametrize(
    ("gpu", "logged_mib"),
    [("t4", 14807), ("a40", 45217), ("rtx-pro-6000-server", 96689), ("rtx-3090", 23921), ("rtx-4060-ti-16gb", 15849)],
)
def test_a_card_without_a_screen_has_what_llama_cpp_logs_as_free(gpu, logged_mib):
    assert budgets(gpu, gpu)[1].free / MIB == pytest.approx(logged_mib, abs=100)


def test_only_the_first_card_of_a_desktop_pays_for_the_screen():
    first, second = budgets("rtx-3090", "rtx-3090")
    on_windows = budgets("rtx-3090", os="windows")[0]
    assert on_windows.free < first.free < second.free
    assert first.capacity == second.capacity == 24576 * MIB
    assert len(set(budgets("h100-sxm-80", "h100-sxm-80"))) == 1


@pytest.mark.parametrize(("gpu", "free_mib"), [("rtx-4090", 0), ("rtx-4090", 24564), ("m4-10", 900), ("m4-10", 30000)])
def test_a_given_free_figure_is_kept(gpu, free_mib):
    (budget,) = budgets({"id": gpu, "free_mib": free_mib})
    assert budget.free == free_mib * MIB
    assert budget.reserved >= 0


@pytest.mark.parametrize(("ram_gib", "logged_mib"), [(8, 5460), (24, 18184), (48, 38338), (128, 110100)])
def test_metal_gets_the_logged_working_set(ram_gib, logged_mib):
    assert budgets("m4-max-40", ram_gib=ram_gib)[0].free == logged_mib * MIB


def test_dgx_spark_has_about_what_llama_cpp_logs_as_free():
    assert budgets("dgx-spark", ram_gib=128)[0].free / MIB == pytest.approx(117596, rel=0.03)


def test_strix_halo_gets_more_of_the_pool_on_linux():
    assert budgets("ryzen-ai-max-395", ram_gib=128, os="windows")[0].capacity == 96 * GIB
    assert budgets("ryzen-ai-max-395", ram_gib=128)[0].capacity > 120 * GIB


@pytest.mark.parametrize("system", ["linux", "windows", "macos"])
@pytest.mark.parametrize("gpu", ["m4-10", "dgx-spark", "ryzen-ai-max-395"])
def test_a_unified_chip_grows_with_the_ram_and_leaves_the_system_its_share(gpu, system):
    machines = [Machine.parse({"gpus": [gpu], "ram_gib": size, "os": system}) for size in (1, 8, 18, 36, 96, 512)]
    limits = [gpu_budgets(machine, default_backend(machine))[0].capacity for machine in machines]
    assert limits == sorted(set(limits))
    assert all(limit <= ram_budget(machine).free for limit, machine in zip(limits, machines, strict=True))


def test_no_budget_is_negative():
    for gpu in list_gpus():
        for budget in (*budgets(gpu), *budgets({"id": gpu.id, "memory_mib": 256}, os="windows", ram_gib=1)):
            assert 0 <= budget.reserved <= budget.capacity


@pytest.mark.parametrize(
    ("gpus", "backend"),
    [((), "cpu"), (("t4", "p40"), "cuda"), (("mi300x",), "rocm"), (("m1-8",), "metal"), (("t4", "rx-6800"), "vulkan")],
)
def test_default_backend(gpus, backend):
    assert default_backend(Machine.parse({"gpus": gpus})) == backend


@pytest.mark.parametrize("system", ["linux", "windows"])
@pytest.mark.parametrize("overrides", [{}, {"memory_mib": 256}, {"free_mib": 1000}])
def test_the_terms_add_up_to_what_is_reserved(system, overrides):
    for gpu in list_gpus():
        machine = Machine.parse({"gpus": [{"id": gpu.id, **overrides}], "os": system, "ram_gib": 8})
        backend = default_backend(machine)
        terms = list(gpu_reserved_terms(machine, backend, 0))
        assert sum(term.value for term in terms) == gpu_budgets(machine, backend)[0].reserved
        assert min(term.value for term in terms) >= 0
        assert sum(term.value for term in ram_reserved_terms(machine)) == ram_budget(machine).reserved


def test_the_terms_show_this_machines_numbers():
    machine = Machine.parse({"gpus": ["rtx-3090"], "os": "windows", "ram_gib": 64})
    assert [term[:2] for term in (*gpu_reserved_terms(machine, "cuda", 0), *ram_reserved_terms(machine))] == [
        ("Driver", "24,576 MiB listed - 24,146 MiB that CUDA reports"),
        ("GPU context", "about 312 MiB for this chip"),
        ("Desktop", "about 600 MiB on Windows"),
        ("System", "4 GiB + 2% of 64 GiB"),
    ]
