import csv
import io
from dataclasses import replace

import pytest

from memsim.advice.compare import compare
from memsim.advice.export import markdown_summary, markdown_table, markdown_text, to_csv
from memsim.estimate import estimate
from memsim.models.model import Download
from tests.advice.jobs import MANY_USERS, SPLIT, TWO_CHATS


def test_a_comparison_marks_what_differs_and_the_best_figure():
    answers = [estimate(SPLIT), estimate(SPLIT.with_engine(num_ctx=4096))]
    rows = {row.label: row for row in compare(answers)}
    assert rows["Context"].cells == ("32K", "4K")
    assert [rows[label].differs for label in ("Model", "num_parallel", "Context", "Verdict")] == [
        False,
        False,
        True,
        True,
    ]
    assert rows["Each request"].best == rows["First token"].best == (1,)


def test_scenarios_compare_across_engines_even_if_one_wont_load():
    rows = {row.label: row for row in compare([estimate(TWO_CHATS), estimate(MANY_USERS)])}
    assert rows["parallel"].cells == ("2", "-")
    assert (rows["Each request"].cells[1], rows["Each request"].best) == ("-", (0,))


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " \t=1+1", "\r=1+1"])
def test_text_never_becomes_a_formula(text):
    assert to_csv([[text]]) == f"'{text.strip()}\n"


def test_csv_keeps_numbers_and_awkward_text():
    text = to_csv([['a, "b"', "Größe × 2", -1.5, 1048576, None]])
    assert list(csv.reader(io.StringIO(text))) == [['a, "b"', "Größe × 2", "-1.5", "1048576", ""]]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("Q4_K_M", "Q4_K_M"),
        ("_my_ *model*", r"\_my\_ \*model\*"),
        ("[a](b) <i>", r"\[a\](b) \<i\>"),
        ("two\n# lines", r"two \# lines"),
    ],
)
def test_text_never_becomes_markup(text, escaped):
    assert markdown_text(text) == escaped


def test_a_bar_stays_in_its_cell():
    assert markdown_table([["Name"], ["a|b"]]) == "| Name |\n| --- |\n| a\\|b |"


def test_the_summary_has_the_question_the_answer_and_the_command():
    answer = estimate(TWO_CHATS.model_copy(update={"model": replace(TWO_CHATS.model, name="my *tune*")}))
    summary = markdown_summary(answer)
    assert summary.startswith(r"**my \*tune\* Q4_K_M** on RTX 3070 Ti Laptop")
    for part in ("**CPU OFFLOAD**", "64K a request", "tok/s", f"```\n{answer.placement.command}\n```", "not measured"):
        assert part in summary


@pytest.mark.parametrize("path", ["/home/private/my model.gguf", r"C:\Users\private\my model.gguf"])
def test_the_summary_names_a_file_without_its_folders(path):
    model = replace(TWO_CHATS.model, id=path, downloads=(Download(quant="Q4_K_M", kind="gguf", name=path),))
    answer = estimate(TWO_CHATS.model_copy(update={"model": model}))
    summary = markdown_summary(answer)
    assert "private" in answer.placement.command
    assert "private" not in summary
    assert "my model.gguf" in summary
