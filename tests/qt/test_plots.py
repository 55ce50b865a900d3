import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from memsim.advice.compare import format_rate, format_wait
from memsim.advice.curves import CONTEXT
from memsim.advice.points import Regime


@pytest.fixture
def serving(start):
    return start(engine={"name": "vllm", "max_model_len": 4096}, quant="FP16")


def test_dragging_the_marker_sets_the_control_and_keeps_the_curve(serving):
    curve = serving.plot()
    points = serving.page.plots.points
    serving.drag_marker(5, 12, 20)
    assert serving.scenario.workload.concurrency == 20
    assert serving.control("concurrency").currentText() == "20 requests"
    assert curve.marker.label == f"20 at once · {format_rate(serving.estimate.speed.total_tok_s)}"
    assert serving.page.plots.points is points


def test_the_control_moves_the_marker_even_past_the_curves_end(serving):
    for clients in (7, 3000):
        serving.type("concurrency", str(clients))
        curve = serving.plot()
        assert curve.to_data(curve.marker.centre).x() == pytest.approx(clients)
        assert curve.marker.rect().contains(curve.marker.centre.toPoint())


def test_the_marker_stops_at_the_ends_and_steps_by_key(serving, qtbot):
    serving.drag_marker(10, -1)
    assert serving.scenario.workload.concurrency == 1
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Right):
        qtbot.keyClick(serving.plot().marker, key)
    assert serving.scenario.workload.concurrency == 3


def test_vllm_plots_share_one_sweep_and_name_the_queue(serving):
    assert [regime for regime, *_ in serving.plot().zones.zones] == [Regime.POOL_FULL]
    points, speed = serving.page.plots.points, serving.estimate.speed
    for name, value in (("Each request", format_rate(speed.decode_tok_s)), ("First token", format_wait(speed.ttft_ms))):
        serving.click(f"{name} plot")
        assert serving.plot().marker.label.endswith(value)
    assert serving.page.plots.points is points


@pytest.mark.parametrize(
    ("tab", "context", "slots"), [("llama-server", "ctx_size", "parallel"), ("Ollama", "num_ctx", "num_parallel")]
)
def test_the_context_and_slots_markers_drag(user, tab, context, slots):
    user.tab(tab)
    user.drag_marker(16_000, 33_000)
    assert user.control(context).currentText() == "32K tokens"
    user.click("Slots plot")
    user.drag_marker(2, 4)
    assert user.control(slots).currentText() == "4"
    assert user.scenario.workload.concurrency == 4


def test_a_slow_sweep_is_drawn_in_slices_and_never_mixes_scenarios(user, monkeypatch):
    user.plot()
    monkeypatch.setattr("memsim_qt.plots.card.SLICE_S", 0)
    user.type("prompt_tokens", "4K")
    QApplication.processEvents()
    coarse = user.page.plots.points
    user.type("prompt_tokens", "2K")
    user.plot()
    assert 2 <= len(coarse) < len(user.page.plots.points)
    assert list(user.page.plots.points) == sorted(CONTEXT.trace(user.estimate), key=lambda point: point.x)


def test_the_timeline_shows_a_request_waiting_for_the_one_slot(user, qtbot):
    user.type("concurrency", "2")
    user.click("Timeline plot")
    qtbot.waitUntil(lambda: user.page.plots.timeline is not None)
    assert any(span.started > span.sent for span in user.page.plots.timeline.spans)


def test_what_wont_load_has_no_curve_until_it_does(serving):
    serving.search("model", "llama 3.3 70b")
    assert serving.plot().message.isVisible()
    serving.search("gpu0", "b200")
    assert serving.plot().marker.isVisible()


def test_each_drag_is_one_step_to_undo(serving):
    serving.drag_marker(5, 12)
    serving.drag_marker(16, 20)
    for clients in (12, 1):
        serving.press("Ctrl+Z")
        assert serving.scenario.workload.concurrency == clients


def test_a_key_or_a_drag_that_outlasts_its_curve_changes_nothing(serving, qtbot):
    marker = serving.plot().marker
    serving.search("model", "llama 3.3 70b")
    serving.plot()
    before = serving.scenario
    qtbot.keyClick(marker, Qt.Key.Key_Right)
    marker.dragged.emit(5.0)
    assert serving.scenario is before


def test_the_context_marker_steps_by_quarter_octaves_where_the_curve_needs_no_points(user, qtbot):
    qtbot.keyClick(user.plot().marker, Qt.Key.Key_Right)
    assert user.scenario.engine.ctx_size == 10 * 1024
    assert 10 * 1024 not in [point.x for point in user.page.plots.points]


def test_only_what_is_worse_than_the_models_best_is_shaded(start):
    engine = {"name": "llama-server", "ctx_size": "128K", "parallel": 2}
    user = start(model="Qwen/Qwen3.5-35B-A3B", machine={"gpus": ["rtx-3070-ti-laptop"], "ram_gib": 64}, engine=engine)
    assert [regime for regime, *_ in user.plot().zones.zones] == [Regime.OFFLOAD]
    assert Regime.EXPERTS in {point.regime for point in user.page.plots.points}


def test_another_scenario_opens_on_the_first_plot(user):
    user.click("Timeline plot")
    user.menu("Examples", "ALL ON GPU")
    assert user.page.plots.chart.name == "Context"


def test_a_move_on_one_plot_never_sets_the_next_plots_setting(user, qtbot):
    marker, before = user.plot().marker, user.scenario
    user.click("Slots plot")
    marker.stepped.emit(1)
    assert user.scenario is before
