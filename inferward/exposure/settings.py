"""Compare one flag, variable or key of the model's configuration with what a condition asks."""

import json

from inferward.domain.component import Component, title
from inferward.domain.condition import Comparison, Setting, Source
from inferward.domain.deployment import Deployment
from inferward.domain.launch import REDACTED, Value
from inferward.domain.missing import Missing


def check_setting(setting: Setting, deployment: Deployment, component: Component) -> bool | Missing:
    value = _look_up(setting, deployment, component)
    if isinstance(value, Missing):
        return value
    if value is None:
        value = setting.default
    if value is None:
        if setting.source is Source.CONFIG and setting.comparison is not Comparison.SET:
            # The model's class has a default of its own, which config.json need not repeat.
            return Missing(f"the model's {setting.name}", "state it in the model's config.json")
        return False
    if value == REDACTED and setting.comparison is not Comparison.SET:
        return Missing(f"the value of {setting.name}, which is secret", "check it yourself")
    operands = [operand.casefold() for operand in setting.operands]
    match setting.comparison:
        case Comparison.SET:
            if setting.source is Source.ENV:
                return value != ""
            return value is not False and value not in ("", "false", [], {})
        case Comparison.IS:
            items = value if isinstance(value, list) else [value]
            return any(_same(_text(item), operand) for item in items for operand in operands)
        case Comparison.CONTAINS:
            return any(operand in _text(value) for operand in operands)
    number = _number(_text(value))
    if number is None:
        return Missing(f"the number in {setting.name}", "set it to a plain number")
    if setting.comparison is Comparison.ABOVE:
        return number > float(operands[0])
    return number % float(operands[0]) == 0


def _look_up(setting: Setting, deployment: Deployment, component: Component) -> Value | Missing:
    launch = deployment.launch
    name, *keys = setting.name.split(".")
    value: Value | Missing
    match setting.source:
        case Source.ENV:
            return launch.env.get(setting.name)
        case Source.PYTHON_FLAG:
            return launch.python_flags.get(setting.name)
        case Source.CONFIG:
            config = deployment.model.config
            if isinstance(config, Missing):
                return config
            text = config.get("text_config")
            value = config.get(name, text.get(name) if isinstance(text, dict) else None)
        case Source.FLAG:
            if component.is_engine and launch.program and launch.program.engine != component.name:
                return Missing(
                    f"the settings that {title(launch.program.engine)} gives its "
                    f"{title(component.name)}",
                    "check them in that server's own configuration",
                )
            value = launch.flags.get(name)
    for key in keys:
        if isinstance(value, Missing) or value is None:
            break
        if not isinstance(value, dict):
            return Missing(f"the structure of {name}", "write it as a JSON object")
        value = value.get(key)
    return value


def _text(value: Value) -> str:
    return (value.strip() if isinstance(value, str) else json.dumps(value)).casefold()


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _same(left: str, right: str) -> bool:
    return left == right or (_number(left) is not None and _number(left) == _number(right))
