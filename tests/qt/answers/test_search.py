"""The worker, with jobs from the standard library."""

import itertools
import subprocess
import sys

import psutil
import pytest
from PySide6.QtCore import QObject

from memsim_qt.answers.jobs.helping import what_would_help
from memsim_qt.answers.search import Search, worker
from memsim_qt.answers.worker import NICENESS

ORPHAN = """
import itertools, os
from PySide6.QtCore import QCoreApplication
from memsim_qt.answers.search import Search

print("once", flush=True)
search = Search(app := QCoreApplication())
search.found.connect(lambda _: os._exit(0))
search.start(itertools.count)
app.exec()
"""


class Listener(QObject):
    def __init__(self):
        super().__init__()
        self.found, self.problems = [], []
        self.search = Search(self)
        self.search.began.connect(self.found.clear)
        self.search.found.connect(lambda each: self.found.append(each))
        self.search.ended.connect(lambda problem: self.problems.append(problem))


@pytest.fixture
def listener():
    yield (listener := Listener())
    listener.search.cancel()


def test_searches_run_at_a_lower_priority(listener, tools):
    listener.search.start(itertools.count)
    tools.wait(lambda: listener.found)
    priority = psutil.Process(worker().process.pid).nice()
    assert priority == psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else priority >= NICENESS


def test_a_new_search_silences_the_last(listener, tools):
    listener.search.start(itertools.count)
    tools.wait(lambda: listener.found)
    listener.search.start(iter, "abc")
    tools.wait(lambda: listener.problems)
    assert (listener.found, listener.problems) == (["a", "b", "c"], [""])


def test_an_endless_search_holds_up_no_other(listener, tools):
    listener.search.start(itertools.repeat, None)
    other = Listener()
    other.search.start(iter, "ab")
    tools.wait(lambda: other.problems)
    assert (other.found, listener.search.running) == (["a", "b"], True)


def test_a_search_outlives_its_process_once(listener, tools):
    listener.search.start(itertools.count)
    tools.wait(lambda: listener.found)
    (first := worker().process).kill()
    tools.wait(lambda: worker().process is not first and listener.found)
    assert (listener.found[0], listener.problems) == (0, [])
    worker().process.kill()
    tools.wait(lambda: listener.problems)
    assert "cut short" in listener.problems[0]
    listener.search.start(iter, "a")
    tools.wait(lambda: listener.found == ["a"])


def test_bad_input_gets_its_message_and_a_fault_is_raised_here(listener, tools, qtbot):
    listener.search.start(what_would_help, {"model": "no such model"})
    tools.wait(lambda: listener.problems)
    assert "unknown model" in listener.problems.pop()
    with qtbot.captureExceptions() as raised:
        listener.search.start(iter, 5)
        tools.wait(lambda: listener.problems)
    assert "TypeError" in str(raised[0][1])


def test_the_worker_goes_with_a_window_that_dies_and_never_runs_its_script(tmp_path):
    (script := tmp_path / "orphan.py").write_text(ORPHAN)
    # The worker shares these pipes, so they close only when it has gone too.
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout.split(), run.stderr) == (0, ["once"], "")


def test_the_jobs_need_no_qt():
    jobs = "from memsim_qt.answers import worker; from memsim_qt.answers.jobs import best, helping, overlays, tables"
    code = f"{jobs}; import sys; print('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "False"
