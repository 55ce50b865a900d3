from threading import Event

import pytest
from PySide6.QtCore import Qt

from memsim.scenario import Machine
from memsim.sources.detect import Detection
from memsim.sources.machines import load_machine, machine_names
from memsim_qt.controls.choice import Choice

FOUND = Detection(
    Machine.parse({"gpus": ["rtx-3060"], "ram_gib": 16}),
    {"ram_type": "the system does not tell it", "ssd": "from the link", "gpus.0.free_mib": "the driver does not tell"},
    ("An integrated GPU is left out.",),
)


@pytest.fixture
def driver(monkeypatch):
    """Detection answers once this is set."""
    answered = Event()
    monkeypatch.setattr("memsim.sources.detect.detect", lambda: answered.wait(10) and FOUND)
    yield answered
    answered.set()


def guessed(widget):
    return {each.objectName() for each in widget.findChildren(Choice) if each.property("guessed")}


def test_detection_is_offered_until_it_is_dismissed(launch):
    user = launch()
    assert user.dialogs() == []
    user.window.close()
    user = launch()
    user.click("Dismiss")
    user.window.close()
    assert not launch().window.notice.isVisible()


def test_the_offer_goes_once_the_machine_is_the_users_own(launch):
    user = launch()
    user.type("prompt_tokens", "3K")
    assert user.window.notice.isVisible()
    user.search("gpu0", "rtx 3060")
    assert not user.window.notice.isVisible()


def test_the_window_works_while_a_driver_is_slow(launch, driver):
    user = launch()
    user.click("Detect my own GPU and RAM")
    assert not user.dialog.isModal()
    user.type("prompt_tokens", "3K")
    user.push("Cancel")
    driver.set()
    user.qtbot.wait(80)
    assert (user.scenario.workload.prompt_tokens, user.scenario.machine.ram_gib, user.dialogs()) == (3072, 64, [])


def test_guesses_are_marked_until_they_are_edited_or_confirmed(launch, driver):
    user = launch()
    driver.set()
    user.click("Detect")
    user.qtbot.waitUntil(lambda: guessed(user.dialog) == {"ram_type", "ssd", "gpu0"})
    assert "RAM type: the system does not tell it." in user.dialog_text()
    assert FOUND.notes[0] in user.dialog_text()
    box = user.dialog.findChild(Choice, "ram_type")
    box.lineEdit().setText("DDR4-3200")
    user.qtbot.keyClick(box, Qt.Key.Key_Return)
    user.push("Use this machine")
    assert user.scenario.machine == FOUND.machine.changed(ram_type="DDR4-3200") == load_machine("This machine")
    user.window.close()

    user = launch()
    assert guessed(user.window.sidebar) == {"ssd", "gpu0"}
    user.search("gpu0", "rtx 4090")
    assert guessed(user.window.sidebar) == {"ssd"}
    user.click("Confirm the guessed values")
    assert guessed(user.window.sidebar) == set()


def test_a_custom_gpu_takes_the_typed_figures(user):
    listed = user.scenario.machine.gpus[0]
    user.search("gpu0", "custom")
    user.fill("Name", "4090 48G")
    user.fill("Memory", "lots")
    user.push("Use")
    assert user.dialog.error.text().startswith("Memory: should be")
    user.fill("Memory", "49,140")
    user.fill("FP16 compute", f"{listed.fp16_tflops / 2}")
    user.push("Use")
    (gpu,) = user.scenario.machine.gpus
    assert (gpu.memory_mib, gpu.bandwidth_gb_s, gpu.fp8_tflops) == (49140, listed.bandwidth_gb_s, listed.fp8_tflops / 2)
    assert user.control("gpu0").currentText() == "4090 48G"
    user.click("Edit the GPU's figures")
    user.push("Reset")
    user.push("Use")
    assert user.scenario.machine.gpus == (listed,)


def test_one_of_mixed_gpus_is_edited_alone(start):
    user = start(machine={"gpus": ["rtx-3090", "rtx-3060", "rtx-3060"]})
    user.menu("Machine", "Custom GPU")
    user.qtbot.keyClick(user.control("which"), Qt.Key.Key_Down)
    user.fill("PCIe lanes", "4")
    user.push("Use")
    assert [gpu.pcie_lanes for gpu in user.scenario.machine.gpus] == [16, 4, 4]


def test_a_named_machine_is_saved_used_and_removed(user):
    desk = user.scenario.machine
    user.click("Saved…")
    user.fill("Name", "Desk")
    user.qtbot.keyClick(user.dialog.name, Qt.Key.Key_Return)
    user.push("Close")
    user.search("gpu0", "h200")
    user.click("Saved…")
    user.fill("Name", "desk")
    user.push("Save")
    assert "Replace the saved machine?" in user.dialog_text()
    user.push("Cancel")
    user.push("Use")
    assert user.scenario.machine == desk
    user.click("Saved…")
    user.push("Remove")
    user.push("Remove")
    assert machine_names() == []
