import pytest

from models_app.intake.read import SourceFile, read_files


@pytest.fixture
def read(tmp_path):
    """Reads bytes or text as an uploaded file, or a dict of them by name as several."""

    def read(content, name="data.csv", **overrides):
        files = []
        for place, (file_name, data) in enumerate((content if isinstance(content, dict) else {name: content}).items()):
            path = tmp_path / str(place)
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            files.append(SourceFile(file_name, path))
        return read_files(files, overrides)

    return read


@pytest.fixture
def contents():
    """A table's values by column, each in its own type."""

    def contents(table):
        readers = {"text": table.labels, "number": table.numbers, "time": table.times}
        return {column.name: readers[column.type](column.name).to_list() for column in table.columns}

    return contents
