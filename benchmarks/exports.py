"""Newly generated files in every format that a dataset can come in, with any number of rows."""

import gzip
import io

import numpy as np
import openpyxl
import polars as pl

PAGES = pl.Series(["home", "search", "product page", "basket", "café", "checkout", "help", "account"])
STAMP = "%Y-%m-%d %H:%M:%S"


def event_log(rows, random):
    seconds = np.sort(random.integers(1_767_225_600, 1_798_761_600, rows))
    return pl.DataFrame(
        {
            "user": "u" + pl.Series(random.integers(rows // 20, size=rows)).cast(pl.String),
            "time": pl.Series(seconds * 1_000_000).cast(pl.Datetime("us")),
            "page": PAGES.gather(random.integers(len(PAGES), size=rows)),
            "spend": random.gamma(2, 20, rows).round(2),
        }
    )


def _csv(rows, random, **how):
    return event_log(rows, random).write_csv(**{"datetime_format": STAMP, **how})


def _in_memory(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def _workbook(rows, random):
    book, log = openpyxl.Workbook(write_only=True), event_log(rows, random)
    sheet = book.create_sheet()
    for row in (log.columns, *log.iter_rows()):
        sheet.append(row)
    return _in_memory(book.save)


def _decorated(rows, random):
    money = "$" + (pl.col("spend") * 100).cast(pl.Int64).cast(pl.String).str.replace(r"(\d)(\d{3})$", "$1,$2")
    log = event_log(rows, random).with_columns(spend=money, time=pl.col("time").dt.to_string("%B %d, %Y %I:%M %p"))
    return f"Sales report\n\n{log.write_csv()}Total,,,12\n".encode()


def _runs(rows, random, separator):
    steps = pl.DataFrame(
        {"run": np.sort(random.integers(rows // 8, size=rows)), "step": event_log(rows, random)["page"]}
    )
    runs = steps.group_by("run").agg(pl.col("step").str.replace(" ", "_").str.join(separator))
    return "\n".join(runs["step"]).encode()


def _fasta(rows, random):
    lines = np.frombuffer(b"ACGT", np.uint8)[random.integers(4, size=(rows // 2, 70))]
    return b"".join(
        b">gene %d\n" % place * (place % 50 == 0) + line.tobytes() + b"\n" for place, line in enumerate(lines)
    )


def _conllu(rows, random):
    words, tags = random.zipf(1.3, rows) % 20_000, random.choice(["NOUN", "VERB", "DET", "ADJ"], rows)
    lines = (
        f"{place % 15 + 1}\tw{word}\tw{word}\t{tag}\t_\t_\t0\tdep\t_\t_\n" + "\n" * (place % 15 == 14)
        for place, (word, tag) in enumerate(zip(words, tags, strict=True))
    )
    return "".join(lines).encode()


def _measurements(rows, random, columns):
    return (
        pl.DataFrame(random.normal(size=(max(rows * 4 // columns, 5), columns))).write_csv(float_precision=6).encode()
    )


def _aligned(rows, random):
    return _in_memory(lambda content: np.savetxt(content, random.normal(size=(rows, 4)), "%10.4f"))


# By file name: its bytes from a number of rows, and the large number of rows.
EXPORTS = {
    "log.csv": (lambda rows, random: _csv(rows, random).encode(), 100_000),
    "log.csv.gz": (lambda rows, random: gzip.compress(_csv(rows, random).encode(), 1), 100_000),
    "windows-1252.csv": (lambda rows, random: _csv(rows, random, separator=";").encode("cp1252"), 100_000),
    "utf-16.txt": (lambda rows, random: _csv(rows, random, separator="\t").encode("utf-16"), 100_000),
    "padded.csv": (lambda rows, random: _csv(rows, random).replace(",", ", ").encode(), 100_000),
    "stray-quotes.csv": (lambda rows, random: _csv(rows, random).replace("help", '12" help').encode(), 100_000),
    "spaced-quotes.csv": (lambda rows, random: _csv(rows, random).replace(",help", ', "help"').encode(), 50_000),
    "report.csv": (_decorated, 100_000),
    "floats.csv": (lambda rows, random: _measurements(rows, random, 4), 100_000),
    "wide.csv": (lambda rows, random: _measurements(rows, random, 1_000), 100_000),
    "aligned.txt": (_aligned, 100_000),
    "log.json": (lambda rows, random: event_log(rows, random).write_json().encode(), 50_000),
    "log.jsonl": (lambda rows, random: event_log(rows, random).write_ndjson().encode(), 50_000),
    "log.parquet": (lambda rows, random: _in_memory(event_log(rows, random).write_parquet), 100_000),
    "log.xlsx": (_workbook, 10_000),
    "paths.txt": (lambda rows, random: _runs(rows, random, " > "), 100_000),
    "genes.fa": (_fasta, 100_000),
    "words.conllu": (_conllu, 50_000),
}
