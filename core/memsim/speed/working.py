"""How each figure of speed was worked out."""

from collections.abc import Iterable, Iterator

from memsim.engines.placement import Placement
from memsim.scenario import Scenario
from memsim.speed import LIMITS
from memsim.speed.constants import fitted
from memsim.speed.disk import loading
from memsim.speed.figures import Run, run_workload
from memsim.speed.result import Speed
from memsim.speed.terms import count, term, time
from memsim.units import format_figure
from memsim.working import Term, Working

ROUNDING = 1e-9


def speed_working(scenario: Scenario, placement: Placement, speed: Speed, figure: str) -> Working:
    run = run_workload(scenario, placement, fitted())
    request, traffic = run.server.request, run.traffic
    match figure:
        case "decode_tok_s" | "tpot_ms":
            terms, total = _token_gap(run), traffic.token_gap
            conclusion = f"1 token ÷ {time(total)} = {format_figure(speed.decode_tok_s)} tok/s"
        case "prefill_tok_s":
            steps, batch = run.server.prompt_batch(request.prompt, decodes=0)
            terms = (term(item, steps * repeats) for item, repeats in run.server.cost.spent(batch))
            total = run.server.prompt_alone_s()
            conclusion = f"{request.prompt:,} tokens ÷ {time(total)} = {format_figure(speed.prefill_tok_s)} tok/s"
        case "ttft_ms" | "ttft_p95_ms":
            terms, total = _first_token(run, late=figure == "ttft_p95_ms"), getattr(speed, figure) / 1000
            conclusion = ""
        case "total_tok_s":
            clients = min(scenario.workload.concurrency, scenario.workload.requests or scenario.workload.concurrency)
            total = clients * request.output / speed.total_tok_s
            terms = _round(run, scenario.workload.think_s * (not scenario.workload.requests), total)
            conclusion = (
                f"{clients:,} × {request.output:,} tokens ÷ {time(total)} = {format_figure(speed.total_tok_s)} tok/s"
            )
        case "load_s":
            terms, total, conclusion = (term(item) for item in loading(scenario, placement)), speed.load_s, ""
        case _:
            terms, total = _shares(speed), traffic.token_gap
            conclusion = f"The largest share of a token's {time(total)}: {speed.limited_by}"
    return Working(tuple(each for each in terms if abs(each.value) > ROUNDING * total), "seconds", conclusion)


def _token_gap(run: Run) -> Iterator[Term]:
    step = [term(*each) for each in run.server.cost.spent(run.server.request.batch(run.traffic.running))]
    meaning = "Prompts that join a step hold up its replies, and the batch grows and shrinks."
    yield from _with_rest(step, run.traffic.token_gap, "Other requests", "a mean gap", meaning)


def _first_token(run: Run, late: bool) -> Iterator[Term]:
    server, traffic, prompt = run.server, run.traffic, run.server.request.prompt
    constants, alone_s = server.cost.constants, server.prompt_alone_s()
    arrival = f"{time(constants.request_s)} + {prompt:,} tokens × {time(constants.tokenize_s)}"
    reading = f"{prompt:,} new tokens ÷ {format_figure(prompt / alone_s)} tok/s"
    queue = (
        f"{count(traffic.queue * traffic.requests_s)} waiting ÷ {format_figure(traffic.requests_s)} requests a second"
    )
    known = [
        Term("Arriving", arrival, server.arrival_s, "The HTTP request, and turning its text into tokens."),
        Term("Waiting for room", queue, traffic.queue, f"At most {run.slots:,} run at once; the others queue."),
        Term("Reading the prompt", reading, alone_s, "As it would take alone. Cached and shared tokens are skipped."),
    ]
    meaning = "Prompts ahead of it, and replies that share its steps."
    yield from _with_rest(known, traffic.first_token, "Other requests", "a mean wait", meaning)
    if late:
        meaning = "One request in twenty meets more ahead of it than the mean."
        unlucky = f"{time(traffic.late_first_token)} – {time(traffic.first_token)}"
        yield Term("Bad luck", unlucky, traffic.late_first_token - traffic.first_token, meaning)


def _round(run: Run, pause_s: float, total: float) -> Iterator[Term]:
    """One client, from one request to its next."""
    traffic, gaps = run.traffic, run.server.request.output - 1
    known = [
        Term("First token", time(traffic.first_token), traffic.first_token, "The mean wait, queueing included."),
        Term(
            "The rest of the reply", f"{gaps:,} × {time(traffic.token_gap)}", gaps * traffic.token_gap, "A step each."
        ),
        Term("Pause", time(pause_s), pause_s, "Before the client sends its next request."),
    ]
    yield from _with_rest(known, total, "Idle", "a round", "Clients that pause, or are done while others still run.")


def _shares(speed: Speed) -> Iterator[Term]:
    gap_s = speed.tpot_ms / 1000
    for resource, share in speed.time_shares.items():
        name, meaning = LIMITS[resource]
        yield Term(name, f"{share:.0%} of {time(gap_s)}", share * gap_s, meaning)


def _with_rest(known: Iterable[Term], total: float, name: str, whole: str, meaning: str) -> Iterator[Term]:
    """The scheduler's model gives the whole; what it adds to the known terms is one more."""
    terms = list(known)
    above = sum(each.value for each in terms)
    yield from terms
    yield Term(name, f"{whole} of {time(total)} – {time(above)} above", total - above, meaning)
