"""The computer."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from memsim.errors import InputError, unknown
from memsim.hardware.gpus import Gpu, find_gpu
from memsim.hardware.host import SSD_GB_S, channel_gb_s
from memsim.scenario.calibration import Correction
from memsim.scenario.settings import Settings, one_of

MOST_GPUS = 1024
System = Literal["linux", "windows", "macos"]


class GpuOverrides(Settings):
    """A catalogue device with some of its figures replaced."""

    id: str
    name: str | None = Field(None, min_length=1, max_length=100)
    memory_mib: int | None = Field(None, ge=256, le=2**24)
    free_mib: int | None = Field(None, ge=0, le=2**24)
    bandwidth_gb_s: float | None = Field(None, ge=1, le=1e6)
    fp16_tflops: float | None = Field(None, ge=0.01, le=1e6)
    fp16_fp32acc_tflops: float | None = Field(None, ge=0.01, le=1e6)
    fp8_tflops: float | None = Field(None, ge=0, le=1e6)
    pcie_gen: int | None = Field(None, ge=1, le=6)
    pcie_lanes: int | None = Field(None, ge=1, le=16)
    link_gb_s: float | None = Field(None, ge=0, le=1e6)


def _read_gpu(value: object) -> Gpu:
    if isinstance(value, Gpu):
        return value
    if not isinstance(value, dict):
        return find_gpu(str(value))
    overrides = GpuOverrides.parse(value)
    gpu = replace(find_gpu(overrides.id), **overrides.model_dump(exclude={"id"}, exclude_none=True))
    if gpu.free_mib and gpu.free_mib > gpu.memory_mib and not gpu.unified:
        raise InputError(f"free_mib {gpu.free_mib} is more than the card's {gpu.memory_mib} MiB; set memory_mib too")
    return gpu


def _write_gpu(gpu: Gpu) -> Any:
    listed = vars(find_gpu(gpu.id))
    overrides = {name: value for name, value in vars(gpu).items() if value != listed[name]}
    return {"id": gpu.id, **overrides} if overrides else gpu.id


def _read_ram_type(text: str) -> str:
    ram_type = "-".join(text.upper().split())
    channel_gb_s(ram_type)
    return ram_type


def _read_ssd(value: Any) -> Any:
    if not isinstance(value, str) or value.replace(".", "", 1).isdigit():
        return value
    if value.lower() in SSD_GB_S:
        return value.lower()
    raise unknown("SSD", value, SSD_GB_S)


class Machine(Settings):
    gpus: tuple[Annotated[Gpu, PlainValidator(_read_gpu), PlainSerializer(_write_gpu)], ...] = ()
    ram_gib: float = Field(32, ge=1, le=65536)
    ram_type: Annotated[str, AfterValidator(_read_ram_type)] = "DDR5-5600"
    ram_channels: int = Field(2, ge=1, le=48)
    cpu_cores: int = Field(8, ge=1, le=1024)
    ssd: Annotated[
        Annotated[float, Field(ge=0.01, le=1000)] | Literal["sata", "nvme-gen3", "nvme-gen4", "nvme-gen5"],
        BeforeValidator(_read_ssd),
    ] = "nvme-gen4"
    os: Annotated[System, one_of("system", get_args(System))] | None = None
    calibration: tuple[Correction, ...] | None = Field(None, min_length=1, max_length=256)

    @model_validator(mode="after")
    def _check_gpus(self) -> Self:
        if len(self.gpus) > MOST_GPUS:
            raise InputError(f"at most {MOST_GPUS} GPUs, not {len(self.gpus)}")
        for gpu in self.gpus:
            if gpu.unified and len(self.gpus) > 1:
                raise InputError(f"{gpu.name} shares the machine's RAM, so it must be the only GPU")
        return self

    @property
    def unified(self) -> bool:
        return bool(self.gpus) and self.gpus[0].unified

    @property
    def system(self) -> System:
        """`os`, with its default filled in."""
        return self.os or ("macos" if self.gpus and self.gpus[0].vendor == "Apple" else "linux")

    @property
    def ram_gb_s(self) -> float:
        return self.gpus[0].bandwidth_gb_s if self.unified else channel_gb_s(self.ram_type) * self.ram_channels

    @property
    def ssd_gb_s(self) -> float:
        return SSD_GB_S[self.ssd] if isinstance(self.ssd, str) else self.ssd
