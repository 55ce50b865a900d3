from PySide6.QtWidgets import QApplication

COMMAND = "llama-server -m Qwen3-32B-Q4_K_M.gguf \\\n  -c 32768 -ngl 40 -ctk q8_0 --spec-type '<b>ngram'"
OLLAMA_PS = """NAME           ID              SIZE      PROCESSOR          CONTEXT    UNTIL
llama3.1:8b    46e0c10c039e    5.9 GB    48%/52% CPU/GPU    8192       4 minutes from now
"""
BENCHMARK = """| model | size | params | backend | ngl | test | t/s |
| --- | ---: | ---: | --- | --: | ---: | ---: |
| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CUDA | 99 | tg128 | 70.00 ± 0.10 |
"""


def test_a_command_becomes_the_scenario_even_with_a_box_in_focus(user):
    before = user.scenario
    user.control("ctx_size").setFocus()
    user.paste(COMMAND)
    assert (user.scenario.model.id, user.scenario.engine.n_gpu_layers) == ("Qwen/Qwen3-32B", 40)
    shown = user.dialog_text()
    assert "Context\n8K tokens\n32K" in shown
    assert "--spec-type" in shown.partition("Not modelled")[2]
    user.push("Undo")
    assert (user.scenario, user.dialogs()) == (before, [])


def test_a_value_is_still_pasted_into_its_box(user):
    box = user.control("ctx_size")
    box.setFocus()
    box.lineEdit().selectAll()
    user.paste("48K")
    assert (box.currentText(), user.dialogs()) == ("48K", [])


def test_a_log_file_shows_measured_beside_predicted_with_a_cause(user, tmp_path):
    (log := tmp_path / "ps.txt").write_bytes(OLLAMA_PS.replace("\n", "\r\n").encode("utf-16"))
    user.drop(log)
    assert user.scenario.engine.name == "ollama"
    assert "On the CPU\n48%\n0%\n48% under" in user.dialog_text()
    assert "Likely causes" in user.dialog_text()


def test_the_paste_box_keeps_text_that_it_refuses(user):
    before = user.scenario
    QApplication.clipboard().clear()
    user.press("Ctrl+V")
    user.qtbot.keyClicks(user.dialog.text, "llama-server -c many")
    user.push("Read")
    assert "many" in user.dialog.error.text()
    assert (user.dialog.text.toPlainText(), user.scenario) == ("llama-server -c many", before)


def test_a_benchmark_calibrates_the_machine_until_that_is_removed(user):
    before = user.estimate
    status = user.window.sidebar.machine.status
    user.menu("Machine", "Calibrate")
    user.dialog.text.setPlainText(BENCHMARK)
    user.push("Read")
    assert "70.0 tok/s" in user.dialog_text()
    user.push("Done")
    assert user.estimate.speed.decode_tok_s < 0.8 * before.speed.decode_tok_s
    assert (status.calibrated.isVisible(), status.calibrated.text()) == (True, "Calibrated: RTX 4090")
    user.click("Remove the calibration")
    assert (user.estimate, status.isVisible()) == (before, False)
