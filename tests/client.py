"""The API as the tests call it."""

import plotly.graph_objects as go
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.test import APIClient

from models_app.models import Caller
from models_app.services import accounts


class Refused(Exception):
    """The site turned the input down, with this message."""


class Answer:
    def __init__(self, api, body):
        self.api, self.body = api, body
        self.id, self.url, self.page = body["id"], body["url"], body.get("page")
        self.summary, self.finding, self.notes = body["summary"], body["finding"], " ".join(body["notes"])

    def rows(self, name):
        table = self.body["tables"][name]
        if len(table["rows"]) == table["count"]:
            return table["rows"]
        return self.api.get(f"{table['url']}{'&' if '?' in table['url'] else '?'}limit=100000")["results"]

    def column(self, name, column):
        return [row[column] for row in self.rows(name)]

    def lookup(self, name, *keys, value="probability"):
        """One column of a table, keyed by one or several others."""
        return {
            row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys): row[value] for row in self.rows(name)
        }

    def figures(self):
        """Every figure, checked by plotly."""
        drawn = self.body["figures"]
        return {name: go.Figure(self.api.get(each) if isinstance(each, str) else each) for name, each in drawn.items()}

    def run(self, operation, **arguments):
        return self.api.post(f"{self.url}{operation}/", **arguments)


class Api:
    """`http` is a raw client with the user's token, and `browser` one that is signed in as them."""

    def __init__(self, user, **token_options):
        self.user, self.http, self.browser = user, APIClient(), Client()
        self.token, self.secret = accounts.create_token(Caller(user), {"name": "Tests", **token_options})
        self.http.credentials(HTTP_AUTHORIZATION=f"Bearer {self.secret}")
        self.browser.force_login(user)

    def send(self, method, url, body=None, format="json"):
        address = url if url.startswith(("/", "http")) else f"/api/v1/{url}"
        return getattr(self.http, method.lower())(address, body, **({} if method == "GET" else {"format": format}))

    def get(self, url):
        response = self.send("GET", url)
        assert response.status_code == 200, response.content[:500]
        return response.json()

    def download(self, url):
        response = self.send("GET", url)
        assert response.status_code == 200, response.content[:500]
        return response.getvalue()

    def post(self, url, **body):
        return self._answer(self.send("POST", url, body))

    def upload(self, content, name="data.csv", to="datasets/", **fields):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        return self._answer(self.send("POST", to, {"file": file, **fields}, "multipart"))

    def fit(self, kind, content, name="data.csv", **options):
        return self.post(f"{kind}/", dataset=self.upload(content, name).id, **options)

    def _answer(self, response):
        if response.status_code in (400, 413):
            raise Refused(response.content.decode())
        assert response.status_code in (200, 201, 202), (response.status_code, response.content[:500])
        return Answer(self, response.json())
