"""Turns of phrase that several sections share."""

from collections.abc import Collection

from mixladder.errors import listing


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves a label within the text as the user wrote it."""
    return text[:1].upper() + text[1:]


def models_named(names: Collection[str], most: int = 8) -> str:
    """As in "model A" and "models A and B"."""
    return f"model{'s' * (len(names) > 1)} {listing(names, most)}"
