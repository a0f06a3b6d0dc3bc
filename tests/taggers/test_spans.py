import numpy as np
import pytest

from models_app.compute.tagging.spans import span_scheme


def coded(*texts):
    names = sorted({label for text in texts for label in text.split()})
    return span_scheme(names), *(np.array([names.index(label) for label in text.split()]) for text in texts)


@pytest.mark.parametrize(
    ("labels", "spans"),
    [
        ("B-X I-X O B-X B-X I-Y", [(0, 1), (3, 3), (4, 4), (5, 5)]),
        ("O I-X I-X O", [(1, 2)]),
        ("S-X B-X E-X I-X L-X U-X", [(0, 0), (1, 2), (3, 4), (5, 5)]),
        ("B I O B", [(0, 1), (3, 3)]),
    ],
)
def test_spans_are_read_as_conll_reads_them(labels, spans):
    scheme, codes = coded(labels)
    assert [tuple(span) for span in scheme.spans(codes, np.array([0, len(codes)]))[:, :2]] == spans


def test_no_span_crosses_into_the_next_sequence():
    scheme, codes = coded("B-X I-X I-X")
    assert len(scheme.spans(codes, np.array([0, 2, 3]))) == 2


def test_only_an_exact_span_is_right():
    scheme, actual, predicted = coded("B-X I-X O B-Y O B-Y", "B-X O O B-Y B-X B-X")
    assert scheme.matches(actual, predicted, np.array([0, 6])).tolist() == [[0, 1], [3, 1], [1, 2]]


@pytest.mark.parametrize("labels", [["NOUN", "VERB"], ["E", "L", "O"], ["B-X", "other"]])
def test_other_labels_mark_no_spans(labels):
    assert span_scheme(labels) is None
