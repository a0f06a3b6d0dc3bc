"""Words, quoted strings and punctuation, as BIF, NET and DOT all have them."""

import re
from functools import cache

from models_app.compute.errors import InputError, quoted

STRING = r'"(?:[^"\\]|\\.)*+"'
C_COMMENTS = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"

_TOKEN = re.compile(rf'\s*+({STRING}|->|--|(?:[^\s"{{}}()\[\]|,;=-]|-(?![->]))++|\S|\Z)', re.DOTALL)
_WORDS = re.compile(rf'{STRING}|[^\s,|"]++', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')


def in_quotes(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(word: str) -> str:
    return _ESCAPE.sub(r"\1", word[1:-1]) if len(word) > 1 and word[0] == '"' else word


def words(text: str) -> list[str]:
    """Parted by spaces, commas or bars."""
    return [unquoted(word) for word in _WORDS.findall(text)]


@cache
def _run_before(marks: str) -> re.Pattern[str]:
    return re.compile(rf'(?:[^"{re.escape(marks)}]++|{STRING})*+', re.DOTALL)


class Scanner:
    def __init__(self, text: str, comments: str) -> None:
        # A string may run to the end unclosed, or else each of many stray quotes would start a new search.
        strings_and_comments = re.compile(rf"{STRING}?|{comments}", re.DOTALL)
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
        self.text = strings_and_comments.sub(lambda found: _blanked(found[0]), text)
        self.position = 0

    def _next(self) -> re.Match[str]:
        found = _TOKEN.match(self.text, self.position)
        assert found is not None
        if found[1] == '"':
            self.position = found.end()
            raise self.error("A quotation mark is never closed.")
        return found

    def peek(self) -> str:
        """The next token, with any quotes, or nothing at the end."""
        return self._next()[1]

    def take(self) -> str:
        found = self._next()
        if not found[1]:
            raise self.error("The file ends too soon.")
        self.position = found.end()
        return found[1]

    def skips(self, token: str) -> bool:
        """Whether `token` is next, in either case. If so, it is taken."""
        found = self._next()
        if is_next := found[1].lower() == token:
            self.position = found.end()
        return is_next

    def expect(self, token: str) -> None:
        if not self.skips(token):
            raise self.unexpected(self.take(), quoted(token))

    def before(self, marks: str) -> str:
        """All up to the first of `marks` that is outside quotes."""
        found = _run_before(marks).match(self.text, self.position)
        assert found is not None
        self.position = found.end()
        return found[0]

    def through(self, mark: str, not_past: str = "{}") -> str:
        """All up to `mark`, which is taken too."""
        text = self.before(mark + not_past)
        self.expect(mark)
        return text

    def unexpected(self, token: str, wanted: str) -> InputError:
        return self.error(f"Expected {wanted}, but found {quoted(token)}.")

    def error(self, message: str) -> InputError:
        line = self.text.count("\n", 0, self.position) + 1
        return InputError(f"Line {line:,}: {message}")


def _blanked(text: str) -> str:
    return text if text[0] == '"' else " " + "\n" * text.count("\n")
