"""Several files as one dataset."""

from dataclasses import replace

import polars as pl

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.column import name_key
from models_app.intake.draft import Draft, check_size, distinct_names


def combine(names: list[str], drafts: list[Draft]) -> Draft:
    """The rows of each file in turn, with a column that names the file."""
    first = next((draft for draft in drafts if draft.has_header), drafts[0])
    spellings = {name_key(name): name for draft in (*reversed(drafts), first) for name in draft.frame.columns}
    source = "file" if "file" not in spellings else distinct_names([*spellings, "source file"])[-1]
    names, frames, notes = distinct_names(names), [], []
    for name, draft in zip(names, drafts, strict=True):
        frame = draft.frame.clone()
        if first.has_header and not draft.has_header and frame.width == first.frame.width:
            frame.columns = first.frame.columns
        elif len({name_key(column) for column in frame.columns}) == frame.width:
            frame.columns = [spellings[name_key(column)] for column in frame.columns]
        if draft.layout != first.layout or set(frame.columns).isdisjoint(first.frame.columns):
            raise InputError(
                f"{quoted(name)} has the columns {listed(frame.columns, 8)}, and another file has "
                f"{listed(first.frame.columns, 8)}. Upload files of different kinds one at a time."
            )
        if first.layout in ("conll", "fasta"):  # Each file numbers or names its sequences anew.
            frame = frame.with_columns((f"{name}:" + pl.col(first.roles["group"])).alias(first.roles["group"]))
        if draft.roles.get("split") != first.roles.get("split"):
            raise InputError(f"{quoted(name)} parts its steps in another way than the other files do.", "delimiter")
        if lacking := [column for column in spellings.values() if column not in frame.columns]:
            notes += [
                f"{quoted(name)} has no column {listed(lacking, 8)}, so those cells are missing."
            ] * draft.has_header
        notes += [f"In {quoted(name)}: {note}" for note in draft.notes]
        frames.append(frame.with_columns(pl.lit(name).alias(source)))

    check_size(sum(frame.height for frame in frames), len(spellings) + 1)
    frame = pl.concat(frames, how="diagonal")
    by_file = "split" not in first.roles and (first.roles or not first.has_header)
    roles = {"group": source} | first.roles if by_file else first.roles
    understood = dict.fromkeys(phrase for draft in drafts for phrase in draft.understood)
    return replace(
        first,
        frame=frame.select(pl.exclude(source), source),
        roles=roles,
        understood=[f"{len(drafts):,} files", *list(understood)[:12]],
        notes=notes[:20] + [f"The other files have {len(notes) - 20:,} more notes of this kind."] * (len(notes) > 20),
        file_column=source,
        typed=all(draft.typed for draft in drafts),
    )
