"""`mixladder verify`: whether the data and the results are still those that the provenance records."""

from pathlib import Path

from mixladder.data.wording import counted
from mixladder.errors import MixladderError
from mixladder.pipeline.audit import audit


def verify(folder: Path) -> None:
    found = audit(folder.parent if folder.is_file() else folder)
    for note in found.notes:
        print(note)
    if found.faults:
        raise MixladderError("\n".join([*found.faults, f"{folder} does not match its provenance."]))
    print(
        f"{folder} matches its provenance: {counted(found.inputs, 'input')} and "
        f"{counted(found.outputs, 'output')} are unchanged."
    )
