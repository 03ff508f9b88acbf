"""One colour for each model all through the page. Its checkpoints get shades of it."""

import colorsys
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ctg_tasks.runs.identity import Identity

# Hues near Okabe and Ito's, which the colour-blind can tell apart. Further ones fill the gaps.
_HUES = (0.57, 0.07, 0.45, 0.9, 0.13, 0.73)
# "stage1-step1000-tokens5B" is a checkpoint of "stage1".
_PROGRESS = re.compile(r"[-_/]?(?:(?:global_)?step[-_]?\d+|tokens[-_]?[\d.]+[KMBT]?)")


def series_of(identities: Sequence[Identity]) -> dict[Identity, Identity]:
    """Each checkpoint's training run: its identity without the step. Others are their own."""
    series = {
        each: replace(each, step=None, revision=_PROGRESS.sub("", each.revision).strip("-_/"))
        for each in identities
    }
    # Two revisions at one step are different runs, which only their whole names tell apart.
    places = Counter((name, each.step) for each, name in series.items())
    forked = {name for (name, _), count in places.items() if count > 1}
    return {
        each: replace(each, step=None) if name in forked else name for each, name in series.items()
    }


def colours_of(identities: Sequence[Identity]) -> dict[Identity, str]:
    """For each identity and each training run. They all show on white and on black."""
    members: dict[Identity, list[Identity]] = {}
    for each, name in series_of(sorted(identities, key=lambda each: each.sort_key)).items():
        members.setdefault(name, []).append(each)
    colours, hues = {}, list(_HUES)
    for number, (name, steps) in enumerate(members.items()):
        if number >= len(hues):
            low, high = max(pairwise([*sorted(hues), min(hues) + 1]), key=lambda at: at[1] - at[0])
            hues.append((low + high) / 2 % 1)
        hue = hues[number]
        colours[name] = _colour(hue, 0.44 + 0.1 * (number // len(_HUES) % 2))
        for at, each in enumerate(steps if len(steps) > 1 else ()):
            progress = at / (len(steps) - 1) - 0.5
            colours.setdefault(each, _colour(hue + 0.04 + 0.24 * progress, 0.5 - 0.08 * (-1) ** at))
        colours.setdefault(steps[0], colours[name])
    return colours


def _colour(hue: float, lightness: float) -> str:
    return "#" + bytes(round(255 * n) for n in colorsys.hls_to_rgb(hue % 1, lightness, 0.7)).hex()
