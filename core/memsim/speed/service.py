"""One request's passage through the engine while a number of others are served with it."""

import math
from typing import NamedTuple

from memsim.speed.batch import Batch
from memsim.speed.request import Request
from memsim.speed.step import StepCost


class Service(NamedTuple):
    """Seconds, from the moment that the request has a slot."""

    first_token: float
    late_first_token: float  # The 95th percentile.
    token_gap: float
    total: float
    prompts_share: float  # Of the engine's time.


class Server:
    """Continuous batching: each step gives every running request a token, and fills up with prompt tokens."""

    def __init__(self, cost: StepCost, request: Request, batch_tokens: int) -> None:
        self.cost, self.request, self.batch_tokens = cost, request, batch_tokens
        self._gaps = request.output - 1
        self.arrival_s = cost.constants.request_s + cost.constants.tokenize_s * request.prompt

    def prompt_alone_s(self) -> float:
        return self._prompt_steps(self.request.prompt, decodes=0)[1]

    def prompt_batch(self, tokens: float, decodes: float) -> tuple[int, Batch]:
        """How many steps these prompt tokens take, and what each of them holds."""
        steps = math.ceil(tokens / self._room(decodes) - 1e-9)
        return steps, self.request.batch(decodes, tokens / steps)

    def steady(self, running: float, think_s: float, rounds: float) -> Service:
        """Requests of all ages run together, and a new one takes the place of each that ends.

        `rounds` is the number of requests that each client sends, from a common start; infinite without one.
        """
        request, gaps, others = self.request, self._gaps, running - 1
        # The token budget lets in only so many prompts while one reply is written.
        room = self._room(min(others, self.batch_tokens * request.output / (request.prompt + request.output) - 1))
        fill, own_steps = request.prompt / room, math.ceil(request.prompt / room - 1e-9)
        under_way = min(1, others) * self.cost.constants.steps_waited
        # Of the steps that one request lasts, those that the prompts of all would leave free.
        spare = under_way + own_steps + gaps - running * fill

        # Without a pause a client arrives just as a step ends. With one, at any moment, so more often in a long step.
        ahead = _prompts_ahead(others, fill, spare, weight=fill)
        steps = under_way + own_steps + gaps + ahead * fill
        with_prompts, replying = min(steps, running * own_steps), others * gaps / steps
        plain_s = self.cost.seconds(request.batch(replying + 1))
        chunk = min(running * request.prompt / with_prompts, self._room(replying))
        mixed_s = self.cost.seconds(request.batch(replying, chunk))
        if adrift := think_s / (think_s + mixed_s):
            length = with_prompts / running * max(0, mixed_s / plain_s - 1)
            ahead = _prompts_ahead(others, fill, spare, weight=fill + adrift * length)

        # Each other prompt costs this request the same once: before its first token, or during its reply.
        added_s = with_prompts / running * (mixed_s - plain_s)
        same_step = max(0, min(1 + others / request.output, 1 / fill) - running * own_steps / with_prompts)
        bunched = (1 - adrift) * (same_step + self._bunched(others, 1 / fill, rounds))
        before = min(ahead + bunched, max(ahead, others / 2))
        first_token = own_steps * mixed_s + (under_way + ahead * fill) * plain_s + before * max(0, added_s)
        interrupted = (with_prompts * (1 - before / running) - own_steps) / gaps if gaps else 0
        gap = plain_s + min(1, max(0, interrupted)) * max(0, mixed_s - plain_s)
        backlog = max(0, -spare / fill)  # The same for all, so no matter of luck.
        unlucky = min(others - before, _more_when_unlucky(before - backlog, bunched))
        late = first_token + max(0, unlucky) * max(0, added_s + fill * plain_s)
        total = first_token + gaps * gap
        return Service(first_token, late, gap, total, min(1, running * max(0, added_s) / total))

    def together(self, running: float) -> Service:
        """All start at the same instant, and none follows."""
        request = self.request
        one_step = running * request.prompt <= self.batch_tokens
        decoding = min(running - 1, self._gaps * self.batch_tokens / request.prompt)
        steps, prompts_s = self._prompt_steps(running * request.prompt, 0 if one_step else decoding / 2)
        first_token = prompts_s * (1 + 1 / min(steps, running)) / 2
        step_s = self.cost.seconds(request.batch(decoding + 1))
        # Those who are through first get their early tokens at the pace of the others' prompts.
        slow_gaps = min(self._gaps, steps * (1 - first_token / prompts_s))
        replying_s = slow_gaps * max(step_s, prompts_s / steps) + (self._gaps - slow_gaps) * step_s
        gap = replying_s / self._gaps if self._gaps else step_s
        late = max(first_token, prompts_s * math.ceil(0.95 * min(steps, running)) / math.ceil(min(steps, running)))
        total = prompts_s + self._gaps * step_s
        return Service(first_token, late, gap, total, prompts_s / total)

    def _bunched(self, others: float, prompts_a_step: float, rounds: float) -> float:
        """Requests that were read in one step end in one step, so their clients come back in a bunch."""
        constants = self.cost.constants
        pair = constants.pairing * max(0, min(1, others / 4, prompts_a_step - 1))
        fresh = math.sqrt(min(others, constants.bunch_steps * prompts_a_step))
        # A common start puts half the others ahead in one round, which `Clients` counts by itself.
        lasting = max(0, constants.bunching - 1 / (2 * rounds)) * others
        return max(pair + lasting, constants.rush_bunching * fresh / (1 + (rounds / constants.bunch_rounds) ** 2))

    def _room(self, decodes: float) -> float:
        return max(1, self.batch_tokens - decodes)

    def _prompt_steps(self, tokens: float, decodes: float) -> tuple[int, float]:
        steps, batch = self.prompt_batch(tokens, decodes)
        return steps, steps * self.cost.seconds(batch)


def _prompts_ahead(others: float, fill: float, spare: float, weight: float) -> float:
    """The M/D/1 queue, busy / (2 idle), where each prompt counts as `weight` steps and takes `fill` of one.

    Waiting makes a request last longer, and so leaves more steps idle. Solving for that keeps the queue finite: past
    the last spare step it is the plain backlog.
    """
    idle = weight + spare
    return min(others, (math.sqrt(idle**2 + 2 * fill * others * weight) - idle) / (2 * fill))


def _more_when_unlucky(mean_ahead: float, bunched: float) -> float:
    """The 95th percentile of the prompts ahead, less their mean. For those who meet a queue it is about exponential."""
    chance = min(1, 2 * mean_ahead / (1 + 2 * mean_ahead) + bunched) if mean_ahead > 0 else 0
    return mean_ahead * (math.log(20 * chance) / chance - 1) if chance > 0.05 else 0
