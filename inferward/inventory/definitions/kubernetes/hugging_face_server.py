"""KServe's Hugging Face server, which runs vLLM's engine and takes its flags."""

from dataclasses import replace

from inferward.domain.missing import Missing
from inferward.inventory.definitions.kubernetes.kserve import MAIN, MODELS
from inferward.inventory.definitions.kubernetes.template import PodTemplate
from inferward.inventory.launch.shell.state import Field, Part, fields_of
from inferward.inventory.workloads.workload import Workload

#: Its own names for vLLM's flags.
_RENAMED = {
    "--model_id": "--model",
    "--model_dir": "--model",
    "--model_name": "--served-model-name",
    "--model_revision": "--revision",
    "--max_length": "--max-model-len",
    "--http_port": "--port",
}
_OPEN = Missing(
    "the settings that KServe's Hugging Face server gives vLLM", "use KServe's vLLM runtime"
)
_NOTE = (
    "KServe's Hugging Face server answers HTTP here, and runs vLLM inside it where that supports "
    "the model. Its arguments are shown as those of `vllm serve`."
)


def as_vllm(workload: Workload, template: PodTemplate) -> Workload:
    """Any other workload is returned as it is."""
    invocation, reference = workload.invocation, workload.image.reference
    is_format = template.annotations.get("modelFormat") == "huggingface"
    is_server = "huggingfaceserver" in reference if reference else is_format
    if not is_server or workload.origin.container != MAIN or invocation.entrypoint:
        return workload
    arguments = invocation.arguments or ()
    if "--backend huggingface" in " ".join(e.word.text for e in arguments).replace("=", " "):
        return workload
    renamed = tuple(map(_renamed, arguments))
    has_model = any(each.word.text.partition("=")[0] == "--model" for each in renamed)
    invocation = replace(
        invocation,
        entrypoint=fields_of(["vllm", "serve", *([] if has_model else [MODELS])]),
        arguments=renamed,
        open_flags=invocation.open_flags or _OPEN,
    )
    return replace(workload, invocation=invocation, engine="vllm", notes=(*workload.notes, _NOTE))


def _renamed(argument: Field) -> Field:
    first, *rest = argument.text
    name, equals, value = first.text.partition("=")
    if first.missing or name not in _RENAMED:
        return argument
    return argument._replace(text=(Part(_RENAMED[name] + equals + value), *rest))
