"""Keywords, and the fields of pyra_config that they stand for."""

import difflib
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, SupportsIndex, TypedDict

from numpy.typing import ArrayLike

from ._layout import find_format

if TYPE_CHECKING:
    from ._device import SharedDevice

Plugins = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class DeviceConfig(TypedDict, total=False):
    """The keywords of SharedDevice, as in pyra_device_config. None is the default of each."""

    backend: str | None
    device: int | None
    isolation: str | None
    no_standby: bool | None
    hang_timeout_ns: int | None
    restarts_per_minute: int | None


class Config(DeviceConfig, total=False):
    """The keywords of Engine and process, as in pyra_config."""

    format: str | None
    width: int | None
    height: int | None
    bits: int | None
    output_format: str | None
    output_bits: int | None
    range: str | None
    matrix: str | None
    has_alpha: bool | None
    legal_range: bool | None
    plugins: Plugins | None
    levels: int | None
    filter: str | None

    bayer: str | None
    black_level: float | None
    white_balance: Sequence[float] | None
    dark: ArrayLike | None
    flat: ArrayLike | None
    defects: ArrayLike | None
    calibrates: bool | None

    rate: float | Fraction | str | None
    deadline_ns: int | None
    timing: str | None
    overrun: str | None
    if_late: str | None
    queue_frames: int | None

    threads: int | None
    verify_every: int | None
    no_checkpoints: bool | None
    shared_device: "SharedDevice | None"


# The values of the C enums.
CHOICES = {
    "backend": {"auto": 0, "cuda": 1, "cpu": 2},
    "isolation": {"process": 1, "none": 2},
    "range": {"limited": 1, "full": 2},
    "matrix": {"bt601": 1, "bt709": 2, "bt2020": 3},
    "filter": {"binomial5": 0, "binomial3": 1},
    "bayer": {"rggb": 1, "bggr": 2, "grbg": 3, "gbrg": 4},
    "timing": {"live": 0, "recorded": 1},
    "overrun": {"block": 0, "drop-oldest": 1, "drop-newest": 2},
    "if_late": {"exact": 0, "reduce": 1},
    "drill": {"kill": 1, "hang": 2, "corrupt": 3, "trap": 4, "illegal-address": 5},
}
DAY_S = 86400  # the longest period
MAX_RATE = 1_000_000


def choose(name: str, word: object) -> int:
    choices = CHOICES[name]
    number = choices.get(str(word).lower().replace("_", "-"))
    if number is None:
        raise ValueError(f"{name} is {word!r} and must be one of {', '.join(choices)}")
    return number


def plugin_paths(plugins: Plugins) -> list[bytes]:
    """Absolute, because the engine may start later, in another working folder."""
    paths = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    return [os.fsencode(os.path.abspath(path)) for path in paths]


def given_keywords(keywords: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Those that are not None. All must be keys of `known`."""
    for name in keywords.keys() - known.__annotations__.keys():
        near = difflib.get_close_matches(name, known.__annotations__, 1)
        hint = f"; did you mean {near[0]!r}?" if near else f"; see pyrapipe.{known.__name__}"
        raise TypeError(f"there is no keyword {name!r}{hint}")
    for name in "width", "height":
        if not isinstance(keywords.get(name), SupportsIndex | None):
            raise TypeError(f"{name} takes an integer, not {keywords[name]!r}")
    return {name: value for name, value in keywords.items() if value is not None}


def rate_fields(rate: Any) -> dict[str, int]:
    try:
        exact = Fraction(rate if isinstance(rate, str | Fraction) else float(rate))
    except (ArithmeticError, ValueError):
        raise ValueError(f"rate is {rate!r} and must be a number of frames a second") from None
    if exact and not 1 <= exact * DAY_S <= DAY_S * MAX_RATE:
        raise ValueError(
            f"rate is {rate!r} and must be from one frame a day to {MAX_RATE} a second"
        )
    # That finds 30000/1001 in its float, and keeps the numerator within 32 bits.
    ratio = exact.limit_denominator(DAY_S if exact < 1000 else 1000)
    return {"rate_num": ratio.numerator, "rate_den": ratio.denominator}


def gains(given: Sequence[float]) -> list[float]:
    """Two are red and blue, as for pipe-run."""
    values = [float(gain) for gain in given]
    if len(values) not in (2, 3):
        raise ValueError("white_balance is the gains of red and blue, or of red, green and blue")
    return values if len(values) == 3 else [values[0], 1.0, values[1]]


def fields_of(keywords: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in keywords.items():
        if name == "rate":
            fields |= rate_fields(value)
        elif name == "white_balance":
            fields[name] = gains(value)
        elif name == "output_format":
            fields[name] = find_format(value).number
        else:
            fields[name] = choose(name, value) if name in CHOICES else value
    return fields
