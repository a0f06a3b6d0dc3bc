"""Records a small site, and a file of each of its models, for every later release to open.

Run `python -m tests.releases.record` once for each new stored format.
"""

import gzip
import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.server import serving

HERE = Path(__file__).parent


def essence(answer):
    """What must stay the same. The wording may improve, and a later release may add to it."""
    return {
        "summary": answer["summary"],
        "tables": {name: table["rows"][:5] for name, table in answer["tables"].items()},
    }


def record(server, folder):
    api, models = server.account("analyst"), {}
    api.sign_in()
    for slug in re.findall(r'action="/examples/([\w-]+)/"', api.get("/examples/").text):
        opened = urlsplit(api.post(f"/examples/{slug}/", allow_redirects=False).headers["Location"])
        path = f"{slug.partition('-')[0]}/{opened.path.split('/')[2]}/"
        model = api.finish(api.get(path))
        page = api.get(opened.geturl()).text
        operation = re.search(r'data-operation="([\w-]+)"\s+open', page)[1]
        arguments = json.loads(parse_qs(opened.query)["arguments"][0])
        answer = api.run(f"{path}{operation}/", **arguments)
        models[slug] = {
            "path": path,
            "operation": operation,
            "arguments": arguments,
            "model": essence(model),
            "answer": essence(answer),
        }
        (folder / f"{slug}.markov").write_bytes(api.get(f"{path}export/").content)
    server.manage("backup", str(folder / "site.zip"))
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(models).encode()))


if __name__ == "__main__":
    with serving() as running:
        number = running.manage(
            "shell", "-v0", "-c", "from models_app.services.model_files import FORMAT; print(FORMAT)"
        )
        (HERE / f"format-{number}").mkdir()
        record(running, HERE / f"format-{number}")
