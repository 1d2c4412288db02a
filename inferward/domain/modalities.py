"""Which kinds of media a model takes."""

from inferward.domain.missing import Missing
from inferward.domain.model import Model

MODALITIES = ("image", "video", "audio")


def takes(model: Model, modality: str) -> bool | Missing:
    """Whether the model takes `image`, `video` or `audio` input, or `any` of them."""
    if isinstance(model.config, Missing):
        return model.config
    keys = {"image": "vision_config", "video": "video_token_id", "audio": "audio_config"}
    if any(keys[kind] in model.config for kind in MODALITIES if modality in (kind, "any")):
        return True
    return Missing("the media that this architecture takes", "name it in a rule of your own")
