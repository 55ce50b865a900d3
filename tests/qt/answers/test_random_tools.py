"""Seeded use of every tool, on scenarios that nobody chose."""

import os
import random

from memsim.advice.compare import compare
from memsim.hardware.gpus import find_gpu
from memsim.models.catalogue import list_models
from memsim_qt.answers.exports import curve_table
from memsim_qt.views.working import as_text

GPUS = ([], ["rtx-3060"], ["m4-pro-20"], ["rtx-3090", "rtx-3060"], ["h100-sxm-80"] * 8, ["rtx-4090"] * 16)
ROUNDS = int(os.environ.get("MEMSIM_RANDOM_ACTIONS", 2000)) // 200
SEED = int(os.environ.get("MEMSIM_RANDOM_SEED", 3))


def test_the_tools_keep_up_with_any_scenario(user, tools):
    rng, document, answers = random.Random(SEED), user.window.document, user.window.answers
    for name in ("compare", "size"):
        answers.show(name)
    comparison, sizing = answers.toolbox.panels["compare"], answers.toolbox.panels["size"]
    for _ in range(ROUNDS):
        document.select_engine(rng.choice(["ollama", "llama-server", "vllm"]))
        document.select_model(rng.choice(list_models()).id)
        document.select_gpus([find_gpu(name) for name in rng.choice(GPUS)])
        document.edit("workload", "concurrency", rng.choice([1, 3, 4096]))
        now = user.estimate
        for spot in (*user.page.summary.figures.spots(), *user.page.memory.stack.spots()):
            assert "nan" not in as_text(spot.question, spot.question.working(now)).split()
        assert len({len(row) for row in curve_table(user.page.plots.chart, now)}) == 1
        table = tools.finished(comparison).table.rows
        shown = [table.item(row, 2).text().removesuffix(" ✓") for row in range(table.rowCount())]
        assert sorted(shown) == sorted(row.cells[1] for row in compare([answers.toolbox.pins.held["A"], now]))
        assert all(line.row.scenario["model"] == now.scenario.model.id for line in tools.finished(sizing).table.lines)
        if buttons := tools.suggestions(user):
            rng.choice(buttons).click()
            assert user.estimate.placement.loads
            assert user.scenario != now.scenario


def test_whatever_a_tool_changes_one_undo_takes_back(start, tools):
    user = start(model="Qwen/Qwen3-32B", machine={"gpus": ["rtx-3060"], "ram_gib": 32})
    rng, document, answers = random.Random(SEED), user.window.document, user.window.answers

    def apply():
        if buttons := tools.suggestions(user):
            rng.choice(buttons).click()

    def open_row(name):
        answers.show(name)
        panel = answers.toolbox.panels[name]
        tools.wait(lambda: panel.table.lines or not panel.search.running)
        if lines := panel.table.lines:
            tools.double_click(panel.table, rng.choice(lines))
        panel.close()

    def interrupt():
        answers.show(rng.choice(["shortlist", "size", "compare", "pin"]))
        for panel in user.dialogs():
            panel.close()

    moves = [apply, lambda: tools.tune(user), lambda: open_row("shortlist"), lambda: open_row("size"), interrupt]
    for move in rng.sample(moves * ROUNDS, 2 * ROUNDS):
        document.select_engine(rng.choice(["ollama", "llama-server", "vllm"]))
        before = user.scenario
        move()
        if user.scenario != before:
            assert user.estimate.placement.loads
            document.undo()
            assert user.scenario == before
        assert not any(panel.search.running for panel in answers.toolbox.panels.values())
