"""TGI's launcher takes each flag from a variable of the same name too."""

from dataclasses import replace

from inferward.domain.launch import Options
from inferward.inventory.launch.flag_values import guessed
from inferward.inventory.launch.words import ParsedFlags

#: HOSTNAME is left out, since every container has one.
_FLAGS = (
    "model-id revision validation-workers sharded num-shard quantize speculate dtype "
    "kv-cache-dtype trust-remote-code max-concurrent-requests max-best-of max-stop-sequences "
    "max-top-n-tokens max-input-tokens max-input-length max-total-tokens waiting-served-ratio "
    "max-batch-prefill-tokens max-batch-total-tokens max-waiting-tokens max-batch-size "
    "cuda-graphs port prometheus-port shard-uds-path master-addr master-port "
    "huggingface-hub-cache weights-cache-override disable-custom-kernels cuda-memory-fraction "
    "rope-scaling rope-factor json-output otlp-endpoint otlp-service-name cors-allow-origin "
    "api-key watermark-gamma watermark-delta ngrok ngrok-authtoken ngrok-edge "
    "tokenizer-config-path disable-grammar-support max-client-batch-size lora-adapters "
    "usage-stats payload-limit enable-prefill-logprobs graceful-termination-timeout"
).split()


def variable_of(flag: str) -> str:
    return flag.upper().replace("-", "_")


def with_variables(parsed: ParsedFlags, env: Options) -> ParsedFlags:
    flags = parsed.flags
    values, doubted = dict(flags.values), dict(flags.doubted)
    for flag in _FLAGS:
        variable = variable_of(flag)
        if flag not in values and variable in env.values:
            why = env.doubted.get(variable) or flags.rest
            text = str(env.values[variable])
            values[flag] = text if why else guessed(text)
            doubted |= {flag: why} if why else {}
    return replace(parsed, flags=Options(values, doubted, flags.rest or env.rest))
