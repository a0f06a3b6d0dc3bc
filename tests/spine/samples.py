"""Small models for the tests of everything that is not particular to a kind."""

LOG = "case,state\nfirst-case,rain\nfirst-case,sun\nfirst-case,sun\nsecond-case,sun\nsecond-case,rain\n"
ROLES = {"value": "state", "group": "case"}


def chain(api, text="332312131", **options):
    return api.post("chains/", text=text, **options)


def token_of(link):
    return link["page"].rstrip("/").rpartition("/")[2]


def share(api, model, **options):
    response = api.send("POST", f"{model.url}links/", options)
    assert response.status_code == 201, response.content
    return response.json()
