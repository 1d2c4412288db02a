import json
import subprocess
import sys
from pathlib import Path

import pytest

from inferward.domain.missing import Missing
from inferward.domain.modalities import MODALITIES, takes
from inferward.domain.model import NO_CONFIG, Model

SCRIPT = Path(__file__).parents[2] / "scripts" / "vllm_architectures.py"
ENCODER = {"hidden_size": 1024}


def answers(config):
    """For image, video, audio and any: y(es), n(o) or ? (not known)."""
    found = (takes(Model(config=config), kind) for kind in (*MODALITIES, "any"))
    return "".join("?" if isinstance(answer, Missing) else "ny"[answer] for answer in found)


@pytest.mark.parametrize(
    ("architecture", "expected"),
    [
        ("LlamaForCausalLM", "nnnn"),
        ("Gemma3ForCausalLM", "nnnn"),
        ("LlavaForConditionalGeneration", "ynny"),
        ("MllamaForConditionalGeneration", "ynny"),  # since dropped from vLLM
        ("Qwen2_5_VLForConditionalGeneration", "yyny"),
        ("KimiK25ForConditionalGeneration", "yyny"),
        ("Phi4MMForCausalLM", "ynyy"),
        ("Qwen2_5OmniModel", "yyyy"),
        ("WhisperForConditionalGeneration", "nnyy"),
        ("UnheardOfForCausalLM", "????"),
    ],
)
def test_architecture_decides_the_media(architecture, expected):
    assert answers({"architectures": [architecture]}) == expected


@pytest.mark.parametrize(
    ("architecture", "keys", "expected"),
    [
        ("QWenLMHeadModel", {}, "nnnn"),
        ("QWenLMHeadModel", {"visual": ENCODER}, "y??y"),
        ("ChatGLMModel", {}, "nnnn"),
        ("ChatGLMModel", {"vision_config": ENCODER}, "y??y"),
        ("DeepseekV4ForCausalLM", {"vision_n_layers": 0}, "nnnn"),
        ("DeepseekV4ForCausalLM", {"vision_n_layers": 24}, "y??y"),
        ("MiMoV2ForCausalLM", {"vision_config": ENCODER, "audio_config": ENCODER}, "y?yy"),
        ("LlamaForCausalLM", {"vision_config": None}, "nnnn"),
        ("Qwen2ForCausalLM", {"image_token_id": 151655}, "nnnn"),
        ("LlavaForConditionalGeneration", {"vision_config": {}}, "ynny"),
        ("UnheardOfForCausalLM", {"audio_config": {}}, "??yy"),
    ],
)
def test_encoder_in_the_config_adds_its_medium(architecture, keys, expected):
    assert answers({"architectures": [architecture], **keys}) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["LlamaForCausalLM", "WhisperForConditionalGeneration"], "nnyy"),
        (["LlamaForCausalLM", "UnheardOfForCausalLM"], "????"),
        ([], "????"),
        ("LlamaForCausalLM", "????"),
        (None, "????"),
    ],
)
def test_only_a_list_of_known_names_rules_a_medium_out(names, expected):
    assert answers({"architectures": names}) == expected


def test_model_without_a_config_asks_for_it():
    assert takes(Model(), "image") == NO_CONFIG


REGISTRY = """
_MODELS = {
    "Text": ("made_up", "Text"),
    "Omni": ("made_up", "Omni"),
    "Child": ("made_up", "Child"),
    "Legacy": ("made_up", "Legacy"),
    "Opaque": ("made_up", "Opaque"),
}
"""
MODELS = """
from .base import Info as VisionInfo

class Text: ...

class OmniInfo(VisionInfo):
    def get_supported_mm_limits(self):
        return {**super().get_supported_mm_limits(), "audio": None}

@MULTIMODAL_REGISTRY.register_processor(Processor, info=OmniInfo)
class Omni: ...

class Child(Omni): ...

@MULTIMODAL_REGISTRY.register_image_input_mapper()
class Legacy: ...

@MULTIMODAL_REGISTRY.register_processor(Processor, info=Elsewhere)
class Opaque: ...
"""
BASE = """
class Info:
    def get_supported_mm_limits(self):
        return {"vision_chunk": None}
"""


def test_script_follows_inheritance_and_leaves_out_what_it_cannot_settle(tmp_path):
    models = tmp_path / "vllm" / "model_executor" / "models"
    models.mkdir(parents=True)
    for name, text in {"registry": REGISTRY, "made_up": MODELS, "base": BASE}.items():
        (models / f"{name}.py").write_text(text)
    assert json.loads(subprocess.check_output([sys.executable, SCRIPT, tmp_path])) == {
        "audio image video": ["Child", "Omni"],
        "image": ["Legacy"],
        "text": ["Text"],
    }
