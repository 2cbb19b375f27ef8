"""How the report rounds. The files keep full precision."""

import math

MISSING = "–"
MINUS = "−"
_PLAIN_RANGE = (1e-4, 1e9)  # outside it, a number is written with a power of ten


def decimals_for(size: float, digits: int = 3) -> int:
    """The decimal places that show `digits` significant digits of a number of this size."""
    if not size or not math.isfinite(size):
        return 0
    exponent = int(f"{size:.{digits - 1}e}".partition("e")[2])
    return max(0, digits - 1 - exponent)


def number(value: float | None, decimals: int | None = None, *, digits: int = 3, signed: bool = False) -> str:
    """To `decimals` places or else `digits` significant digits, with a true minus and never "−0"."""
    if value is None or math.isnan(value):
        return MISSING
    sign = "+" if signed else ""
    if math.isinf(value):
        text = "-∞" if value < 0 else f"{sign}∞"
    elif decimals is None and value and not _PLAIN_RANGE[0] <= abs(value) < _PLAIN_RANGE[1]:
        text = f"{value:{sign}.{digits - 1}e}"
    else:
        places = decimals_for(value, digits) if decimals is None else decimals
        text = f"{value:{sign}z,.{places}f}"
    return text.replace("-", MINUS)


def exact(value: float) -> str:
    """A value of the data, such as a time: 14 and 2019.5, with no padding and no separators."""
    return f"{value:z.10g}".replace("-", MINUS)


def value_text(value: float | str) -> str:
    """A level as it is, and a number in full if that is short, or else rounded."""
    if isinstance(value, str):
        return value
    if len(exact(value)) <= 6 and len(exact(value).partition(".")[2]) <= 3:
        return exact(value)
    return exact(round(value, 1)) if abs(value) >= 100 else number(value)


def p_value(p: float | None, *, named: bool = False) -> str:
    """Either "0.032" or "< 0.001"; when `named`, "p = 0.032" or "p < 0.001"."""
    if p is None or math.isnan(p):
        return MISSING
    text = "< 0.001" if p < 0.001 else "> 0.999" if p > 0.999 else f"{p:.3f}"
    if not named:
        return text
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def _shared_decimals(lower: float, upper: float) -> int | None:
    """Places that show three digits of an interval's width, or two below 1. None if it needs a power of ten."""
    width = upper - lower
    return decimals_for(width, 3 if width >= 1 else 2) if _PLAIN_RANGE[0] <= width < _PLAIN_RANGE[1] else None


def interval(lower: float, upper: float, decimals: int | None = None) -> str:
    """As in "0.12 to 1.45", both ends to the same places."""
    if math.isnan(lower) or math.isnan(upper):
        return MISSING
    places = _shared_decimals(lower, upper) if decimals is None else decimals
    return f"{number(lower, places)} to {number(upper, places)}"


def estimate_and_interval(estimate: float, lower: float, upper: float) -> tuple[str, str]:
    """An estimate and its interval, to the same places."""
    places = _shared_decimals(lower, upper)
    return number(estimate, places), interval(lower, upper, places)


def ratio_and_interval(estimate: float, lower: float, upper: float) -> tuple[str, str]:
    """Ends that are far apart each get their own digits, or the lower would be shown as 0."""
    if math.isnan(upper) or upper < 3 * lower:
        return estimate_and_interval(estimate, lower, upper)
    shown, low, high = (number(each, digits=3 if each >= 1 else 2) for each in (estimate, lower, upper))
    return shown, f"{low} to {high}"


def percent(share: float | None, decimals: int = 0) -> str:
    """0.503 is "50%". Only none and all are shown as 0% and 100%."""
    if share is None or not math.isfinite(share):
        return MISSING
    step = 10.0**-decimals
    if 0 < 100 * share <= step / 2:
        return f"< {number(step, decimals)}%"
    if 0 < 100 * (1 - share) <= step / 2:
        return f"> {number(100 - step, decimals)}%"
    return f"{number(100 * share, decimals)}%"


def count(value: float, noun: str = "", plural: str | None = None) -> str:
    """As in "1,234"; with a noun, "1 row" and "1,234 rows"."""
    word = noun if value == 1 or not noun else plural or f"{noun}s"
    return f"{round(value):,} {word}".strip()


def decimals_beside(se: float) -> int | None:
    """Three digits of a standard error, or two once it is below 0.1; none when it needs a power of ten."""
    return decimals_for(se, 3 if se >= 0.1 else 2) if _PLAIN_RANGE[0] <= se < _PLAIN_RANGE[1] else None


def degrees(df: float) -> str:
    """Degrees of freedom within brackets, where a separator of thousands would read as a second number."""
    return f"{df:.1f}" if math.isfinite(df) else "∞"


def bracketed(estimate: float, lower: float, upper: float, *, ratio: bool = False) -> str:
    """As in "0.21 (0.10 to 0.32)", or the estimate alone if it has no interval."""
    shown, ends = (ratio_and_interval if ratio else estimate_and_interval)(estimate, lower, upper)
    return shown if ends == MISSING else f"{shown} ({ends})"


def with_error(estimate: float, se: float) -> str:
    """As in "0.651 (0.105)", or the estimate alone if it has no standard error."""
    if math.isnan(se):
        return number(estimate)
    places = decimals_beside(se)
    return f"{number(estimate, places)} ({number(se, places)})"


def interval_name(level: float, *, adjusted: bool = False, kind: str = "CI") -> str:
    """As in "95% CI" and "adjusted 90% CI"."""
    return f"{'adjusted ' * adjusted}{100 * level:g}% {kind}"
