"""The seeded permutations of the shuffled routes."""

from collections.abc import Iterator


def mulberry32(state: int) -> Iterator[float]:
    mask = 0xFFFFFFFF
    while True:
        state = (state + 0x6D2B79F5) & mask
        t = (state ^ state >> 15) * (state | 1) & mask
        t ^= (t + (t ^ t >> 7) * (t | 61)) & mask
        yield (t ^ t >> 14) / 2**32


def permutation(count: int, seed: int) -> list[int]:
    order = list(range(count))
    for i, random in zip(range(count - 1, 0, -1), mulberry32(seed)):
        j = int(random * (i + 1))
        order[i], order[j] = order[j], order[i]
    return order
