"""How every script starts: `python scripts/<step>.py <output>/settings/<job>.json`."""

import sys
from collections.abc import Callable
from pathlib import Path

from mixladder.errors import MixladderError
from mixladder.files import read_json
from mixladder.layout import Layout


def run_step[Settings](step: Callable[[Settings, Layout], None], kind: type[Settings]) -> None:
    path = Path(sys.argv[1]).absolute()
    try:
        step(read_json(path, kind), Layout(path.parents[1]))
    except MixladderError as error:
        sys.exit(str(error))
