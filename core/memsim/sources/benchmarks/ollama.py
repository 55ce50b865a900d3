"""What `ollama run --verbose` prints after each reply (api/types.go)."""

import re

from memsim.errors import InputError
from memsim.scenario import Ollama, Workload
from memsim.sources.benchmarks.measurement import Measurement, number
from memsim.sources.naming import choose_model
from memsim.sources.reading import Draft

_LINE = re.compile(r"(?m)^[ \t>]*(prompt )?eval (count|rate): +([\d.]+) token")
LEAST_PROMPT = 256  # A shorter one times the start of the engine more than its speed.
LEAST_REPLY = 16


def read_ollama_run(text: str, draft: Draft) -> list[Measurement]:
    if not (replies := _replies(text)):
        return []
    ran = Draft(draft.scenario, draft.notes)
    if not isinstance(ran.scenario.engine, Ollama):
        ran.set_engine(Ollama, {})
    tag = re.search(r"ollama run (?:--\w+ )*([\w./:-]+)", text)
    choose_model(ran, [tag[1]] if tag else [], usual_quant=True)
    draft.names_model = ran.names_model
    measurements = []
    for turn, reply in enumerate(replies, start=1):
        prompt, output = (max(1, int(reply.get(name, 1))) for name in ("prompt count", "count"))
        scenario = ran.scenario.changed(workload=Workload.parse({"prompt_tokens": prompt, "output_tokens": output}))
        name = f"{scenario.model.name} {scenario.quant}"
        # In a later turn the count takes in the chat so far, and the time does not.
        if turn == 1 and prompt >= LEAST_PROMPT and "prompt rate" in reply:
            measurements.append(Measurement(f"{name}, prompt", scenario, "prefill_tok_s", reply["prompt rate"]))
        if output >= LEAST_REPLY:
            measurements.append(Measurement(f"{name}, reply {turn}", scenario, "decode_tok_s", reply["rate"]))
    if not measurements:
        raise InputError(f"the reply is too short to time; ask for one of {LEAST_REPLY} tokens or more")
    if all(each.figure != "prefill_tok_s" for each in measurements):
        draft.notes.append(f"To calibrate prompts too, start the chat with one of {LEAST_PROMPT} tokens or more.")
    return measurements


def _replies(text: str) -> list[dict[str, float]]:
    """Each ends with its own rate."""
    replies: list[dict[str, float]] = [{}]
    for prompt, kind, value in _LINE.findall(text):
        replies[-1][prompt + kind] = number(value, f"{prompt}eval {kind}")
        if prompt + kind == "rate":
            replies.append({})
    return replies[:-1][:1000]
