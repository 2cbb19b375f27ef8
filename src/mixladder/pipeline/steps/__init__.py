"""One module for each step of the workflow, listed in `plan.STEPS`."""
