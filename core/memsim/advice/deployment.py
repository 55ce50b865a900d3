"""What a deployment must achieve, and what it consists of."""

from dataclasses import dataclass

from memsim.advice.outcome import Outcome
from memsim.hardware.gpus import Gpu
from memsim.scenario import Vllm
from memsim.speed.result import Speed
from memsim.units import plural


@dataclass(frozen=True, slots=True)
class Targets:
    min_tok_s: float = 0  # For each request.
    max_ttft_ms: float | None = None  # The mean.

    def met(self, speed: Speed) -> bool:
        return self._allow(speed.decode_tok_s, speed.ttft_ms)

    def met_with_margin(self, speed: Speed) -> bool:
        """Even at the slow end of the likely ranges."""
        return self._allow(speed.ranges["decode_tok_s"][0], speed.ranges["ttft_ms"][1])

    def _allow(self, tok_s: float, ttft_ms: float) -> bool:
        return tok_s >= self.min_tok_s and (self.max_ttft_ms is None or ttft_ms <= self.max_ttft_ms)


@dataclass(frozen=True, slots=True)
class Deployment:
    replica: Outcome  # The busiest one, with its share of the users.
    replicas: int
    replicas_with_margin: int | None  # None if at the slow end even one user to a replica misses the targets.
    total_tok_s: float  # Of all the replicas.

    @property
    def speed(self) -> Speed:
        """Of the busiest replica."""
        assert self.replica.speed
        return self.replica.speed

    @property
    def width(self) -> int:
        """GPUs in a replica."""
        return len(self.replica.scenario.machine.gpus)

    @property
    def gpus(self) -> int:
        return self.replicas * self.width

    @property
    def gpus_with_margin(self) -> int | None:
        return self.replicas_with_margin and self.replicas_with_margin * self.width

    @property
    def shape(self) -> str:
        """As in "3 × TP 4"."""
        return f"{self.replicas:,} × {self._split()}"

    @property
    def shape_with_margin(self) -> str | None:
        return f"{self.replicas_with_margin:,} × {self._split()}" if self.replicas_with_margin else None

    @property
    def gpu(self) -> Gpu:
        return self.replica.scenario.machine.gpus[0]

    @property
    def format(self) -> str:
        scenario = self.replica.scenario
        small_cache = isinstance(scenario.engine, Vllm) and scenario.engine.kv_cache_dtype.startswith("fp8")
        return scenario.quant + " + FP8 cache" * small_cache

    def cost_per_million(self, price_per_gpu_hour: float) -> float:
        """Of output tokens, with their prompts included."""
        return price_per_gpu_hour * self.gpus / (self.total_tok_s * 3600) * 1e6

    def cost_on(self, gpu: Gpu, price_per_gpu_hour: float | None) -> float | None:
        """None unless the price is given, and is that of this deployment's GPU."""
        known = price_per_gpu_hour is not None and gpu.id == self.gpu.id
        return self.cost_per_million(price_per_gpu_hour or 0) if known else None

    def _split(self) -> str:
        engine = self.replica.scenario.engine
        if not isinstance(engine, Vllm):
            return plural(self.width, "GPU")
        stages = engine.pipeline_parallel_size
        return f"TP {engine.tensor_parallel_size}" + f" × PP {stages}" * (stages > 1)
