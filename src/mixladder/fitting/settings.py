"""What a fit job is given. Planning imports this, so it stays light."""

from mixladder.study.settings import FitSettings


class FitJobSettings(FitSettings, frozen=True):
    always_profile: bool = False  # even where the intervals are slow to find
