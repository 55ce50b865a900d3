"""The five jobs that the design starts from."""

from memsim.scenario import Scenario


def scenario(model, gpus, ram_gib=64, quant=None, workload=None, **engine):
    machine = {"gpus": gpus, "ram_gib": ram_gib}
    return Scenario.parse(
        {"model": model, "quant": quant, "machine": machine, "engine": engine, "workload": workload or {}}
    )


TWO_CHATS = scenario(
    "Qwen/Qwen3.5-35B-A3B", ["rtx-3070-ti-laptop"], workload={"concurrency": 2}, ctx_size=131072, parallel=2
)
MANY_USERS = scenario(
    "meta-llama/Llama-3.3-70B-Instruct",
    ["h100-sxm-80"],
    workload={"concurrency": 200, "prompt_tokens": 8192},
    name="vllm",
)
TWO_CARDS = scenario("openai/gpt-oss-120b", ["rtx-3090", "rtx-3060"], 128, ctx_size=32768)
MAC = scenario("qwen3:14b", ["m4-pro-20"], 48, ctx_size=32768)
SPLIT = scenario("qwen3:14b", ["rtx-3060"], name="ollama", num_ctx=32768, num_parallel=2)
