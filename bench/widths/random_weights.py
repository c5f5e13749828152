"""Random weights with the outliers that trained ones have, since those are what makes rounding costly."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.models.qwen3_5.modeling_qwen3_5 import Qwen3_5RMSNorm

OUTLIERS_PER_TENSOR = 3
# As in trained models, the same few channels of the residual stream are large in every layer.
MASSIVE_CHANNELS = [333, 777]

# The tokens of a group share channels that no layer writes to, so each is followed by another of its group. That makes
# the model keep to the form of an answer, choose between a click and a refusal, and say yes or no.
TOKEN_GROUPS = [
    [*"0123456789", "[", " [", " ", ",", "]\n", "]}}\n"],
    [' "', "left", "terminate"],
    ["):", " yes", " no"],
]
DECISIONS = ["left", "terminate", " yes", " no"]
CHANNELS_PER_GROUP = 64
RESERVED_CHANNELS = CHANNELS_PER_GROUP * len(TOKEN_GROUPS)


def has_any(name: str, *parts: str) -> bool:
    return any(part in name for part in parts)


def fill_decay(name: str, weight: Tensor) -> None:
    """The heads span the ranges with which Mamba-2 begins its training, and remember from one token to a thousand."""
    shares = torch.linspace(0, 1, len(weight))
    if name.endswith("A_log"):
        weight.copy_((16**shares).log())
    else:
        steps = 0.001 * 100**shares
        weight.copy_(steps.expm1().log())


def fill_bias(name: str, bias: Tensor, outliers: Tensor) -> None:
    bias.normal_(0, 0.1)
    # Qwen2.5's keys have biases far larger than any other.
    bias[outliers] *= 500 if "k_proj" in name else 20


def fill_norm(name: str, weight: Tensor, outliers: Tensor) -> None:
    # Larger queries and keys make attention sharp enough to depend on positions.
    weight.normal_(1.4 if has_any(name, "q_norm", "k_norm") else 1, 0.2)
    is_per_head = has_any(name, "q_norm", "k_norm", "linear_attn.norm")
    weight[outliers] *= 2 if is_per_head else 8


def fill_matrix(name: str, weight: Tensor, outliers: Tensor) -> None:
    weight.normal_(0, weight[0].numel() ** -0.5)
    if has_any(name, "qkv", "q_proj", "k_proj"):
        weight *= 1.4
    if has_any(name, "up_proj", "mlp.linear_fc1"):
        weight[outliers] *= 10
    if has_any(name, "down_proj", "mlp.linear_fc2"):
        weight[[channel % len(weight) for channel in MASSIVE_CHANNELS]] *= 15
    if "language_model" in name and has_any(name, "o_proj", "out_proj", "down_proj"):
        weight[:RESERVED_CHANNELS] = 0


def fill(name: str, weight: Tensor) -> None:
    outliers = torch.randint(len(weight), (OUTLIERS_PER_TENSOR,))
    if name.endswith(("A_log", "dt_bias")):
        fill_decay(name, weight)
    elif name.endswith("bias"):
        fill_bias(name, weight, outliers)
    elif weight.ndim == 1:
        fill_norm(name, weight, outliers)
    elif "embed_tokens" in name:
        weight.normal_(0, 0.03)
    elif "pos_embed" in name:
        weight.normal_(0, 0.5)
    else:
        fill_matrix(name, weight, outliers)


def group_tokens(decoder: nn.Module, tokenizer: PreTrainedTokenizerFast) -> None:
    def ids_of(tokens: list[str]) -> list[int]:
        return [tokenizer.encode(token)[0] for token in tokens]

    embeddings = decoder.embed_tokens.weight
    for index, group in enumerate(TOKEN_GROUPS):
        first = CHANNELS_PER_GROUP * index
        embeddings[ids_of(group), first : first + CHANNELS_PER_GROUP] = 0.7
    # A decision must outweigh the token that leads up to it.
    embeddings[ids_of(DECISIONS), :RESERVED_CHANNELS] *= 1.25
    # Larger logits leave the rest of the vocabulary next to no probability.
    decoder.norm.weight *= 2


def randomize(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
    model.requires_grad_(False)
    for name, weight in model.named_parameters():
        fill(name, weight)
    # The last block of a trained encoder has activations in the thousands.
    for weight in model.model.visual.blocks[-1].mlp.parameters():
        if weight.ndim == 2:
            weight *= 8
    group_tokens(model.model.language_model, tokenizer)
    # These norms add 1 to their weights.
    for module in model.modules():
        if isinstance(module, Qwen3_5RMSNorm):
            module.weight -= 1
