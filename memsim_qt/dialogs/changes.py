"""What a pasted text changed, in the words of the side panel."""

from memsim.estimate import Estimate
from memsim_qt.controls.engines import ENGINE_CONTROLS, ENGINE_TITLES
from memsim_qt.controls.gpus import FIGURES, describe_gpus, overrides
from memsim_qt.controls.machine_status import calibrated_devices
from memsim_qt.controls.shared import MACHINE, WORKLOAD


def changes(before: Estimate, after: Estimate) -> list[tuple[str, str, str]]:
    """Each setting's name, what it was and what it is. Another engine's options have no earlier value."""
    old, new = _settings(before), _settings(after)
    return [
        (key[1], old[key][1] if key in old else "–", shown)
        for key, (value, shown, is_default) in new.items()
        if (value != old[key][0] if key in old else not is_default)
    ]


def _settings(now: Estimate) -> dict[tuple[str, str], tuple[object, str, bool]]:
    """By part and label: the value, how it is shown, and whether it is the default."""
    scenario, engine = now.scenario, now.scenario.engine.name
    gpus = describe_gpus(scenario.machine)
    calibrated = scenario.machine.calibration
    settings: dict[tuple[str, str], tuple[object, str, bool]] = {
        ("", "Engine"): (engine, ENGINE_TITLES[engine], False),
        ("", "Model"): (scenario.model, scenario.model.name, False),
        ("", "Quant"): (scenario.quant, scenario.quant, False),
        ("", "Weights"): (
            scenario.weights_gib,
            f"{scenario.weights_gib:.2f} GiB" if scenario.weights_gib else "estimated",
            False,
        ),
        ("", "GPUs"): (gpus, gpus, False),
        ("", "Calibration"): (calibrated, calibrated_devices(scenario.machine) if calibrated else "none", False),
    }
    for index, gpu in enumerate(scenario.machine.gpus):
        for field in ("memory_mib", "free_mib"):
            size = getattr(gpu, field)
            shown = "the usual" if size is None else f"{size:,} MiB"
            settings["", f"GPU {index} {FIGURES[field].lower()}"] = (size, shown, field not in overrides(gpu))
    for part, values, controls in (
        ("machine", scenario.machine, MACHINE),
        (engine, scenario.engine, ENGINE_CONTROLS[engine]),
        ("workload", scenario.workload, WORKLOAD),
    ):
        for control in controls:
            option = control.current(values, now)
            is_default = option.value == type(values).model_fields[control.field].default
            settings[part, control.label.replace("K, V", "K")] = (option.value, option.label, is_default)
    return settings
