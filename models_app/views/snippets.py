"""The curl and Python calls that give what a panel shows."""

import json
import pprint
import shlex
from dataclasses import dataclass
from typing import Any

_AUTHORIZATION = '-H "Authorization: Bearer $MARKOVSITE_TOKEN"'


@dataclass(frozen=True)
class Call:
    """A GET, or with a `body` a POST. A shared link needs no token."""

    url: str
    body: dict[str, Any] | None = None
    needs_token: bool = True

    @property
    def curl(self) -> str:
        parts = [f"curl {shlex.quote(self.url)}", *([_AUTHORIZATION] if self.needs_token else [])]
        if self.body is not None:
            parts += [
                "-H 'Content-Type: application/json'",
                f"-d {shlex.quote(json.dumps(self.body, ensure_ascii=False))}",
            ]
        return " \\\n  ".join(parts)

    @property
    def python(self) -> str:
        token = '{"Authorization": "Bearer " + os.environ["MARKOVSITE_TOKEN"]}' if self.needs_token else "{}"
        lines = ["import os, time, requests", "", f"headers = {token}", f"url = {self.url!r}"]
        if self.body is None:
            lines[0] = "import os, requests"
            lines += ["answer = requests.get(url, headers=headers).json()"]
        else:
            lines += [
                f"arguments = {pprint.pformat(self.body, sort_dicts=False, compact=True)}",
                "answer = requests.post(url, json=arguments, headers=headers).json()",
                'while answer.get("status") in ("queued", "running"):',
                "    time.sleep(0.5)",
                '    answer = requests.get(answer["url"], headers=headers).json()',
            ]
        return "\n".join([*lines, "print(answer)"])
