import pytest

from models_app.wording import counted, number, percent


@pytest.mark.parametrize(
    ("probability", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.25, "25%"),
        (1 / 3, "33.3%"),
        (1.2e-6, "0.0001%"),
        (0.99995, "99.995%"),
        (1e-30, "1.0e-28%"),
    ],
)
def test_a_percentage_is_never_rounded_to_certainty(probability, text):
    assert percent(probability) == text


def test_numbers_and_counts():
    assert [number(value) for value in (1234567, -1040.419, 0.31227, 2e-9)] == [
        "1,234,567",
        "-1,040.4",
        "0.3123",
        "2e-09",
    ]
    assert (counted(1, "row"), counted(2500, "class", "classes")) == ("1 row", "2,500 classes")
