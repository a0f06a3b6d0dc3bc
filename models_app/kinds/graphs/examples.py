"""Small graphs to open with one click. Their numbers are made up."""

from itertools import combinations
from typing import Any

from models_app.kinds.contract import Example, File


def _chances(*scope: str, yes: list[float]) -> dict[str, Any]:
    return {"scope": list(scope), "values": [value for chance in yes for value in (round(1 - chance, 9), chance)]}


_DIAGNOSIS = {
    "edges": "winter -> flu, cold; flu -> fever; flu, cold, smoker -> cough; cold -> runny nose",
    "variables": {"fever": ["none", "mild", "high"]},
    "factors": [
        _chances("winter", yes=[0.25]),
        _chances("smoker", yes=[0.15]),
        _chances("winter", "flu", yes=[0.01, 0.12]),
        _chances("winter", "cold", yes=[0.08, 0.3]),
        _chances("cold", "runny nose", yes=[0.06, 0.85]),
        {"scope": ["flu", "fever"], "values": [0.95, 0.04, 0.01, 0.1, 0.3, 0.6]},
        {"scope": ["flu", "cold", "smoker", "cough"], "strengths": [0.8, 0.5, 0.3], "leak": 0.02},
    ],
}

_FIVE_NODES = {
    "edges": "a -> c; b -> c; c -> d; d -> e",
    "factors": [
        _chances("a", yes=[0.3]),
        _chances("b", yes=[0.2]),
        _chances("a", "b", "c", yes=[0.05, 0.7, 0.8, 0.95]),
        _chances("c", "d", yes=[0.1, 0.85]),
        _chances("d", "e", yes=[0.15, 0.9]),
    ],
}

_THREE_CLIQUES = {
    "edges": "a -- b -- c -- a; b -- d; d -- e -- f -- d",
    "factors": [
        {"scope": ["a", "b", "c"], "values": [8, 2, 1, 2, 2, 1, 2, 6]},
        {"scope": ["b", "d"], "values": [4, 1, 1, 4]},
        {"scope": ["d", "e", "f"], "values": [5, 2, 2, 1, 1, 2, 3, 6]},
    ],
}

# Each player's college and position, and the pairs who have often played together.
_PLAYERS = {
    "Ana": ("North", "guard"),
    "Bea": ("South", "guard"),
    "Cai": ("North", "forward"),
    "Dee": ("South", "guard"),
    "Eva": ("South", "centre"),
    "Flo": ("North", "forward"),
}
_OFTEN_TOGETHER = {("Ana", "Cai"), ("Bea", "Dee"), ("Bea", "Eva"), ("Dee", "Flo"), ("Cai", "Eva")}
_PICKS = {"first player": ["Ana", "Bea"], "second player": ["Cai", "Dee"], "third player": ["Eva", "Flo"]}


def _teamwork(first: str, second: str) -> dict[str, Any]:
    pairs = [(one, other) for one in _PICKS[first] for other in _PICKS[second]]
    features = (
        ("same college", 0.6, [_PLAYERS[one][0] == _PLAYERS[other][0] for one, other in pairs]),
        ("different positions", 1.0, [_PLAYERS[one][1] != _PLAYERS[other][1] for one, other in pairs]),
        ("play together often", 0.8, [pair in _OFTEN_TOGETHER for pair in pairs]),
    )
    listed = [{"name": name, "weight": weight, "values": list(map(int, holds))} for name, weight, holds in features]
    return {"scope": [first, second], "features": listed}


_BASKETBALL = {
    "edges": "first player -- second player -- third player -- first player",
    "variables": _PICKS,
    "factors": [_teamwork(first, second) for first, second in combinations(_PICKS, 2)],
}

_FAMILY = """id,name,father,mother
1,Arthur Hale,,
2,Edith Marsh,,
3,Tomas Novak,,
4,Irena Bell,,
5,George Hale,1,2
6,Vera Novak,3,4
7,Samuel Okoro,,
8,Grace Adeyemi,,
9,Peter Hale,5,6
10,Ada Okoro,7,8
11,Lucy Hale,5,6
12,Nina Hale,9,10
13,Oscar Hale,9,10
"""

EXAMPLES = (
    Example(
        "diagnosis",
        "Flu or a cold?",
        "A small diagnosis network. Click a symptom and watch the causes move.",
        _DIAGNOSIS,
        "A patient coughs. What should we check next to tell whether it is flu?",
        "information",
        {"evidence": {"cough": "yes"}, "target": "flu"},
    ),
    Example(
        "five-nodes",
        "A network of five variables",
        "Two causes of one effect, and a chain below it: p(a) p(b) p(c|a,b) p(d|c) p(e|d).",
        _FIVE_NODES,
        "a and b are independent. Are they still, once e is known?",
        "independence",
        {"x": ["a"], "y": ["b"], "given": ["e"]},
    ),
    Example(
        "three-cliques",
        "A field of three cliques",
        "An undirected graph: φ(a,b,c) φ(b,d) φ(d,e,f) / Z.",
        _THREE_CLIQUES,
        "If f is yes, how do a and d go together?",
        "joint",
        {"evidence": {"f": "yes"}, "targets": ["a", "d"]},
    ),
    Example(
        "basketball",
        "Three basketball players",
        "A team scores for each pair from the same college, in different positions, or used to playing together.",
        _BASKETBALL,
        "Which three make the best team?",
        "joint",
        {"targets": list(_PICKS)},
    ),
    Example(
        "family",
        "A family tree",
        "An invented family, from a file of people and their parents.",
        {},
        "Who are Nina Hale's ancestors?",
        "ancestors",
        {"node": "Nina Hale"},
        file=lambda: File("family.csv", _FAMILY.encode(), "text/csv"),
    ),
)
