"""A look at a whole file, before there is a study to say what its columns mean."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from mixladder.data.columns.missing import Missing
from mixladder.data.columns.numerals import Notation
from mixladder.data.columns.times import SECONDS, natural_unit, seconds_of
from mixladder.data.columns.typed import Interpreter
from mixladder.data.formats.readers import open_file
from mixladder.errors import MixladderError
from mixladder.study.spec import Reading


def survey(path: Path | str, reading: Reading | None = None) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every named column as float64, categorical, boolean or dates, and the labels that the file has for them.

    A column that a study would refuse, such as numbers with stray text, is given as labels.
    """
    reading = reading or Reading()
    file = open_file(Path(path), reading)
    places = {name: place for place, name in reversed(list(enumerate(file.header))) if name}
    names = sorted(places, key=places.__getitem__)
    raw = file.read([places[name] for name in names])
    notation = Notation.of(raw, reading.decimal, file.separator)
    columns = {}
    for name, values in zip(names, raw, strict=True):
        if pa.types.is_nested(values.type):
            continue
        if (seconds := seconds_of(values)) is not None:
            values = pa.chunked_array([seconds / SECONDS[natural_unit(seconds)]])
        try:
            interpreter = Interpreter(name, "any", Missing(all_real=True), notation, file.states_types)
            columns[name] = interpreter.column(values, file.value_labels.get(name))
        except MixladderError:
            columns[name] = Interpreter(name, "labels").column(values)
    table = pd.DataFrame(columns, copy=False).dropna(how="all")
    if table.empty:
        raise MixladderError(f"{Path(path).name} has no rows of data.")
    return table, {name: file.labels[name] for name in columns if name in file.labels}
