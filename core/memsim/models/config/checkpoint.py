"""What a config says of its checkpoint beyond the text model's shape: its format, and its vision tower."""

from memsim.models.config.fields import MOST_LAYERS, MOST_WIDTH, Fields
from memsim.models.model import Role

_METHODS = ("awq", "gptq", "fp8", "fp4", "compressed-tensors", "modelopt")
_MODULES = {
    Role.ATTENTION: ("self_attn",),
    Role.FEED_FORWARD: ("shared_expert.", "shared_expert*", "shared_experts"),
}


def native_quant(config: Fields) -> str:
    scheme = config.section("quantization_config")
    method = " ".join(scheme.text(key) for key in ("quant_method", "quant_algo", "format")).upper()
    bits, kind = _bits(_narrowest(scheme)), _narrowest(scheme).text("type")
    if named := next((quant for quant in ("MXFP4", "NVFP4", "FP8", "AWQ") if quant in method), None):
        return named
    if bits <= 4 or scheme.flag("load_in_4bit"):
        return "NVFP4" if kind == "float" else "GPTQ"
    if bits <= 8 or scheme.flag("load_in_8bit"):
        return "FP8" if kind == "float" else "INT8"
    return "FP16" if config.text("torch_dtype", "dtype") == "float16" else "BF16"


def format_caveat(config: Fields) -> str | None:
    scheme = config.section("quantization_config")
    method = (scheme.text("quant_method") or scheme.text("quant_algo"))[:40].lower()
    if not scheme.values or any(known in method for known in _METHODS):
        return None
    named = f"the quantisation {method!r}" if method else "which quantisation its config means"
    return f"MemSim doesn't know {named}, and takes it for {native_quant(config)}."


def native_group_size(config: Fields) -> int:
    weights = _narrowest(config.section("quantization_config"))
    if weights.values.get("group_size") == -1:  # One scale for a whole row.
        return MOST_WIDTH
    return weights.count("group_size", default=128)


def _narrowest(scheme: Fields) -> Fields:
    """The settings of the weights with fewest bits, where a checkpoint mixes several."""
    groups = scheme.section("config_groups")
    return min([scheme, *(groups.section(name).section("weights") for name in groups.values)], key=_bits)


def _bits(weights: Fields) -> int:
    return weights.count("num_bits", "bits", default=16)


def native_types(config: Fields) -> tuple[tuple[Role, str], ...]:
    scheme = config.section("quantization_config")
    exempt = [str(name) for name in scheme.items("ignore", "modules_to_not_convert") if "vision" not in str(name)]
    types = {role: "BF16" for role, modules in _MODULES.items() if _exempts_all(exempt, modules, config.layers)}
    if native_quant(config) == "MXFP4" or "fp4" in (config.text("expert_dtype"), scheme.text("expert_dtype")):
        types[Role.EXPERTS] = "MXFP4"
    return tuple(types.items())


def _exempts_all(exempt: list[str], modules: tuple[str, ...], layers: int) -> bool:
    """Whether the list covers these modules by one pattern, or by naming them in most layers."""
    names = [name for name in exempt if any(module in name for module in modules) and "norm" not in name]
    by_pattern = any("*" in name and not any(map(str.isdigit, name)) for name in names)
    return by_pattern or sum(name.endswith(("*", "q_proj", "down_proj")) for name in names) >= layers / 2


def vision_params(config: Fields) -> int:
    """A plain vision transformer and a two-matrix projector of the stated sizes."""
    tower = config.section("vision_config")
    depth = tower.count("depth", "num_hidden_layers", "vt_num_hidden_layers", default=0, most=MOST_LAYERS)
    width = tower.count("vt_hidden_size", "hidden_size", default=0)
    hidden = tower.count("vt_intermediate_size", "intermediate_size", default=4 * width)
    merged = width * tower.count("spatial_merge_size", "merge_size", default=1, most=16) ** 2
    matrices = 3 if tower.text("hidden_act") == "silu" else 2  # SiLU comes with a gate.
    return depth * (4 * width * width + matrices * width * hidden) + merged * (merged + config.width)
