"""Each engine's own options. `None` leaves the choice to the engine; a description names the real flag."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memsim.errors import InputError, unknown
from memsim.models.quants import CACHE_BYTES
from memsim.scenario.settings import Settings, Tokens, TokensOrZero, one_of


def _read_version(value: Any) -> str:
    version = str(value).strip().lower().removeprefix("v")
    if len(version) <= 30 and version.removeprefix("b")[:1].isdecimal():
        return version
    raise InputError(f"{version[:100]!r} is not a release number")


def _read_layer_count(value: Any) -> Any:
    return "all" if str(value).strip().lower() == "all" else value


def _read_shares(value: Any) -> Any:
    return value.replace("/", ",").split(",") if isinstance(value, str) else value


def _read_switch(value: Any) -> Any:
    return ("on" if value else "off") if isinstance(value, bool) else value


Version = Annotated[str, BeforeValidator(_read_version)]
LayerCount = Annotated[Annotated[int, Field(ge=0, le=100_000)] | Literal["all"], BeforeValidator(_read_layer_count)]
Shares = Annotated[tuple[Annotated[float, Field(ge=0, le=1e9)], ...], BeforeValidator(_read_shares)]
CacheType = Annotated[str, one_of("cache type", CACHE_BYTES)]
Switch = Annotated[str, one_of("setting", ("auto", "on", "off")), BeforeValidator(_read_switch)]
OLLAMA_CACHE_TYPES = ("f16", "q8_0", "q4_0")
VLLM_CACHE_TYPES = ("auto", "fp8", "fp8_e4m3", "fp8_e5m2", "bfloat16")
BACKENDS = ("cuda", "rocm", "vulkan", "metal", "sycl")


class Ollama(Settings):
    name: Literal["ollama"] = "ollama"
    version: Version | None = Field(None, description="The release of Ollama")
    num_ctx: Tokens | None = Field(None, description="num_ctx: the context of each request")
    num_parallel: int = Field(1, ge=1, le=256, description="OLLAMA_NUM_PARALLEL: requests served at once")
    num_gpu: LayerCount | None = Field(None, description="num_gpu: layers on the GPU")
    num_batch: int | None = Field(None, ge=1, le=65536, description="num_batch: prompt tokens computed at once")
    kv_cache_type: Annotated[str, one_of("cache type", OLLAMA_CACHE_TYPES)] = Field(
        "f16", description="OLLAMA_KV_CACHE_TYPE: how the KV cache is stored"
    )
    flash_attention: bool | None = Field(None, description="OLLAMA_FLASH_ATTENTION")
    use_mmap: bool | None = Field(None, description="use_mmap: map the file, so that weights can stay on the SSD")


class LlamaServer(Settings):
    name: Literal["llama-server"] = "llama-server"
    version: Version | None = Field(None, description="The release of llama.cpp")
    ctx_size: TokensOrZero | None = Field(None, description="--ctx-size: the context of all slots together")
    parallel: int | None = Field(None, ge=1, le=256, description="--parallel: slots, each serving one request")
    kv_unified: bool | None = Field(None, description="--kv-unified: the slots share one cache")
    n_gpu_layers: LayerCount | None = Field(None, description="--n-gpu-layers: layers on the GPU, counted from the end")
    n_cpu_moe: LayerCount | None = Field(None, description="--n-cpu-moe: layers whose experts stay in RAM")
    tensor_split: Shares | None = Field(None, description="--tensor-split: each GPU's share of the layers")
    split_mode: Annotated[str, one_of("split mode", ("layer", "tensor"))] = Field(
        "layer", description="--split-mode: GPUs take whole layers, or a slice of each"
    )
    cache_type_k: CacheType = Field("f16", description="--cache-type-k: how keys are stored")
    cache_type_v: CacheType = Field("f16", description="--cache-type-v: how values are stored")
    flash_attn: Switch = Field("auto", description="--flash-attn")
    ubatch_size: int = Field(512, ge=1, le=65536, description="--ubatch-size: prompt tokens computed at once")
    kv_offload: bool = Field(True, description="--kv-offload: keep each layer's cache on its GPU")
    mmap: bool = Field(True, description="--mmap or --load-mode: map the file, so that weights can stay on the SSD")
    swa_full: bool = Field(False, description="--swa-full: give sliding-window layers the whole context")
    fit_target: int = Field(1024, ge=0, le=2**24, description="--fit-target: MiB that --fit leaves free on each GPU")
    cache_ram: int = Field(8192, ge=0, le=2**24, description="--cache-ram: MiB of RAM for idle prompts")
    ctx_checkpoints: int = Field(32, ge=0, le=1024, description="--ctx-checkpoints: saved states a slot, in RAM")
    mmproj: bool = Field(False, description="--mmproj: load the vision projector")
    backend: Annotated[str, one_of("backend", BACKENDS)] | None = Field(None, description="The build of llama.cpp")


class Vllm(Settings):
    name: Literal["vllm"] = "vllm"
    version: Version | None = Field(None, description="The release of vLLM")
    max_model_len: Tokens | None = Field(None, description="--max-model-len: the longest request")
    tensor_parallel_size: int | None = Field(
        None, ge=1, le=1024, description="--tensor-parallel-size: GPUs that share each layer"
    )
    pipeline_parallel_size: int = Field(1, ge=1, le=1024, description="--pipeline-parallel-size: stages of layers")
    data_parallel_size: int = Field(1, ge=1, le=1024, description="--data-parallel-size: replicas")
    gpu_memory_utilization: float | None = Field(
        None, gt=0, le=1, description="--gpu-memory-utilization: the share of each GPU that vLLM takes"
    )
    kv_cache_dtype: Annotated[str, one_of("cache type", VLLM_CACHE_TYPES)] = Field(
        "auto", description="--kv-cache-dtype: how the KV cache is stored"
    )
    max_num_seqs: int | None = Field(None, ge=1, le=65536, description="--max-num-seqs: requests running at once")
    max_num_batched_tokens: Tokens | None = Field(None, description="--max-num-batched-tokens: tokens in one step")
    enforce_eager: bool = Field(False, description="--enforce-eager: no CUDA graphs")
    enable_prefix_caching: bool = Field(True, description="--enable-prefix-caching: reuse shared prompt prefixes")
    cpu_offload_gb: float = Field(0, ge=0, le=65536, description="--cpu-offload-gb: GiB of each GPU's weights in RAM")


Engine = Ollama | LlamaServer | Vllm
ENGINES: dict[str, type[Engine]] = {"ollama": Ollama, "llama-server": LlamaServer, "vllm": Vllm}


def engine_named(name: object) -> type[Engine]:
    if engine := ENGINES.get(str(name).strip().lower()):
        return engine
    raise unknown("engine", str(name), ENGINES)


def read_engine(value: object) -> Engine:
    """An engine from its name alone, or from its name and options."""
    if isinstance(value, Engine):
        return value
    options = dict(value) if isinstance(value, dict) else {"name": value}
    return engine_named(options.pop("name", "llama-server")).model_validate(options)
