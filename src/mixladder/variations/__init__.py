"""The findings across a study's outcomes and variations."""
