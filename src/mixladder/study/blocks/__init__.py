"""One module for each top-level block of the study file, listed in `loader.BLOCKS`.

Each has two functions:

- `build(stated, folder)` makes the block's field of `Study`. `stated` is the whole study file, already
  held to the schema, and `folder` is where that file lies.
- `check(study, columns)` raises StudyError unless the block fits the rest of the study and the columns
  known so far, and adds to `columns` any that the block makes.
"""
