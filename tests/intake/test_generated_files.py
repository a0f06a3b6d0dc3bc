"""Tables and sequences made at random come back as they were, and damaged files never crash the reader."""

import csv
import io
import os
import random

import pytest

from models_app.compute.errors import InputError
from models_app.intake.describe import describe_table
from models_app.intake.read import read_text

SEEDS = range(int(os.environ.get("INTAKE_TRIALS", "300")))
WORDS = ["sun", "rain", "fog", "snow", "hail", "wind", "cloud", "frost"]
VOCABULARIES = [WORDS, list("abcd"), list("ACGT"), ["s1", "s2", "s3"], ["1", "2", "3"], ["0", "1"], ["yes", "no"]]
NAMES = ["alpha", "Beta", "Sales region", "k", "V1", "größe", "score", "Q3a", "state", "id"]
MAKERS = [
    lambda draw, row: draw.choice(WORDS[:3]),
    lambda draw, row: draw.choice(["light rain", "sun", "Smith, J", 'the "best"']),
    lambda draw, row: f"u{draw.randrange(30)}",
    lambda draw, row: str(draw.randrange(5)),
    lambda draw, row: f"{draw.gauss(0, 100):.2f}",
    lambda draw, row: f"2026-01-{draw.randrange(1, 29):02} 10:{draw.randrange(60):02}",
    lambda draw, row: draw.choice(["", "NA", "1.5", "22", "3", "4"]),
    lambda draw, row: " > ".join(draw.choices(WORDS, k=draw.randint(1, 4))),
    lambda draw, row: " ".join(draw.choices(WORDS + NAMES, k=9)).capitalize() + ", they said.",
]


def cells_of(table):
    return [[cell or "" for cell in row] for row in zip(*(table.text(name) for name in table.names), strict=True)]


def random_table(draw):
    makers = [draw.choice(MAKERS[:6]), *draw.choices(MAKERS, k=draw.randint(1, 5))]
    rows = [[maker(draw, row) for maker in makers] for row in range(draw.choice([6, 12, 40]))]
    names, written = draw.sample(NAMES, len(makers)), io.StringIO()
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(written, delimiter=draw.choice(",;\t|"), quoting=quoting).writerows([names, *rows])
    return names, rows, written.getvalue()


def test_tables_come_back_as_they_were_written():
    for seed in SEEDS:
        names, rows, text = random_table(draw := random.Random(seed))
        table = read_text(draw.choice(["", "", "Monthly report\n", "Monthly report\n\n", "# made today\n"]) + text)
        assert (table.names, cells_of(table)) == (names, rows), seed


def test_sequences_come_back_as_they_were_written():
    for seed in SEEDS:
        draw = random.Random(seed)
        states, separator = draw.choice(VOCABULARIES), draw.choice([" ", ",", ", ", ";", "\t", " > ", "->"])
        shortest, longest = draw.choice([(1, 6), (3, 4), (5, 5), (2, 40)])
        sequences = [draw.choices(states, k=draw.randint(shortest, longest)) for _ in range(draw.choice([5, 8, 60]))]
        table = read_text("\n".join(map(separator.join, sequences)))
        rows = cells_of(table)
        if split := table.roles.get("split"):
            rows = [line.split(None if split == "words" else split) for (line,) in rows]
        assert [[step.strip() for step in row if step] for row in rows] == sequences, seed


SAMPLES = [
    ">one a\nACGT\nAC\n>two\nTT\n",
    "# a = b\n1\tDo\tdo\tAUX\t_\t_\t_\t_\t_\t_\n\n1\tgo\tgo\tVERB\t_\t_\t_\t_\t_\t_\n",
    "Lima NNP\ngrows VBZ\n\nrain NN\n",
    '[{"a": 1, "b": {"c": [1, 2]}}, {"a": "x"}]',
    '{"columns": ["a"], "data": [[1], [2]]}',
    '{"a": 1}\n{"a": 2}\n',
    "     x   y\n1    4  53\n2    5  63\n",
    "a > b\nb\n",
    "day;n\n30.01.2026;1,5\n31.01.2026;2\nTotal;3,5\n",
]
DAMAGE = [
    *'\n\n\n\t ,;|"#>[]{}:\\\0\r*^$-.0',
    "\xa0",
    "²",
    "٣",
    "\x0c",
    "\x1f",
    "\u2028",
    "1e999",
    "NA",
    "# ",
    "9" * 25,
]
OVERRIDES = [
    *({} for _ in range(12)),
    *({"layout": layout} for layout in ("table", "lines", "string", "text", "fasta", "conll")),
    *({"delimiter": delimiter} for delimiter in (",", "space", "tab", "é", "\\")),
    *({"header": True}, {"header": False}, {"skip": 0}, {"skip": 2}, {"decimal": ","}, {"dates": "year-first"}),
    *({"missing": ["1"]}, {"case": "merge"}, {"keep_rows": True}),
]


@pytest.mark.parametrize("part", range(4))
def test_a_damaged_file_gives_a_table_or_a_message(part):
    outcomes = set()
    for seed in SEEDS:
        draw = random.Random(4 * seed + part)
        text = draw.choice([*SAMPLES, random_table(draw)[2][:200]])
        for _ in range(draw.randint(1, 6)):
            place = draw.randint(0, len(text))
            text = text[:place] + draw.choice(DAMAGE) * draw.randint(0, 2) + text[place + draw.choice([0, 1, 5, 99]) :]
        try:
            table = read_text(text, draw.choice(OVERRIDES))
            outcomes.add(describe_table(table).summary["layout"])
            for name in table.names:
                draw.choice([table.labels, table.numbers, table.times])(name)
        except InputError:
            outcomes.add("refused")
    assert {"table", "lines", "refused"} <= outcomes
