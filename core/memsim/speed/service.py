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

    def steady(self, running: float, pausing: bool, rounds: float | None) -> Service:
        """Requests of all ages run together, and a new one takes the place of each that ends.

        `rounds` is the number of requests for each client, if the clients started together.
        """
        request, constants, others = self.request, self.cost.constants, running - 1
        # The token budget lets in only so many prompts while one reply is written.
        decoding = min(running, max(1, self.batch_tokens * request.output / (request.prompt + request.output)))
        step_s = self.cost.seconds(request.batch(decoding))
        room = self._room(decoding - 1)
        # More requests than steps in a reply must share steps for their prompts.
        together = max(1, min(running / request.output, room / request.prompt))
        steps, own_s = self._prompt_steps(together * request.prompt, decoding - 1)
        added_s = max(0, own_s - steps * step_s) / together
        in_line_s = added_s + step_s * request.prompt / room  # What a prompt ahead in the queue costs.
        # In one request's time each of the running has its prompt read, in steps of its own while there are enough.
        prompt_steps, prompt_step_s = running * steps / together, own_s / steps
        if prompt_steps > steps + self._gaps:
            prompt_steps = max(steps + self._gaps, running * request.prompt / room)
            prompt_step_s = self.cost.seconds(request.batch(decoding - 1, running * request.prompt / prompt_steps))
        total = max(0, steps + self._gaps - prompt_steps) * step_s + prompt_steps * prompt_step_s

        # After a pause a client arrives at any moment; without one, just as a step ends.
        if pausing:
            busy = others * in_line_s / total
        else:
            busy = min(others * request.prompt / room / (steps + self._gaps), others / running)
        ahead = busy / (2 * (1 - busy))  # Of an M/D/1 queue.
        if not pausing:
            ahead += max(0, min(1 + others / request.output, room / request.prompt) - together)  # In its own step.
            ahead = min(ahead + self._bunched(others, room / request.prompt, rounds), max(ahead, others / 2))
        under_way_s = min(1, others) * constants.steps_waited * step_s
        # The prompts that were not ahead of it interrupt its reply.
        interrupted = min(1, max(0, running - together - ahead) * steps / together / self._gaps) if self._gaps else 0
        gap = step_s + interrupted * max(0, prompt_step_s - step_s)
        first_token = max(own_s + ahead * in_line_s + under_way_s, total - self._gaps * gap)
        # The wait in that queue is about exponential, for those who meet one.
        chance = max(busy, min(1, ahead))
        late_ahead = min(others, ahead / chance * math.log(20 * chance)) if chance > 0.05 else 0
        late = first_token + max(0, late_ahead - ahead) * in_line_s
        total = first_token + self._gaps * gap
        return Service(first_token, late, gap, total, min(1, running * added_s / total))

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

    def _bunched(self, others: float, prompts_a_step: float, rounds: float | None) -> float:
        """Requests that were read in one step end in one step, so their clients come back in a bunch."""
        constants = self.cost.constants
        if rounds is None:
            return constants.pairing * max(0, min(1, others / 4, prompts_a_step - 1)) + constants.bunching * others
        bunch = min(others, constants.bunch_steps * prompts_a_step)
        return constants.rush_bunching * math.sqrt(bunch) / (1 + (rounds / constants.bunch_rounds) ** 2)

    def _room(self, decodes: float) -> float:
        return max(1, self.batch_tokens - decodes)

    def _prompt_steps(self, tokens: float, decodes: float) -> tuple[int, float]:
        steps, batch = self.prompt_batch(tokens, decodes)
        return steps, steps * self.cost.seconds(batch)
