# ruff: noqa
from mixladder.study.spec import MOST_ROWS, ROW, ROWS, Simulation, Spread, SimulatedColumn as Predictor
