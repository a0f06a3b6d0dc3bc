"""FASTA, CoNLL and CoNLL-U, whose roles need no asking."""

import re
from collections.abc import Sequence

import polars as pl

from models_app.compute.errors import InputError, quoted
from models_app.intake.draft import Draft, check_size, distinct_names
from models_app.intake.lines import split_lines
from models_app.wording import counted

_CONLLU_FIELDS = ("position", "word", "lemma", "upos", "xpos", "features", "head", "relation", "relations", "misc")
_CONLLU_LINE = re.compile(r"[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]+){9}")
_TAG = re.compile(r"[BIESLU]-\S+|[A-Z_][A-Z$_-]*|[^\w\s]+")


def is_fasta(lines: Sequence[str]) -> bool:
    lines = [line for line in lines if line and not line.startswith(";")]
    residues = [line for line in lines if not line.startswith(">")]
    letters = sum(re.fullmatch(r"[A-Za-z*.\- ]+", line[:200]) is not None for line in residues)
    return bool(residues) and lines[0].startswith(">") and 2 * letters > len(residues)


def read_fasta(data: bytes) -> Draft:
    line = pl.col("line")
    opens = line.str.starts_with(">")
    lines = split_lines(data).drop_nulls().to_frame().filter(~line.str.starts_with(";"))
    if lines.is_empty() or not lines["line"][0].startswith(">"):
        raise InputError("A FASTA file begins with a line such as '>name'.", "layout")
    records = lines.group_by(opens.cum_sum().alias("record"), maintain_order=True).agg(
        title=line.first().str.slice(1).str.strip_chars(), sequence=line.slice(1).str.join("")
    )
    frame = records.select(
        id=pl.col("title").str.extract(r"^(\S+)").fill_null(pl.col("record").cast(pl.String)),
        description=pl.col("title").str.extract(r"^\S+\s+(.+)"),
        sequence=pl.col("sequence").str.replace_all(r"\s+", "").replace("", None),
    )
    draft = Draft(frame, "fasta", False, {"value": "sequence", "group": "id", "split": "characters"}, ["FASTA"])
    if frame["sequence"].str.contains("[a-z]").any():
        draft.frame = draft.frame.with_columns(pl.col("sequence").str.to_uppercase())
        draft.notes.append("Lower-case (soft-masked) letters were read as capitals.")
    if frame["id"].n_unique() < frame.height:
        draft.frame = draft.frame.with_columns(id=pl.Series(distinct_names(frame["id"])))
        draft.notes.append("Records that share a name were numbered, to keep them apart.")
    return draft


def is_conll(lines: Sequence[str]) -> bool:
    """`lines` include the blank ones, which part sentences."""
    tokens = [line for line in lines if line and not re.match(r"#\s*\w+.*=|# \S+ \S", line)]
    if not tokens or tokens[0].startswith("-DOCSTART-"):
        return bool(tokens)
    if re.match(r"1(?:-[0-9]+)?\t", tokens[0]) and _CONLLU_LINE.fullmatch(tokens[0]):
        return _TAG.fullmatch(tokens[0].split("\t")[3]) is not None
    rows = [line.split() for line in tokens]
    if "\n\n" not in "\n".join(lines).strip() or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    words = [row[1] if row[0].isdecimal() and len(row) > 2 else row[0] for row in rows]
    wordy = 2 * sum(word.isalpha() and not word.isupper() for word in words) > len(words)
    return wordy and all(_TAG.fullmatch(row[-1]) for row in rows) and "," not in rows[0][0][1:]


def read_conll(data: bytes) -> Draft:
    line = pl.col("line")
    lines = split_lines(data).to_frame().with_row_index("number", 1).with_columns(gaps=line.is_null().cum_sum())
    lines = lines.drop_nulls().filter(~line.str.starts_with("-DOCSTART-"))
    first = lines.filter(~line.str.starts_with("#"))["line"].first()
    if not isinstance(first, str):
        raise InputError("The file is empty: it has comments but no words.")
    fields = line.str.split("\t") if "\t" in first else line.str.extract_all(r"\S+")
    width = len(first.split("\t" if "\t" in first else None))
    check_size(lines.height, width)
    universal = _CONLLU_LINE.fullmatch(first) is not None
    # Outside CoNLL-U, a line that begins with # may be a word.
    comment = line.str.starts_with("#") & (universal | (fields.list.len() != width) | line.str.contains(" = "))
    lines = lines.filter(~comment).with_columns(fields=fields)
    for number, text in lines.filter(pl.col("fields").list.len() != width).select("number", "line").head(1).rows():
        raise InputError(f"Line {number:,}, {quoted(text)}, does not have {counted(width, 'field')} as the first does.")

    if universal:
        names = list(_CONLLU_FIELDS)
        # Ranges such as 1-2 and empty nodes such as 8.1 are not words.
        lines = lines.filter(line.str.contains(r"^[0-9]+\t"))
    else:
        names = ["position"] * (width > 2 and first.split()[0] in ("0", "1") and _is_numbered(lines)) + ["word"]
        names += [f"tag_{place}" for place in range(1, width - len(names))] + ["label"] * (width > len(names))
    columns = {name: pl.col("fields").list.get(place).replace("", None) for place, name in enumerate(names)}
    if universal:
        columns |= {name: columns[name].replace("_", None) for name in names[3:]}
    frame = lines.select(sentence=(pl.col("gaps").rle_id() + 1).cast(pl.String), **columns)
    label = "upos" if universal else "label"
    roles = {"value": "word", "group": "sentence"}
    if label in names and frame[label].null_count() < frame.height:
        roles["label"] = label
    return Draft(frame, "conll", False, roles, ["CoNLL-U" if universal else "CoNLL"])


def _is_numbered(lines: pl.DataFrame) -> bool:
    return lines["line"].str.contains(r"^[0-9]+\s").all()
