"""Turns of phrase that several sections share."""

from collections.abc import Collection

from mixladder.errors import listing


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves a label within the text as the user wrote it."""
    return text[:1].upper() + text[1:]


def models_named(names: Collection[str], most: int = 8) -> str:
    """As in "model A" and "models A and B"."""
    return f"model{'s' * (len(names) > 1)} {listing(map(model_name, names), most)}"


def model_name(name: str) -> str:
    """A rung's letter, or the user's name for a model in quotes, so that it is not read as a word."""
    return name if len(name) == 1 else f"“{name}”"
