"""OpenID Connect, against a stand-in provider on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        root = f"http://127.0.0.1:{self.server.server_port}"
        endpoints = {f"{name}_endpoint": f"{root}/{name}" for name in ("authorization", "token", "userinfo")}
        bodies = {"/token": {"access_token": "granted"}, "/userinfo": {"sub": "7", "preferred_username": "colleague"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(bodies.get(self.path, {**endpoints, "issuer": root})).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(settings, db, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        app = {"provider_id": "sso", "name": "Office", "client_id": "site", "secret": "shared"}
        app["settings"] = {"server_url": f"http://127.0.0.1:{server.server_port}"}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        yield
        server.shutdown()


@pytest.mark.parametrize("is_open", [False, True])
def test_a_new_person_gets_an_account_only_where_that_is_switched_on(provider, settings, is_open):
    settings.OIDC_SIGNUP, client = is_open, Client()
    assert b"Sign in with Office" in client.get("/accounts/login/").content
    state = parse_qs(urlsplit(client.post("/accounts/oidc/sso/login/")["Location"]).query)["state"][0]
    client.get("/accounts/oidc/sso/login/callback/", {"code": "granted", "state": state})
    assert User.objects.filter(username="colleague").exists() == is_open
    assert (client.get("/").status_code == 200) == is_open
