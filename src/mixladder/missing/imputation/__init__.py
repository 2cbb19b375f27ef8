"""Multiple imputation that is compatible with the primary model. docs/imputation.md describes it."""
