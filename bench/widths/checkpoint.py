"""checkpoint.py NAME FOLDER: writes a random model of real widths, in the form in which Qwen publishes its own."""

import json
import sys
from pathlib import Path

import torch
from configs import CONFIGS
from qwen_tokenizer import qwen_tokenizer
from random_weights import randomize
from transformers import AutoModelForImageTextToText, PreTrainedConfig
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD


def preprocessor_settings(config: PreTrainedConfig) -> dict[str, object]:
    has_clip_colours = config.model_type == "qwen2_5_vl"
    return {
        "image_mean": OPENAI_CLIP_MEAN if has_clip_colours else [0.5] * 3,
        "image_std": OPENAI_CLIP_STD if has_clip_colours else [0.5] * 3,
        "patch_size": config.vision_config.patch_size,
    }


def main(name: str, folder: Path) -> None:
    torch.manual_seed(1)
    config = CONFIGS[name]
    tokenizer = qwen_tokenizer(config.model_type)
    # On the meta device Transformers spends no time on initial weights of its own.
    with torch.device("meta"):
        model = AutoModelForImageTextToText.from_config(config)
    model.to_empty(device="cpu")
    model.tie_weights()
    randomize(model, tokenizer)

    model.bfloat16().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor_settings(config)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
