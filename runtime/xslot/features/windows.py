"""Lays words' pieces out as a transformer's input, in windows if there are many."""

from typing import NamedTuple

import numpy as np


class Frame(NamedTuple):
    """The special tokens around a text, the padding token, and the most pieces in a window."""

    before: list[int]
    after: list[int]
    padding: int
    window: int


class Windows(NamedTuple):
    windows: np.ndarray  # Shape: (windows, length). Token ids.
    attended: np.ndarray  # Shape: (windows, length). 0 on padding.
    # Shape: (batch, words, pieces). Where each lies in the transposed, flat windows, or -1.
    # So the windows can be padded without moving any.
    places: np.ndarray


def plan_windows(ids: np.ndarray, frame: Frame) -> Windows:
    """Plans windows that overlap by half, and takes each piece from the one it is most central in.

    `ids` is (batch, words, pieces), with each id raised by one and zeros for padding.
    """
    real = ids[..., : max(np.count_nonzero(ids.any(axis=(0, 1))), 1)] != 0
    pieces, lengths = ids[ids != 0] - 1, real.sum(axis=(1, 2))
    stride = frame.window // 2
    counts = 1 + np.maximum(lengths - frame.window + stride - 1, 0) // stride
    first_window, first_piece = counts.cumsum() - counts, lengths.cumsum() - lengths
    owner = np.arange(len(ids)).repeat(counts)
    start = (np.arange(len(owner)) - first_window[owner]) * stride
    sizes = np.minimum(lengths[owner] - start, frame.window)
    offsets = np.arange(-len(frame.before), max(sizes.max() + len(frame.after), 1))
    # One table holds the pieces, then the closing tokens, padding and the opening tokens.
    table = np.concatenate([pieces, [*frame.after, frame.padding, *frame.before]])
    beyond = offsets - sizes[:, None]
    closing = len(pieces) + np.minimum(beyond, len(frame.after))
    inside = (first_piece[owner] + start)[:, None] + offsets
    windows = table[np.where(offsets < 0, offsets, np.where(beyond < 0, inside, closing))]
    rows = real.nonzero()[0]
    position = np.arange(len(pieces)) - first_piece[rows]
    nearest = np.minimum(np.maximum((position - stride // 2) // stride, 0), counts[rows] - 1)
    within = position - nearest * stride + len(frame.before)
    places = np.full(real.shape, -1)
    places[real] = within * len(windows) + first_window[rows] + nearest
    return Windows(windows, (beyond < len(frame.after)).astype(np.int64), places)
