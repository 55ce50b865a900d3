"""The result of `vllm bench serve`, as it is printed or as `--save-result` keeps it (vllm/benchmarks/serve.py)."""

import re

from memsim.errors import InputError
from memsim.scenario import Vllm, Workload
from memsim.sources.benchmarks.measurement import Measurement, number
from memsim.sources.benchmarks.records import Record, json_records
from memsim.sources.naming import choose_model
from memsim.sources.reading import Draft

_TITLE = "Serving Benchmark Result"
_LINES = {
    "Successful requests": "completed",
    "Maximum request concurrency": "max_concurrency",
    "Request rate configured (RPS)": "request_rate",
    "Total input tokens": "total_input_tokens",
    "Total generated tokens": "total_output_tokens",
    "Output token throughput (tok/s)": "output_throughput",
    "Mean TTFT (ms)": "mean_ttft_ms",
    "Mean TPOT (ms)": "mean_tpot_ms",
}
_FIGURES = {
    "mean_tpot_ms": ("tpot_ms", "time per token"),
    "mean_ttft_ms": ("ttft_ms", "first token"),
    "output_throughput": ("total_tok_s", "throughput"),
}
_CROWD = 10  # So many clients for each request in flight, all pausing, send at nearly a fixed rate.


def read_vllm_bench(text: str, draft: Draft) -> list[Measurement]:
    if _TITLE in text:
        named = re.search(r"""(?:--model[ =]+["']?|\bmodel=')([\w./:\\-]+)""", text)
        records = [_from_table(table) | {"model_id": named and named[1]} for table in text.split(_TITLE)[1:]]
    elif re.search(r'"mean_tpot_ms"\s*:', text):
        records = json_records(text)
    else:
        return []
    if not isinstance(draft.scenario.engine, Vllm):
        raise InputError("the result does not tell how vLLM was started; choose vLLM and its settings first")
    return [each for record in records[:1000] for each in _measurements(record, draft)]


def _from_table(table: str) -> Record:
    lines = (line.rpartition(":") for line in table.splitlines()[:100])
    return {_LINES[label.strip()]: value.strip() for label, _, value in lines if label.strip() in _LINES}


def _measurements(record: Record, draft: Draft) -> list[Measurement]:
    ran = Draft(draft.scenario, draft.notes)
    choose_model(ran, [str(record.get("model_id") or "")])
    draft.names_model = ran.names_model
    figures = {name: number(record.get(name), name) for name in _FIGURES}
    if (requests := int(number(record.get("completed"), "count of successful requests"))) < 1:
        raise InputError("no request of that benchmark succeeded")
    prompt, output = (
        number(record.get(f"total_{way}_tokens"), f"{way} tokens") / requests for way in ("input", "output")
    )
    lengths = {"prompt_tokens": round(prompt), "output_tokens": round(output)}
    most = min(requests, int(number(record.get("max_concurrency") or requests, "max_concurrency")))
    if str(record.get("request_rate", "inf")).lower() == "inf":
        clients: Record = {"concurrency": most, "requests": requests}
        load = f"{most:,} at once"
    else:
        rate = max(1e-3, figures.pop("output_throughput") / max(1, output))  # The benchmark set it, not the server.
        latency_s = (figures["mean_ttft_ms"] + (output - 1) * figures["mean_tpot_ms"]) / 1000
        count = max(2, round(_CROWD * max(1, rate * latency_s)))
        clients = {"concurrency": count, "think_s": min(86_400, count / rate - latency_s)}
        load = f"{rate:.3g} requests a second"
    scenario = ran.scenario.changed(workload=Workload.parse(lengths | clients))
    name = f"{scenario.model.name} {scenario.quant}, {load}"
    return [
        Measurement(f"{name}, {_FIGURES[key][1]}", scenario, _FIGURES[key][0], value) for key, value in figures.items()
    ]
