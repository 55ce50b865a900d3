"""How each figure of speed was worked out."""

from collections.abc import Iterator

from memsim.engines.placement import Placement
from memsim.scenario import Scenario, Workload
from memsim.speed import LIMITS
from memsim.speed.constants import fitted
from memsim.speed.disk import loading
from memsim.speed.figures import Run, run_workload
from memsim.speed.request import all_clients
from memsim.speed.result import Speed
from memsim.speed.spent import by_resource
from memsim.speed.terms import count, term, time
from memsim.units import format_figure
from memsim.working import Term, Working

ROUNDING = 1e-9


def speed_working(scenario: Scenario, placement: Placement, speed: Speed, figure: str) -> Working:
    run = run_workload(scenario, placement, fitted())
    request, traffic = run.alone.request, run.traffic
    match figure:
        case "decode_tok_s" | "tpot_ms":
            terms, total = _token_gap(run), traffic.token_gap
            conclusion = f"1 token ÷ {time(total)} = {format_figure(speed.decode_tok_s)} tok/s"
        case "prefill_tok_s":
            steps, batch = run.alone.prompt_batch(request.prompt, decodes=0)
            terms = (term(item, steps * repeats) for item, repeats in run.server.cost.spent(batch))
            total = run.alone.prompt_alone_s()
            conclusion = f"{request.prompt:,} tokens ÷ {time(total)} = {format_figure(speed.prefill_tok_s)} tok/s"
        case "ttft_ms" | "ttft_p95_ms":
            terms, total = _first_token(run, speed, late=figure == "ttft_p95_ms"), getattr(speed, figure) / 1000
            conclusion = ""
        case "total_tok_s":
            clients = all_clients(scenario.workload)
            total = clients * request.output / speed.total_tok_s
            terms = _round(run, scenario.workload, total)
            conclusion = (
                f"{clients:,} × {request.output:,} tokens ÷ {time(total)} = {format_figure(speed.total_tok_s)} tok/s"
            )
        case "load_s":
            terms, total, conclusion = (term(item) for item in loading(scenario, placement)), speed.load_s, ""
        case _:
            terms, total = _shares(run, speed), traffic.token_gap
            conclusion = f"The largest share of a token's {time(total)}: {speed.limited_by}"
    return Working(tuple(each for each in terms if abs(each.value) > ROUNDING * total), "seconds", conclusion)


def _token_gap(run: Run) -> Iterator[Term]:
    traffic, gaps = run.traffic, max(1, run.server.request.output - 1)
    step = [term(*each) for each in run.step()]
    yield from step
    meaning = "The pool is full, so a reply is set aside now and then, and its cache computed again."
    yield Term("Preemption", f"{time(traffic.stalled * gaps)} ÷ {gaps:,} tokens", traffic.stalled, meaning)
    rest = traffic.token_gap - traffic.stalled - sum(each.value for each in step)
    if rest > 0:
        shares = f"{time(rest * gaps)} of them during a reply ÷ {gaps:,} tokens"
        yield Term("Other requests' prompts", shares, rest, "A step that also reads a prompt takes longer.")
    else:
        meaning = "Early requests are done before the last have started, so steps are smaller than the one above."
        yield Term("Smaller batches", f"{time(-rest)} less a step", rest, meaning)


def _first_token(run: Run, speed: Speed, late: bool) -> Iterator[Term]:
    server, traffic, prompt = run.server, run.traffic, run.server.request.prompt
    constants, alone_s = server.cost.constants, server.prompt_alone_s()
    arrival = f"{time(constants.request_s)} + {prompt:,} tokens × {time(constants.tokenize_s)}"
    yield Term("Arriving", arrival, server.arrival_s, "The HTTP request, and turning its text into tokens.")
    requests_s = speed.total_tok_s / server.request.output
    queue = f"{count(traffic.queue * requests_s)} not yet started ÷ {format_figure(requests_s)} requests a second"
    yield Term("Waiting for room", queue, traffic.queue, f"At most {speed.most_running:,} run at once.")
    reading = f"{prompt:,} new tokens ÷ {format_figure(prompt / alone_s)} tok/s"
    yield Term("Reading the prompt", reading, alone_s, "As it would take alone. Cached and shared tokens are skipped.")
    rest = traffic.first_token - server.arrival_s - traffic.queue - alone_s
    meaning = "Prompts ahead of it, and replies that share its steps."
    yield Term("Other requests", f"{rest / alone_s:.2f} × the {time(alone_s)} of one prompt", rest, meaning)
    if late:
        unlucky = traffic.late_first_token - traffic.first_token
        meaning = "One request in twenty finds this much more ahead of it than the mean."
        yield Term("Bad luck", f"{unlucky / alone_s:.2f} × the {time(alone_s)} of one prompt", unlucky, meaning)


def _round(run: Run, workload: Workload, total: float) -> Iterator[Term]:
    """One client, from one request to its next."""
    traffic, gaps = run.traffic, run.server.request.output - 1
    replying = gaps * traffic.token_gap
    yield Term("First token", time(traffic.first_token), traffic.first_token, "The mean wait, queueing included.")
    yield Term("The rest of the reply", f"{gaps:,} × {time(traffic.token_gap)}", replying, "A step for each token.")
    away = total - traffic.first_token - replying
    meaning = "Before the client's next request" + ", or once it is done and others still run" * bool(workload.requests)
    yield Term("Pause", time(away), away, f"{meaning}.")


def _shares(run: Run, speed: Speed) -> Iterator[Term]:
    """The same time as a token's gap, by what it waits for. Overlapping work is shared out between its two parts."""
    step = run.step()
    for resource, share in speed.time_shares.items():
        parts = ((term(*each).name, by_resource([each]).get(resource, 0)) for each in step)
        listed = " + ".join(f"{name} {time(seconds)}" for name, seconds in parts if seconds)
        name, meaning = LIMITS[resource]
        yield Term(name, listed or f"{share:.0%} of the gap", share * speed.tpot_ms / 1000, meaning)
