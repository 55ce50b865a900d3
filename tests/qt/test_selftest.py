import os
import socket

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from memsim_qt import selftest, selftest_checks
from memsim_qt.app import main


def test_every_check_passes_offline_and_saves_nothing(tmp_path, memsim_home, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    report = tmp_path / "the report é.txt"
    status = main(["--self-test", str(report)])
    _, *checks, verdict = report.read_text(encoding="utf-8").splitlines()
    assert [line.partition(":")[0] for line in checks] == [f"ok     {name}" for name in selftest_checks.CHECKS]
    assert (status, verdict) == (0, "Self-test passed")
    assert all(f"{tab} drew" in checks[1] for tab in ("Ollama", "llama-server", "vLLM"))
    assert os.environ["MEMSIM_HOME"] == str(memsim_home)
    assert list(memsim_home.iterdir()) == []


def test_a_missing_part_fails_its_check_and_the_others_still_run(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("memsim_qt.dialogs.manual.manual_folder", lambda: tmp_path)
    monkeypatch.setattr(selftest, "CHECKS", {name: selftest.CHECKS[name] for name in ("manual and icon", "detection")})
    assert selftest.run(None) == 1
    printed = capsys.readouterr().out
    assert "the manual is missing" in printed
    assert "ok     detection" in printed
    assert printed.endswith("Self-test failed: 1 of 2 checks\n")


def test_an_error_that_qt_would_carry_on_from_fails_its_check(monkeypatch, capsys):
    def check():
        QTimer.singleShot(0, lambda: 1 / 0)
        QApplication.processEvents()
        return "all seemed well"

    monkeypatch.setattr(selftest, "CHECKS", {"slot": check})
    assert selftest.run(None) == 1
    assert "ZeroDivisionError" in capsys.readouterr().out


def test_a_report_that_cannot_be_written_gets_one_message(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(selftest, "CHECKS", {})
    assert selftest.run(tmp_path / "absent" / "report.txt") == 2
    assert "can't write" in capsys.readouterr().err
