import pytest

from mixladder.report.figures.canvas import figure_files, new_figure, shorten
from mixladder.report.figures.marks import legend_of


def test_a_wide_letter_takes_the_room_of_two():
    assert shorten("抑うつ症状の重症度", 9) == "抑うつ症…"
    assert shorten("depressed", 9) == "depressed"


def test_long_levels_that_differ_at_their_ends_stay_apart_in_a_legend():
    first, second = legend_of("arm", [f"{'usual care ' * 9}arm {each}" for each in ("one", "two")])
    assert first.endswith("arm one") and second.endswith("arm two")


@pytest.mark.parametrize(("top", "tick"), [(200_000, ">100k<"), (2e-5, ">1e−05<"), (2020, ">1000<")])
def test_each_tick_carries_its_own_size(top, tick):
    figure, grid = new_figure()
    grid[0, 0].set_ylim(0, top)
    assert tick in figure_files("plot", figure)["plot.svg"]
