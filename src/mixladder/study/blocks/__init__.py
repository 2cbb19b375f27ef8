"""The top-level blocks of the study file, which `mixladder.loader` builds and checks in order.

Each module has two functions:

- `build(stated, folder)` makes the block's field of `Study`. `stated` is the whole study file, already
  held to the schema, and `folder` is where that file lies.
- `check(study, columns)` raises StudyError unless the block fits the rest of the study and the columns
  known so far, and adds to `columns` any that the block makes.
"""
