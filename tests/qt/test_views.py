import dataclasses
import re

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel

from memsim.layout import HOST
from memsim.models.catalogue import find_model
from memsim.units import MIB
from memsim_qt.views.bars import CONTEXT
from memsim_qt.views.cell import THINNEST
from memsim_qt.views.glide import GLIDE_MS
from memsim_qt.views.layers import Home, Lane

BIG = "meta-llama/Llama-3.3-70B-Instruct"


def test_hovering_over_a_segment_gives_its_exact_size(user):
    stack = user.page.memory.stack
    (box,) = [box for kind, _, box in stack.cells()[0].segments() if kind is CONTEXT]
    assert f"Context: {user.estimate.placement.layout.gpus[0].context / MIB:,.2f} MiB" in stack.explain(box.center())
    assert stack.grab().toImage().pixelColor(box.toRect().topLeft() + QPointF(4, 3).toPoint()).name() == CONTEXT.colour


def test_overflow_is_drawn_past_the_capacity_and_put_in_words(start):
    stack = start(model=BIG, engine={"name": "llama-server", "ctx_size": 4096, "n_gpu_layers": "all"}).page.memory.stack
    gpu = stack.cells()[0]
    assert gpu.bar.overflow > 0
    assert gpu.segments()[-1][2].right() == pytest.approx(gpu.track.right())
    assert "Over by" in stack.accessibleDescription()


@pytest.mark.parametrize("count", [0, 1, 3, 8, 16])
def test_any_number_of_gpus_fits_a_small_screen(start, count):
    gpus = (["rtx-3090", "rtx-3060"] * 8)[:count]
    user = start(model="deepseek-ai/DeepSeek-V3", machine={"gpus": gpus, "ram_gib": 512})
    user.plot()
    cells = user.page.memory.stack.cells()
    assert len(cells) == count + 2
    assert all(box.width() >= THINNEST for cell in cells for *_, box in cell.segments())
    assert not any(one.box.intersects(other.box) for one in cells for other in cells if one is not other)
    assert user.page.area.verticalScrollBar().maximum() == 0


def test_the_strip_says_where_each_layers_experts_are(start):
    user = start(model="Qwen/Qwen3.5-35B-A3B", engine={"n_gpu_layers": "all", "n_cpu_moe": 30, "ctx_size": 4096})
    strip = user.page.memory.layers
    assert [(home.name, count) for home, _, count in strip.lanes[1].runs()] == [("RAM", 30), ("GPU", 10)]
    assert strip.explain(QPointF(130, 5)) == "Layer 0\nattention: GPU\nexperts: RAM"


def test_speeds_have_a_range_and_two_digits(user):
    for figure in user.page.summary.figures.figures[:4]:
        assert re.match(r"likely .+ to ", figure.detail)
        assert len(re.sub(r"\D", "", figure.value).strip("0")) <= 2


def test_copy_puts_the_command_on_the_clipboard(user, qtbot):
    qtbot.mouseClick(user.page.command.copy, Qt.MouseButton.LeftButton)
    assert QGuiApplication.clipboard().text() == user.estimate.placement.command


def test_a_name_from_a_file_stays_text(start):
    name = "<b>bold</b> & <img src=x>"
    model = dataclasses.replace(find_model(BIG), id=name, name=name, caveat=name)
    user = start(model=model, machine={"gpus": [{"id": "rtx-4090", "name": name}]})
    assert user.page.summary.first_note.text == f"Note: {name}"
    for control in ("model", "gpu0"):
        assert name in QTextDocumentFragment.fromHtml(user.control(control).toolTip()).toPlainText()
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_the_stack_glides_to_its_new_widths(user, qtbot):
    stack, key = user.page.memory.stack, ("gpu0", CONTEXT.name)
    before = stack.glide.at(key)
    qtbot.wait(GLIDE_MS + 20)
    user.window.document.edit("engine", "ctx_size", 65_536)
    assert (stack.glide.moving, stack.glide.at(key)) == (True, before)
    qtbot.waitUntil(lambda: not stack.glide.moving)
    assert stack.glide.at(key) == pytest.approx(8 * before)


def test_a_long_command_is_shown_whole(user):
    user.tab("Ollama")
    user.plot()
    text = user.page.command.text
    assert text.verticalScrollBar().maximum() == 0


def test_a_command_of_many_lines_stays_in_view_and_is_copied_whole(start):
    options = {"num_ctx": 8192, "num_parallel": 2, "num_gpu": 20, "num_batch": 256, "use_mmap": False}
    user = start(engine={"name": "ollama", **options})
    user.plot()
    card = user.page.command
    assert user.page.area.verticalScrollBar().maximum() == 0
    user.window.resize(1180, 480)
    user.plot()
    assert card.mapTo(user.window, card.rect().bottomLeft()).y() < 480
    user.qtbot.mouseClick(card.copy, Qt.MouseButton.LeftButton)
    assert QApplication.clipboard().text() == user.estimate.placement.command
    assert card.text.verticalScrollBar().maximum() > 0


@pytest.mark.parametrize(
    ("engine", "quant", "marked"),
    [
        ("llama-server", "IQ4_XS", ["PATH_TO/Llama-3.1-8B-Instruct-IQ4_XS.gguf"]),
        ("ollama", "IQ4_XS", ["PUBLISHER"]),
        ("ollama", "Q4_K_M", []),
    ],
)
def test_what_must_be_replaced_in_a_command_is_marked(start, engine, quant, marked):
    card = start(engine=engine, quant=quant).page.command
    marks = card.text.extraSelections()
    assert [mark.cursor.selectedText() for mark in marks] == marked
    assert card.hint.isVisible() == bool(marked)


def test_figures_are_marked_as_calibrated_only_on_the_device_that_was_measured(start):
    measured = [{"device": "rtx-4090", "backend": "cuda", "replies": 0.9}]
    user = start(machine={"gpus": ["rtx-4090"], "calibration": measured})
    assert user.page.summary.calibrated.isVisible()
    user.search("gpu0", "rtx 3090")
    assert not user.page.summary.calibrated.isVisible()


def test_tab_goes_down_the_page(user):
    page, marker = user.page, user.plot().marker
    wanted = [page.summary.figures, page.memory.stack, marker, page.help.suggestions.buttons[0], page.command.copy]
    chain = [wanted[0]]
    while chain[-1] is not wanted[-1]:
        chain.append(chain[-1].nextInFocusChain())
    assert [widget for widget in chain if widget in wanted] == wanted


@pytest.mark.parametrize("engine", ["llama-server", "ollama", "vllm"])
def test_weights_and_experts_each_have_their_own_working(start, engine):
    user = start(model="openai/gpt-oss-20b", quant="MXFP4", engine={"name": engine})
    stack = user.page.memory.stack
    for (kind, size), spot in list(zip(stack.bars[0].segments, stack.spots(), strict=False))[:2]:
        assert kind.name in ("Weights", "Experts")
        assert spot.question.working(user.estimate).total == pytest.approx(size, abs=MIB)


def test_a_queue_is_named_beside_a_good_verdict(user):
    queue = user.page.summary.queue
    assert not queue.isVisible()
    user.type("concurrency", "5")
    assert (queue.isVisible(), queue.text) == (True, "4 of 5 in the queue")


def test_a_split_layer_is_named_with_those_in_ram():
    ram = Home(HOST, "RAM")
    lane = Lane("experts", (Home(0, "GPU"), Home(0, "GPU", 0.5), ram, ram))
    assert lane.describe(ram, 2) == "2 and part of 1 in RAM"
