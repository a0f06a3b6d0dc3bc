import pytest

from models_app.intake.read import read_text
from models_app.kinds.chains.examples import clinic_log, shopper_paths
from models_app.kinds.chains.kind import suggest
from models_app.kinds.classifiers.kind import CLASSIFIERS
from models_app.kinds.clusterings.kind import CLUSTERINGS
from models_app.kinds.hmms.kind import HMMS

TOWNS = "date,town,sky\n" + "".join(
    f"2026-01-{day:02},{town},{'sun' if day % 3 else 'rain'}\n"
    for day in range(13, 28)
    for town in ("Ayr", "Ely", "Rye")
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (clinic_log().content.decode(), {"value": "activity", "group": "patient", "time": "time"}),
        (
            shopper_paths().content.decode(),
            {"value": "path", "split": ">", "conversions": "conversions", "nulls": "non_conversions"}
            | {"conversion_value": "conversion_value"},
        ),
        ("journey,count\nhome > shop,4\nhome > help > shop,2\n", {"value": "journey", "split": ">", "weight": "count"}),
        ("from,to,n\na,b,3\nb,a,2\n", {"first_step": "from", "last_step": "to", "weight": "n"}),
        (
            "id,sex,Jan.26,Feb.26,Mar.26\n1,f,work,work,study\n2,m,study,work,work\n",
            {"first_step": "Jan.26", "last_step": "Mar.26", "group": "id"},
        ),
        (TOWNS, {"value": "sky", "group": "town", "time": "date"}),
        ("day,weather\n1,sun\n2,rain\n3,sun\n", {"value": "weather", "time": "day"}),
        (",a,b\na,0.2,0.8\nb,1,0\n", {}),
    ],
    ids=["log", "attribution", "paths", "pairs", "panel", "series by town", "one series", "matrix"],
)
def test_the_form_starts_from_the_right_columns(text, expected):
    assert suggest(read_text(text)).options == expected


def test_measurements_are_not_taken_for_states():
    assert suggest(read_text("x,y\n" + "".join(f"{n / 7},{n / 3}\n" for n in range(40)))) is None


def test_a_table_of_cases_is_offered_to_classifiers_first_and_not_as_a_sequence():
    rows = (f"{n % 2},{'mf'[n % 3 > 0]},{n * 1.5},{n * 7 % 31},{n * 5 % 17}\n" for n in range(40))
    table = read_text("survived,sex,age,fare,background\n" + "".join(rows))
    assert suggest(table) is None
    assert HMMS.suggest(table) is None
    assert CLASSIFIERS.suggest(table).strength > CLUSTERINGS.suggest(table).strength
