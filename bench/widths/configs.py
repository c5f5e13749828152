"""Transformers' configurations of models that are as wide as the published ones, but have only a few layers."""

from typing import Any

from transformers import PreTrainedConfig, Qwen2_5_VLConfig, Qwen3_5Config, Qwen3VLConfig

Settings = dict[str, Any]

# Every model here has Qwen2's vocabulary, so Qwen3.5 cannot keep the ids that it has by default.
VISION_TOKENS = {
    "vision_start_token_id": 151652,
    "vision_end_token_id": 151653,
    "image_token_id": 151655,
    "video_token_id": 151656,
}


def decoder(*, width: int, hidden: int, heads: int, key_heads: int, layers: int) -> Settings:
    return {
        "hidden_size": width,
        "intermediate_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "num_hidden_layers": layers,
        "head_dim": 128,
        "vocab_size": 151936,
        "bos_token_id": 151643,
        "eos_token_id": 151645,
        "rms_norm_eps": 1e-6,
    }


def encoder(*, width: int, hidden: int, heads: int, blocks: int) -> Settings:
    return {"hidden_size": width, "intermediate_size": hidden, "num_heads": heads, "depth": blocks}


def joined(kind: type[PreTrainedConfig], text: Settings, vision: Settings) -> PreTrainedConfig:
    vision = vision | {"out_hidden_size": text["hidden_size"]}
    return kind(text_config=text, vision_config=vision, tie_word_embeddings=True, **VISION_TOKENS)


def qwen2_5_vl(text: Settings, vision: Settings) -> PreTrainedConfig:
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]}
    # As in the real encoder, the last of every few blocks attends over the whole image.
    period = min(8, vision["depth"] // 2)
    full = list(range(period - 1, vision["depth"], period))
    return joined(Qwen2_5_VLConfig, text | {"rope_parameters": rope}, vision | {"fullatt_block_indexes": full})


def qwen3_vl(text: Settings, vision: Settings) -> PreTrainedConfig:
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [24, 20, 20], "mrope_interleaved": True}
    # llama.cpp cannot add a deepstack block's features to the decoder's last layer.
    deepstack = list(range(text["num_hidden_layers"] - 1))
    vision = vision | {"num_position_embeddings": 2304, "deepstack_visual_indexes": deepstack}
    return joined(Qwen3VLConfig, text | {"rope_parameters": rope}, vision)


def qwen3_5(text: Settings, vision: Settings) -> PreTrainedConfig:
    layers = range(text["num_hidden_layers"])
    text = text | {
        "vocab_size": 248320,
        "head_dim": 256,
        "layer_types": ["full_attention" if layer % 4 == 3 else "linear_attention" for layer in layers],
        "linear_num_key_heads": 16,
        "linear_num_value_heads": 16,
        "linear_key_head_dim": 128,
        "linear_value_head_dim": 128,
        "linear_conv_kernel_dim": 4,
        "rope_parameters": {
            "rope_type": "default",
            "rope_theta": 1e7,
            "mrope_section": [11, 11, 10],
            "mrope_interleaved": True,
            "partial_rotary_factor": 0.25,
        },
    }
    return joined(Qwen3_5Config, text, vision | {"num_position_embeddings": 2304})


CONFIGS = {
    "qwen3-vl-2b": qwen3_vl(
        decoder(width=2048, hidden=6144, heads=16, key_heads=8, layers=4),
        encoder(width=1024, hidden=4096, heads=16, blocks=4),
    ),
    # This has the 8B's encoder, whose heads are 72 wide, and the 4B's decoder, whose heads together are wider than it.
    "qwen3-vl-8b-4b": qwen3_vl(
        decoder(width=2560, hidden=9728, heads=32, key_heads=8, layers=2),
        encoder(width=1152, hidden=4304, heads=16, blocks=4),
    ),
    "qwen2.5-vl-3b": qwen2_5_vl(
        decoder(width=2048, hidden=11008, heads=16, key_heads=2, layers=2),
        encoder(width=1280, hidden=3420, heads=16, blocks=4),
    ),
    # The conversion's error adds up over the blocks, so the encoder that suffers most is also tried at its full depth.
    "qwen2.5-vl-3b-deep": qwen2_5_vl(
        decoder(width=2048, hidden=11008, heads=16, key_heads=2, layers=2),
        encoder(width=1280, hidden=3420, heads=16, blocks=32),
    ),
    "qwen3.5-0.8b": qwen3_5(
        decoder(width=1024, hidden=3584, heads=8, key_heads=2, layers=4),
        encoder(width=768, hidden=3072, heads=12, blocks=4),
    ),
    "qwen3.5-2b": qwen3_5(
        decoder(width=2048, hidden=6144, heads=8, key_heads=2, layers=4),
        encoder(width=1024, hidden=4096, heads=16, blocks=4),
    ),
}
