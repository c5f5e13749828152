"""log_probs.py CHECKPOINT MODEL PROJECTOR: writes the log-probabilities that Transformers gives to the ten digits.

It reads a JSON list of jobs from its standard input. reference.ts describes them, and the files that they name.
"""

import copy
import json
import sys
from pathlib import Path
from typing import Any

import torch
from dequantized import load_matrices
from PIL import Image
from prompt import prompt_text
from shuffles import permutation
from torch import Tensor
from transformers import AutoModelForImageTextToText, BatchEncoding, DynamicCache, PreTrainedTokenizerFast
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import Qwen2VLImageProcessorPil

Job = dict[str, Any]

PATCHES_PER_TOKEN = 4


class Reference:
    def __init__(self, checkpoint: Path, gguf_files: list[str]) -> None:
        self.model = AutoModelForImageTextToText.from_pretrained(checkpoint, dtype=torch.float32)
        for path in gguf_files:
            load_matrices(self.model, path)
        self.tokenizer = PreTrainedTokenizerFast.from_pretrained(checkpoint)
        settings = json.loads((checkpoint / "preprocessor_config.json").read_text())
        self.processor = Qwen2VLImageProcessorPil(do_resize=False, **settings)

    def read_image(self, ids: Tensor, grid: Tensor, features: object, seed: int | None) -> DynamicCache:
        """Runs the prompt up to the image's end. With a seed, the image's positions are shuffled."""
        is_image = ids == self.model.config.image_token_id
        places = is_image.nonzero()[:, 0]
        sources = places if seed is None else places[permutation(len(places), seed)]

        def shuffle(_: object, args: tuple, keywords: dict[str, Any]) -> tuple:
            positions = keywords["position_ids"].clone()
            # The last three rows are the rotary positions. A row before them would give the causal order.
            positions[-3:, 0, places] = positions[-3:, 0, sources]
            return args, keywords | {"position_ids": positions}

        cache = DynamicCache(config=self.model.config)
        with self.model.model.language_model.register_forward_pre_hook(shuffle, with_kwargs=True):
            self.model.model(
                input_ids=ids[None],
                mm_token_type_ids=is_image[None].int(),
                image_grid_thw=grid,
                mm_encoder_outputs={"image": features},
                cache=cache,
                use_cache=True,
            )
        return cache

    def read_answer(self, cache: DynamicCache, ids: list[int], last_tokens: list[int]) -> list[list[float]]:
        """Runs the rest of `ids`, and returns the digits' log-probabilities after each of `last_tokens`."""
        known = cache.get_seq_length()
        output = self.model.model(input_ids=torch.tensor([ids[known:]]), cache=copy.deepcopy(cache))
        states = output.last_hidden_state[0, [token - known for token in last_tokens]]
        log_probs = self.model.lm_head(states).log_softmax(-1)
        return log_probs[:, self.tokenizer.encode("0123456789")].tolist()

    def tokenize(self, prompt: str, steps: list[str]) -> tuple[list[int], list[int]]:
        """Returns the tokens of the prompt and the answer, and the index of the last token before each step."""
        encoding: BatchEncoding = self.tokenizer(prompt + steps[-1], return_offsets_mapping=True)
        ending_at = {end: index for index, (_, end) in enumerate(encoding["offset_mapping"])}
        return encoding["input_ids"], [ending_at[len(prompt + step)] for step in steps]

    def run(self, job: Job) -> list[list[list[float]]]:
        """Returns log-probabilities by route, step and digit. The steps of all the targets follow one another."""
        view = job["view"]
        image = Image.open(job["screenshot"]).convert("RGB")
        image = image.resize((view["width"], view["height"]), Image.Resampling.BICUBIC)
        inputs = self.processor(image, return_tensors="pt")
        pixels = inputs["pixel_values"]
        grid = inputs["image_grid_thw"]
        features = self.model.model.get_image_features(pixels, grid, return_dict=True)

        image_tokens = len(pixels) // PATCHES_PER_TOKEN
        texts = []
        for answer in job["answers"]:
            prompt = prompt_text(self.tokenizer, job["profile"], answer["target"], view, image_tokens)
            texts.append(self.tokenize(prompt, answer["steps"]))

        routes = []
        for seed in [None, *job["seeds"]]:
            # Targets share all up to the image's end, unless the profile names the target in the system turn.
            caches: dict[tuple[int, ...], DynamicCache] = {}
            route = []
            for ids, last_tokens in texts:
                start = tuple(ids[: ids.index(self.model.config.vision_end_token_id)])
                if start not in caches:
                    caches[start] = self.read_image(torch.tensor(start), grid, features, seed)
                route += self.read_answer(caches[start], ids, last_tokens)
            routes.append(route)
        return routes


def main(checkpoint: str, model: str, projector: str) -> None:
    torch.set_grad_enabled(False)
    jobs = json.loads(sys.stdin.buffer.read())
    reference = Reference(Path(checkpoint), [model, projector])
    for job in jobs:
        # The file gets its name only when it is whole, since any file of that name is trusted.
        part = Path(job["output"] + ".part")
        part.write_text(json.dumps(reference.run(job)))
        part.replace(job["output"])


if __name__ == "__main__":
    main(*sys.argv[1:])
