"""Models to make with one click, on data that is drawn here."""

from datetime import date

import numpy as np
import polars as pl

from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Hmm
from models_app.compute.hmm.poisson import Poisson
from models_app.kinds.contract import Example, File

CLINIC = {
    "start": {"healthy": 0.6, "fever": 0.4},
    "matrix": {"healthy": {"healthy": 0.7, "fever": 0.3}, "fever": {"healthy": 0.4, "fever": 0.6}},
    "emissions": {
        "healthy": {"normal": 0.5, "cold": 0.4, "dizzy": 0.1},
        "fever": {"normal": 0.1, "cold": 0.3, "dizzy": 0.6},
    },
}


def pump_readings() -> File:
    moves = np.array([[0.92, 0.08, 0.0], [0.03, 0.93, 0.04], [0.02, 0.1, 0.88]])
    means, sds = np.array([[1.2, 35], [3.4, 52], [5.6, 61]]), np.array([[0.3, 3], [0.6, 3], [1.0, 4]])
    pump = Hmm(np.array([1.0, 0, 0]), moves, Gaussian(means, np.eye(2) * sds[:, None] ** 2, np.ones(2)))
    vibration, temperature = pump.simulate(1, 400, seed=4)[1]
    frame = pl.DataFrame({"vibration": vibration.round(2), "temperature": temperature.round(1)})
    return File("pump.csv", frame.write_csv().encode(), "text/csv")


def support_calls() -> File:
    days = pl.date_range(date(2025, 1, 1), date(2025, 12, 31), eager=True)
    desk = Hmm(np.array([1.0, 0]), np.array([[0.96, 0.04], [0.15, 0.85]]), Poisson(np.array([6.0, 17.0])))
    calls = desk.simulate(1, len(days), seed=2)[1][0]
    calls[200] = 38
    return File("support calls.csv", pl.DataFrame({"day": days, "calls": calls}).write_csv().encode(), "text/csv")


EXAMPLES = (
    Example(
        "pump",
        "A pump's running modes",
        "Simulated vibration and temperature, with no record of what the pump was doing.",
        {"value": ["vibration", "temperature"]},
        "Which mode is it in now, and what comes next?",
        "forecast",
        data=pump_readings,
    ),
    Example(
        "calls",
        "Calm and busy spells at a help desk",
        "A simulated year of daily call counts.",
        {"value": "calls", "time": "day"},
        "Which day was the most surprising?",
        "score",
        data=support_calls,
    ),
    Example(
        "clinic",
        "Healthy or feverish?",
        "A model typed by hand, in which a doctor hears only how the patient feels.",
        CLINIC,
        "The patient felt normal, then cold, then dizzy. When did the fever begin?",
        "decode",
        {"text": "normal > cold > dizzy"},
    ),
    Example(
        "window",
        "A predictable rock-paper-scissors player",
        "A window model of the throws 0120120120, which looks two throws back.",
        {"text": "0120120120", "window": 2},
        "What will they throw after 2 and 0?",
        "forecast",
        {"history": "2 > 0", "steps": 1},
    ),
)
