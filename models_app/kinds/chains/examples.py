"""Chains to try with one click. Their data is made up here."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from models_app.kinds.contract import Example, File

_CLINIC = {
    "Arrival": {"Triage": 97, "Left unseen": 3},
    "Triage": {"Blood test": 55, "X-ray": 20, "Doctor": 22, "Left unseen": 3},
    "Blood test": {"Doctor": 72, "X-ray": 20, "Blood test": 8},
    "X-ray": {"Doctor": 88, "Blood test": 12},
    "Doctor": {"Sent home": 52, "Admitted": 26, "Blood test": 14, "X-ray": 7, "Triage": 1},
    "Admitted": {"Sent home": 88, "Intensive care": 12},
    "Intensive care": {"Admitted": 100},
    "Sent home": {"": 88, "Came back": 12},
    "Came back": {"Triage": 60, "Doctor": 40},
    "Left unseen": {"": 100},
}
_SHOPPERS = {
    "": {"Search": 38, "Social": 30, "Display": 22, "Email": 10},
    "Search": {"Direct": 16, "Email": 14, "Search": 8, "won": 14, "lost": 48},
    "Social": {"Search": 26, "Email": 8, "Display": 8, "won": 3, "lost": 55},
    "Display": {"Search": 20, "Social": 10, "won": 1, "lost": 69},
    "Email": {"Direct": 30, "Search": 10, "won": 16, "lost": 44},
    "Direct": {"Email": 8, "won": 44, "lost": 48},
}


def _walk(chances: Mapping[str, Mapping[str, int]], state: str, draw: random.Random) -> Iterator[str]:
    while state := draw.choices(list(chances[state]), list(chances[state].values()))[0]:
        yield state
        if state not in chances:
            return


def clinic_log() -> File:
    draw, lines = random.Random(1), ["patient,time,activity,shift"]
    for patient in range(1, 401):
        time = datetime(2026, 3, 1) + timedelta(minutes=draw.randrange(60 * 24 * 60))
        shift = "day" if 8 <= time.hour < 20 else "night"
        for activity in ("Arrival", *_walk(_CLINIC, "Arrival", draw)):
            lines.append(f"P{patient:03},{time:%Y-%m-%d %H:%M},{activity},{shift}")
            time += timedelta(minutes=draw.randrange(4, 180))
    return File("emergency-room.csv", "\n".join(lines).encode(), "text/csv")


def shopper_paths() -> File:
    draw = random.Random(2)
    journeys = Counter(tuple(_walk(_SHOPPERS, "", draw)) for _ in range(5000))
    lines = ["path,conversions,conversion_value,non_conversions"]
    for path in dict.fromkeys(journey[:-1] for journey, _ in journeys.most_common()):
        won, lost = journeys[*path, "won"], journeys[*path, "lost"]
        lines.append(f"{' > '.join(path)},{won},{won * draw.uniform(40, 70):.2f},{lost}")
    return File("shopper-paths.csv", "\n".join(lines).encode(), "text/csv")


EXAMPLES = (
    Example(
        "three-players",
        "Who wins the next round?",
        "A score sheet of three players, 332312131: small enough to check by hand.",
        {"text": "332312131"},
        "From an even start, who wins next?",
        "forecast",
        {"start": dict.fromkeys("123", "1/3"), "steps": 1},
    ),
    Example(
        "emergency-room",
        "Patients in an emergency room",
        "A made-up event log of 400 patients, from arrival to discharge.",
        {"value": "activity", "group": "patient", "time": "time"},
        "What usually follows triage?",
        "forecast",
        {"history": "Triage", "steps": 1},
        data=clinic_log,
    ),
    Example(
        "marketing-channels",
        "Which channel would we miss most?",
        "The made-up paths of 5,000 shoppers through five marketing channels.",
        {
            "value": "path",
            "split": ">",
            "conversions": "conversions",
            "nulls": "non_conversions",
            "conversion_value": "conversion_value",
        },
        "From each channel, how likely is a conversion?",
        "passage",
        {"target": ["(conversion)"]},
        data=shopper_paths,
    ),
)
