"""A plain scheduler, one step and one request at a time, for the quick model to be held to."""

import random
from collections import deque
from dataclasses import dataclass
from statistics import mean, quantiles

from memsim.speed.batch import Batch
from memsim.speed.constants import fitted
from memsim.speed.step import StepCost


@dataclass(eq=False)
class Request:
    sent: float
    prompt: int
    output: int
    computed: int = 0
    written: int = 0
    first_token: float = 0
    finished: float = 0

    @property
    def length(self):
        return self.prompt + self.written


def simulate(scenario, placement):
    """Clients with no end drift apart: they start at odd times, and their pauses and replies vary."""
    workload, limits, chance = scenario.workload, placement.limits, random.Random(1)
    cost = StepCost(scenario, placement, fitted())
    endless = workload.requests is None
    to_finish = workload.requests or max(200, 12 * workload.concurrency)
    pool_tokens = limits.requests_held(4096) * 4096 if placement.kv_pool else float("inf")

    def request(sent):
        return Request(
            sent, workload.prompt_tokens, round(workload.output_tokens * (1 + endless * chance.uniform(-0.3, 0.3)))
        )

    def pause():
        return chance.expovariate(1 / workload.think_s) if workload.think_s else 0

    coming = sorted((request(endless * pause()) for _ in range(workload.concurrency)), key=lambda each: each.sent)
    waiting, running, done, now = deque(), [], [], 0
    while len(done) < to_finish:
        if not running and not waiting:
            now = max(now, coming[0].sent)
        while coming and coming[0].sent <= now:
            waiting.append(coming.pop(0))
        held = sum(each.length for each in running)
        preempted = held > pool_tokens
        while held > pool_tokens:
            newest = running.pop()
            held, newest.computed = held - newest.length, 0
            waiting.appendleft(newest)

        budget = limits.batch_tokens - sum(each.length - each.computed for each in running)
        while waiting and not preempted and budget > 0 and len(running) < limits.slots:
            if held + waiting[0].length > pool_tokens:
                break
            running.append(waiting.popleft())
            held, budget = held + running[-1].length, budget - running[-1].length
        budget, decodes, chunks = limits.batch_tokens, [], []
        for each in running:
            tokens = min(each.length - each.computed, budget)
            if each.written and tokens == each.length - each.computed == 1:
                decodes.append(each.length)
            elif tokens:
                chunks.append((tokens, each.computed + tokens / 2))
            each.computed, budget = each.computed + tokens, budget - tokens

        prompt_tokens = sum(tokens for tokens, _ in chunks)
        prompt_context = sum(tokens * context for tokens, context in chunks) / max(1, prompt_tokens)
        now += cost.seconds(Batch(len(decodes), sum(decodes) / max(1, len(decodes)), prompt_tokens, prompt_context))
        for each in [each for each in running if each.computed == each.length]:
            each.written, each.first_token = each.written + 1, each.first_token or now
            if each.written == each.output:
                each.finished = now
                running.remove(each)
                done.append(each)
                if endless or len(done) + len(running) + len(waiting) + len(coming) < to_finish:
                    coming = sorted([*coming, request(now + pause())], key=lambda each: each.sent)

    start = done[len(done) // 3].finished if endless else 0
    counted = [each for each in done if each.finished > start]
    first_tokens = [1000 * (each.first_token - each.sent) for each in counted]
    return {
        "tpot_ms": 1000 * mean((each.finished - each.first_token) / (each.output - 1) for each in counted),
        "total_tok_s": sum(each.output for each in counted) / (now - start),
        "ttft_ms": mean(first_tokens),
        "ttft_p95_ms": quantiles(first_tokens, n=20, method="inclusive")[-1],
    }
