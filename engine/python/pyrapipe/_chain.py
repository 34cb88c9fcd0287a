"""A chain of effects, as the text that would start it with today's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Setting = float | Sequence[float]


def settings_text(parameters: Mapping[str, Setting]) -> list[str]:
    return [
        f"{name}={','.join(f'{float(number):.17g}' for number in np.ravel(value))}"
        for name, value in parameters.items()
    ]


@dataclass(frozen=True)
class Chain:
    steps: tuple[str, ...]

    @staticmethod
    def parse(effects: str | Sequence[str]) -> "Chain":
        text = effects if isinstance(effects, str) else " ".join(effects)
        if not text.strip():
            raise ValueError('the chain has no effect; "detail:gain=1" changes nothing')
        return Chain(tuple(text.split()))

    def __str__(self) -> str:
        return " ".join(self.steps)

    def find(self, step: int | str | None) -> int:
        """The index of a step that is given by that, by its effect, or as the only one."""
        names = [text.partition(":")[0].lower() for text in self.steps]
        wanted = step.lower() if isinstance(step, str) else step
        found = [index for index, name in enumerate(names) if wanted in (None, index, name)]
        if len(found) != 1:
            listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names))
            problem = "name one step" if step is None else f"{step!r} does not name one step"
            raise ValueError(f"{problem} of the chain: {listed}")
        return found[0]

    def with_settings(self, index: int, settings: Sequence[str]) -> "Chain":
        name, *earlier = self.steps[index].split(":")
        by_key = {text.partition("=")[0].lower(): text for text in (*earlier, *settings)}
        changed = ":".join([name, *by_key.values()])
        return Chain((*self.steps[:index], changed, *self.steps[index + 1 :]))
