"""`memsim advise`, `tune`, `shortlist` and `size`."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from memsim.advice.context import longest_contexts, with_context
from memsim.advice.export import markdown_summary
from memsim.advice.fixes import advise
from memsim.advice.outcome import Outcome
from memsim.advice.quality import with_quant
from memsim.advice.shortlist import shortlist
from memsim.advice.sizing import Deployment, Targets, alternatives, size
from memsim.advice.tables import comparison_table, deployment_table, fix_table, shortlist_table
from memsim.advice.tune import tune
from memsim.cli import advice_text
from memsim.cli.scenario_flags import add_scenario_flags, scenario_from_flags, scenario_with_flags
from memsim.cli.table import add_format_flags, render
from memsim.errors import InputError
from memsim.estimate import estimate
from memsim.models.catalogue import list_models
from memsim.models.quants import nearest_quant
from memsim.scenario import Scenario, Workload
from memsim.sources.files import read_object


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    speed = {
        "type": _amount,
        "metavar": "N",
        "default": 0,
        "help": "the least speed of each request, in tokens a second",
    }
    wait = {"type": _amount, "metavar": "N", "help": "the longest mean wait for the first token, in milliseconds"}
    price = {"type": _amount, "metavar": "N", "help": "the price of one GPU for an hour, for a cost per million tokens"}
    context = {
        "type": _tokens,
        "metavar": "TOKENS",
        "help": "the context of each request, such as 32K; --min-tok-s then holds until it is full",
    }
    others = {"action": "store_true", "help": "add other formats and GPUs to the JSON; tables always have them"}
    extras: dict[str, dict[str, Any]] = {
        "shortlist": {"--min-tok-s": speed, "--context": context},
        "size": {"--min-tok-s": speed, "--max-ttft-ms": wait, "--price": price, "--alternatives": others},
    }
    for name, summary, run in (
        ("advise", "the few changes that would help most", _advise),
        ("tune", "the fastest settings for the same model, quant and context", _tune),
        ("shortlist", "the models that run on a machine, biggest first", _shortlist),
        ("size", "the fewest GPUs that serve a workload", _size),
    ):
        parser = commands.add_parser(name, help=summary, usage="%(prog)s [FILE] [flags]", allow_abbrev=False)
        own = extras.get(name, {})
        for flag, how in own.items():
            parser.add_argument(flag, **how)
        parser.set_defaults(run=run, flags=[*own, *add_format_flags(parser), *add_scenario_flags(parser)])


def _advise(options: argparse.Namespace) -> None:
    scenario = scenario_from_flags(options)
    fixes = advise(scenario)
    if options.format == "json":
        said = ({"title": fix.title, "cost": fix.cost, "effect": fix.effect, "how": fix.how} for fix in fixes)
        _print_json([words | _answer(fix.outcome) for words, fix in zip(said, fixes, strict=True)])
    elif options.format == "text":
        print(advice_text.fixes(estimate(scenario), fixes, longest_contexts(scenario)))
    else:
        print(render(fix_table(fixes), options.format))


def _tune(options: argparse.Namespace) -> None:
    scenario = scenario_from_flags(options)
    best = tune(scenario)
    if options.format == "json":
        _print_json(_answer(Outcome.of(best)))
    elif options.format == "markdown":
        print(markdown_summary(best))
    elif options.format == "csv":
        print(render(comparison_table([estimate(scenario), best], ["Now", "Tuned"]), options.format))
    else:
        print(advice_text.tuned(estimate(scenario), best))


def _shortlist(options: argparse.Namespace) -> None:
    # Any model will do, since the search replaces it.
    data = (read_object(options.file) if options.file else {}) | {"model": list_models()[0].id}
    scenario = scenario_with_flags(data, options.file.parent if options.file else Path(), options)
    if when_full := options.context is not None:
        scenario = with_context(scenario, options.context)
    rows = list(shortlist(scenario, options.min_tok_s, scenario.quant if options.quant else None, when_full))
    if options.format == "json":
        extras = ({"longest_context": row.longest_context, "filled_tok_s": row.filled_tok_s} for row in rows)
        _print_json([_answer(row) | extra for row, extra in zip(rows, extras, strict=True)])
    elif options.format == "text":
        print(advice_text.shortlisted(scenario, rows, options.min_tok_s))
    else:
        print(render(shortlist_table(rows), options.format))


def _size(options: argparse.Namespace) -> None:
    if engine_unsaid := options.file is None and vars(options)["engine.name"] is None:
        vars(options)["engine.name"] = "vllm"
    scenario, targets = scenario_from_flags(options), Targets(options.min_tok_s, options.max_ttft_ms)
    if engine_unsaid:  # An Ollama tag, for one, implies a quant that vLLM doesn't read.
        scenario = with_quant(scenario, nearest_quant(scenario.model, scenario.quant, gguf=False))
    deployments = size(scenario, targets)
    others = list(alternatives(scenario, targets)) if options.alternatives or options.format != "json" else []
    if options.format == "json":
        _print_json([_deployment(each, scenario, options.price) for each in (*deployments, *others)])
    elif options.format == "text":
        print(advice_text.sized(scenario, targets, deployments, others, options.price))
    else:
        print(render(deployment_table([*deployments, *others], scenario, options.price), options.format))


def _deployment(deployment: Deployment, scenario: Scenario, price: float | None) -> dict[str, Any]:
    counts = ("gpus", "replicas", "gpus_with_margin", "replicas_with_margin", "total_tok_s")
    cost = {"cost_per_million_tokens": deployment.cost_on(scenario.machine.gpus[0], price)}
    return {name: getattr(deployment, name) for name in counts} | cost | _answer(deployment.replica)


def _answer(outcome: Outcome) -> dict[str, Any]:
    return {"scenario": outcome.scenario.to_json(), "estimate": outcome.estimate.to_json()}


def _print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def _tokens(text: str) -> int:
    try:
        return Workload.parse({"prompt_tokens": text}).prompt_tokens
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error).removeprefix("prompt_tokens: ")) from None


def _amount(text: str) -> float:
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"should be a number, 0 or more, not {text[:100]!r}")
