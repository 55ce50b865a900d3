"""The command line, each command as a whole process."""

import json
import subprocess
import sys
from statistics import median

from memsim.sources.store import data_folder
from tools.benchmark import samples
from tools.benchmark.cases import CASES, LARGE, TARGETS
from tools.benchmark.timing import Clock, Result

PAIRS = 9
MEMSIM = "import sys; from memsim.cli import main; sys.exit(main())"  # As the installed script has it.
ONE_MODEL = "from pydantic import BaseModel\nclass Point(BaseModel):\n    x: int"


def measure(case: str, clock: Clock) -> list[Result]:
    def timed(code: str, *arguments: object) -> float:
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return clock.time(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))

    def saved(name: str, text: str) -> object:
        (path := data_folder() / name).write_text(text, encoding="utf-8")
        return path

    file, large = saved("case.memsim", json.dumps(CASES[case])), case == LARGE
    timed(MEMSIM, "estimate", file)  # Writes the bytecode.
    pairs = [(timed(MEMSIM, "estimate", file), timed(ONE_MODEL)) for _ in range(PAIRS)]
    others: dict[str, list[object]] = {
        "advise": [file],
        "tune": [file],
        "shortlist": [file],
        "size": [file, "--min-tok-s", TARGETS.min_tok_s, "--max-ttft-ms", TARGETS.max_ttft_ms],
        "import": [samples.write_gguf(data_folder(), large)],
        "read": [saved("log.txt", samples.log(large))],
        "calibrate": [saved("result.txt", samples.llama_bench(large)), "--gpu", "rtx-4090"],
        "models": [],
        "gpus": [],
        "detect": [],
    }
    return [
        Result("`memsim estimate`", median(ours for ours, _ in pairs)),
        Result("`memsim estimate` against pydantic alone", median(ours / bare for ours, bare in pairs), 2, "×"),
        *(Result(f"`memsim {name}`", timed(MEMSIM, name, *arguments)) for name, arguments in others.items()),
    ]
