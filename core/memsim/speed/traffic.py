"""A workload's clients against one replica: waiting for a slot, preemption, and the start and end of a run."""

import math
from typing import NamedTuple

from memsim.scenario import Workload
from memsim.speed.crowd import crowd_met
from memsim.speed.service import Server, Service


class Traffic(NamedTuple):
    """Seconds; means over all requests."""

    queue: float  # The part of `first_token` spent waiting for a slot.
    first_token: float
    late_first_token: float  # The 95th percentile.
    token_gap: float
    requests_s: float
    running: float  # What a request shares its steps with, itself included.
    prompts_share: float
    stalled: float = 0  # The part of `token_gap` spent preempted.


class Clients:
    def __init__(self, server: Server, count: float, workload: Workload, slots: int, pool_bound: bool) -> None:
        """`pool_bound`: room in a paged pool, not a count of slots, is what limits the requests that run."""
        self._server, self._count, self._think_s, self._slots = server, count, workload.think_s, slots
        request, constants = server.request, server.cost.constants
        self._rounds = workload.requests / workload.concurrency if workload.requests else math.inf
        self._arrival_s = server.arrival_s
        self._services: dict[float, Service] = {}
        # Replies outgrow a full pool, and the newest request is set aside and computed again.
        self._preemption = constants.preemption * request.output / request.length if pool_bound and slots > 1 else 0

    def endless(self) -> Traffic:
        crowd = crowd_met(self._count, self._slots, self._think_s, lambda running: self._steady(running).total)
        service = self._steady(crowd.running)
        full = self._steady(self._slots) if crowd.queued and crowd.running < self._slots else service
        turn_s = full.total / self._slots
        queue = crowd.queued * turn_s
        if crowd.queued:  # No queue makes the server faster than it is when full.
            queue = max(queue, self._count * turn_s - self._think_s - self._arrival_s - service.total)
        # Preempted requests are in the same queue, so part of its wait falls in the middle of replies.
        gaps = self._server.request.output - 1
        stalled_s = min(queue / 2, self._preemption * gaps * service.token_gap)
        gap = service.token_gap + stalled_s / max(1, gaps)
        queue, serving_s = queue - stalled_s, service.total + stalled_s
        first_token = self._arrival_s + queue + service.first_token
        spread = math.hypot((crowd.late_queued - crowd.queued) * turn_s, service.late_first_token - service.first_token)
        rate = self._count / (self._think_s + self._arrival_s + queue + serving_s)
        return Traffic(
            queue,
            first_token,
            first_token + spread,
            gap,
            rate,
            crowd.running,
            service.prompts_share,
            gap - service.token_gap,
        )

    def finite(self, requests: float) -> Traffic:
        """The clients start together. The first wave fills the slots, and the last has no others behind it."""
        clients, steady = self._count, self.endless()
        wave = min(clients, self._slots)
        first = self._server.together(wave)
        wave_s = self._steady(wave).total
        held_back, later = clients - wave, requests - clients
        last_wave = (requests - wave - 1) % wave + 1 if requests > wave else 0
        middle = requests - wave - last_wave
        last = self._server.together(max(1, last_wave)) if last_wave else first

        whole_waves, rest = divmod(held_back, wave)
        held_back_queue = wave_s * (whole_waves + 1) * (whole_waves * wave / 2 + rest)
        # Each gets the slot of one in the first wave, in turn, so they keep that wave's spacing.
        opening = clients * (self._arrival_s + first.first_token) + held_back_queue
        first_token = (opening + later * steady.first_token) / requests
        late = self._late_first_token(first, wave_s, steady, requests)
        queued_at_start = min(held_back, middle)
        # Requests that are read in one step end in one step, and those waiting for their slots do the same.
        in_step = wave + queued_at_start * min(1, self._server.batch_tokens / (wave * self._server.request.prompt))
        out_of_step = requests - in_step - last_wave
        gap = (in_step * first.token_gap + out_of_step * steady.token_gap + last_wave * last.token_gap) / requests

        duration = self._arrival_s + first.total + queued_at_start * wave_s / wave
        duration += (middle - queued_at_start) / steady.requests_s
        if last_wave:
            duration += last.total + (self._think_s if later else 0)
        # No client can be in two requests at once.
        duration = max(duration, requests * (first_token + (self._server.request.output - 1) * gap) / clients)
        queue = (held_back_queue + later * steady.queue) / requests
        running = (wave * wave + middle * steady.running + last_wave * last_wave) / requests
        share = first.prompts_share if requests == wave else steady.prompts_share
        return Traffic(
            queue,
            first_token,
            max(first_token, late),
            gap,
            requests / duration,
            max(1, running),
            share,
            steady.stalled * out_of_step / requests,
        )

    def _late_first_token(self, first: Service, wave_s: float, steady: Traffic, requests: float) -> float:
        """The opening rush holds the slowest requests, if it is more than one in twenty of them."""
        wave = min(self._count, self._slots)
        rank = math.ceil(self._count - 0.05 * requests)
        if rank <= 0:
            return steady.late_first_token
        waves_before, place = divmod(rank - 1, wave)
        earliest = max(0, 2 * first.first_token - first.late_first_token)
        within_wave = earliest + (first.late_first_token - earliest) * min(1, (place + 1) / (0.95 * wave))
        rush = self._arrival_s + waves_before * wave_s + within_wave
        return max(rush, steady.late_first_token) if requests > self._count else rush

    def _steady(self, running: float) -> Service:
        if running not in self._services:
            # In a full server a request starts when another ends, whenever it was sent.
            think_s = self._think_s * min(1, max(0, self._slots - running))
            self._services[running] = self._server.steady(running, think_s, self._rounds)
        return self._services[running]
