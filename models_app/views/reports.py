"""What every page that shows a report shares."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from models_app.api.media import parse_json
from models_app.api.shapes import answer_body
from models_app.report import to_json
from models_app.services.answers import Answer


def report_context(answer: Answer) -> dict[str, Any]:
    report = answer.served.report if answer.served else None
    parts = {"report": report, "summary": report.summary, "page": report.page} if report else {}
    return {"answer": answer, "version": answer.version, "shown": set(), **parts}


def sent_data(request: HttpRequest) -> Any:
    if request.content_type == "application/json":
        return parse_json(request.body)
    form: Any = request.POST.copy()
    form.update(request.FILES)
    return form


def json_answer(request: HttpRequest, answer: Answer) -> HttpResponse:
    """The API's answer, with what the kind's scripts need as `data`."""
    body = answer_body(answer, request.build_absolute_uri("/")[:-1])
    body["data"] = answer.served.report.page if answer.served else {}
    return HttpResponse(to_json(body), content_type="application/json")
