"""An estimate as text, in the window's order: verdict, figures, where it sits, what to type."""

from collections.abc import Callable

from memsim.cli.table import table
from memsim.estimate import Estimate
from memsim.speed.result import Speed
from memsim.units import GIB, format_bytes, format_figure, format_seconds


def report(answer: Estimate) -> str:
    scenario, placement = answer.scenario, answer.placement
    subject = (
        f"{scenario.model.name} {scenario.quant} ({format_bytes(scenario.weights.bytes)}, "
        f"{format_bytes(answer.kv_bytes_per_token)} of KV a token) "
        f"on {scenario.engine.name} {placement.settings['version']}"
    )
    paragraphs = [
        f"{subject}\n{placement.verdict}: {placement.reason}",
        _speed(answer.speed) if answer.speed else "",
        _memory(answer),
        "\n".join(f"Note: {note}" for note in answer.notes),
        placement.command,
    ]
    return "\n\n".join(filter(None, paragraphs))


def _speed(speed: Speed) -> str:
    def figure(label: str, name: str, show: Callable[[float], str]) -> tuple[str, str, str]:
        low, high = speed.ranges[name]
        return label, show(getattr(speed, name)), f"likely {show(low)} to {show(high)}"

    def rate(tok_s: float) -> str:
        return f"{format_figure(tok_s)} tok/s"

    def wait(ms: float) -> str:
        return format_seconds(ms / 1000)

    shares = ", ".join(f"{name} {share:.0%}" for name, share in speed.time_shares.items() if share >= 0.01)
    return table(
        [
            figure("Each request", "decode_tok_s", rate),
            figure("Throughput", "total_tok_s", rate),
            figure("First token", "ttft_ms", wait),
            figure("  95th percentile", "ttft_p95_ms", wait),
            figure("Reads a prompt at", "prefill_tok_s", rate),
            figure("Loads in", "load_s", format_seconds),
            ("Limited by", speed.limited_by, shares),
        ]
    )


def _memory(answer: Estimate) -> str:
    placement = answer.placement
    names = [f"GPU {index} {gpu.name}" for index, gpu in enumerate(answer.scenario.machine.gpus)] + ["RAM", "SSD"]
    rows: list[tuple[str, ...]] = [("GiB", "Weights", "Context", "Compute", "Overhead", "Used", "Of", "")]
    for name, memory in zip(names, placement.layout.devices().values(), strict=True):
        sizes = (memory.weights, memory.context, memory.compute, memory.overhead, memory.used)
        capacity = f"{memory.capacity / GIB:.2f}" if memory.capacity else ""
        over = f"over by {format_bytes(memory.used - memory.capacity)}" if 0 < memory.capacity < memory.used else ""
        if memory.capacity or memory.used:
            rows.append((name, *(f"{size / GIB:.2f}" for size in sizes), capacity, over))
    lines = [table(rows, figures=range(1, 7))]
    if placement.processor:
        lines.append(f"ollama ps: {placement.processor}")
    if pool := placement.kv_pool:
        lines.append(f"KV pool: {pool.tokens:,} tokens, {pool.max_concurrency:.2f} full-length requests")
    return "\n".join(lines)
