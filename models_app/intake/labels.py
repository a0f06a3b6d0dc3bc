"""Which cells are missing, and which spellings are one label."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from models_app.compute.errors import listed, quoted
from models_app.wording import counted

MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "#N/A", "null", "NULL", "?")
# These could be labels, but not among numbers or times.
MISSING_MEASURES = (
    *MISSING,
    "na",
    "n.a.",
    "NAN",
    "NaT",
    "<NA>",
    "\\N",
    "#DIV/0!",
    "#VALUE!",
    "#NUM!",
    "#REF!",
    "#NAME?",
)

# Up to this many cells, plain Python is quicker than starting a polars query.
FEW = 1_000

_WORD = re.compile(r"(?:^|[\W_])[^\W\d_]{3,}\d*(?:$|[\W_])")
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "in", "go", "ja", "si", "sí", "да", "ні"})
_CODE = re.compile(r"((\w)\2[/| ]?)+|[ivx]+")  # Genotypes such as AaBb, and chords such as vii.


def tally(labels: pl.Series) -> dict[str, int]:
    if len(labels) <= FEW:
        return Counter(label for label in labels.to_list() if label is not None)
    return dict(_counts(labels).iter_rows())


def _counts(labels: pl.Series) -> pl.DataFrame:
    return labels.to_frame("label").lazy().group_by("label").len().drop_nulls().collect()


def without(labels: pl.Series, marks: Collection[str]) -> pl.Series:
    """The labels, with null in place of the marks."""
    return labels.set(labels.is_in(list(marks)).fill_null(False), None) if marks else labels


def renamed(labels: pl.Series, names: Mapping[str, str]) -> pl.Series:
    return labels.replace(dict(names)) if names else labels


def is_word(label: str) -> bool:
    """Whether a label is an ordinary word or phrase, whose letter case means nothing."""
    folded = label.lower()
    return folded in _SHORT_WORDS or (_WORD.search(folded) is not None and not _CODE.fullmatch(folded))


def rival_spellings(labels: pl.Series) -> dict[str, int]:
    """The counts of at least those labels that differ from another only in case."""
    if len(labels) <= FEW:
        return tally(labels)
    return dict(_counts(labels).filter(pl.col("label").str.to_lowercase().is_duplicated()).iter_rows())


def commonest_spellings(counts: Mapping[str, int], case: str | None) -> dict[str, str]:
    """For each rarer spelling of a word, the commonest one."""
    if case == "keep":
        return {}
    changes: dict[str, str] = {}
    for spellings in _by_word(counts).values():
        if len(spellings) > 1 and (case == "merge" or _is_one_word(spellings)):
            commonest = max(spellings, key=lambda spelling: (counts[spelling], spelling))
            changes |= {spelling: commonest for spelling in spellings if spelling != commonest}
    return changes


def spelling_note(place: str, spellings: Mapping[str, str]) -> str:
    shown = ", ".join(f"{quoted(rare)} as {quoted(usual)}" for rare, usual in sorted(spellings.items())[:5])
    more = f", and {len(spellings) - 5:,} more" * (len(spellings) > 5)
    return f"In {place}, words that differ only in letter case are one label: {shown}{more}."


def missing_note(place: str, marks: Mapping[str, int]) -> str:
    return f"In {place}, {listed(sorted(marks))} counts as missing ({counted(sum(marks.values()), 'cell')})."


def known_spellings(labels: Iterable[str], known: Collection[str], case: str | None) -> dict[str, str]:
    """For each label that a model knows only in another letter case, the model's spelling."""
    exact = set(known)
    strange = [label for label in labels if label not in exact]
    if case == "keep" or not strange:
        return {}
    by_word = _by_word(exact)
    return {
        label: matches[0]
        for label in strange
        if len(matches := by_word.get(label.lower(), [])) == 1 and (case == "merge" or _is_one_word([label, *matches]))
    }


def _by_word(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[label.lower()].append(label)
    return groups


def _is_one_word(spellings: list[str]) -> bool:
    """A short run of letters with capitals inside it, such as aBc, is a code."""
    usual = all(spelling in (spelling.lower(), spelling.upper(), spelling.title()) for spelling in spellings)
    return is_word(spellings[0]) and (usual or len(spellings[0]) > 3)
