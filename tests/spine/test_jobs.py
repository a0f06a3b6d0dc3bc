import errno
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from models_app.models import Job, SavedModel, Version
from models_app.services import fitting, jobs, queues, sweep, worker
from tests.client import Refused
from tests.spine.samples import LOG, ROLES, chain


def run_next():
    job = Job.objects.unfinished().earliest("created")
    worker.run(str(job.pk))
    job.refresh_from_db()
    return job


def test_a_job_gives_the_same_answer_as_inline_work(api, request):
    def answers():
        model = api.fit("chains", LOG, **ROLES)
        return (
            model.summary,
            model.run("forecast", steps=2).rows("forecast"),
            model.run("append", values=["sun", "rain"]).summary,
        )

    inline = answers()
    assert not Job.objects.exists()
    request.getfixturevalue("everything_is_a_job")
    assert answers() == inline
    assert sorted(Job.objects.values_list("action", flat=True)) == ["ask", "change", "fit", "read"]


def test_a_queued_fit_already_has_the_address_of_its_model(api, stalled):
    stalled()
    model = chain(api)
    assert (model.body["status"], model.body["version"]) == ("queued", None)
    assert b"job-progress" in api.browser.get(model.page).content
    assert api.send("POST", f"{model.url}forecast/", {}).status_code == 409
    run_next()
    assert (api.get(model.url)["status"], api.get(model.url)["version"]) == ("ready", 1)


def test_a_failure_that_is_known_at_once_leaves_nothing_behind(api, everything_is_a_job):
    with pytest.raises(Refused):
        api.post("chains/", matrix={"a": {"a": 0.5}})
    assert not SavedModel.objects.exists()


def test_a_later_failure_names_its_cause_and_keeps_the_options(api, stalled):
    stalled()
    model = api.post("chains/", matrix={"my state": {"my state": 0.5}})
    run_next()
    assert api.get(model.url)["status"] == "failed" and "0.5" in api.get(model.url)["error"]
    assert b"my state" in api.browser.get(f"{model.page}edit/").content


def test_a_failed_second_try_at_reading_keeps_the_upload(api, everything_is_a_job):
    page = api.browser.post(
        "/datasets/upload/", {"file": SimpleUploadedFile("log.csv", LOG.encode()), "layout": "fasta"}
    )
    url = f"/api/v1{page.json()['page']}"
    assert api.get(url)["status"] == "failed"
    with pytest.raises(Refused):
        api.post(f"{url}reread/", layout="fasta")
    assert api.post(f"{url}reread/").summary["rows"] == 5


def test_a_doubled_message_runs_once(api, stalled):
    stalled()
    chain(api)
    worker.run(str(run_next().pk))
    assert Version.objects.count() == 1


def test_a_job_that_is_cancelled_while_it_computes_records_nothing(api, stalled, monkeypatch):
    stalled()
    model, compute = chain(api), fitting.FitTask.compute
    monkeypatch.setattr(fitting.FitTask, "compute", lambda task: (compute(task), model.run("cancel")))
    assert run_next().status == api.get(model.url)["status"] == "cancelled"
    assert not Version.objects.exists()


def test_a_job_that_keeps_killing_its_worker_fails_with_a_message(api, stalled):
    stalled()
    model = chain(api)
    for _ in range(jobs.MOST_ATTEMPTS):
        assert jobs.claim(str(Job.objects.get().pk), "doomed")
        Job.objects.update(heartbeat=timezone.now() - 2 * jobs.SILENCE)
        jobs.recover(queues.QUICK, is_idle=False)
    assert "worker stopped" in api.get(model.url)["error"]


def test_a_lost_message_is_sent_again(api, stalled, monkeypatch):
    send = queues.send
    stalled()
    model = chain(api)
    monkeypatch.setattr(queues, "send", send)
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    jobs.recover(queues.QUICK, is_idle=True)
    assert api.get(model.url)["status"] == "ready"


def test_a_member_who_is_removed_or_demoted_loses_their_jobs(api, editor, workspace, stalled):
    stalled()
    member = f"workspaces/{workspace.pk}/members/{editor.user.pk}/"
    first, second = (chain(editor, workspace=str(workspace.pk)) for _ in range(2))
    api.send("PUT", member, {"role": "viewer"})
    assert "no longer has access" in run_next().error
    api.send("DELETE", member)
    assert [api.get(model.url)["status"] for model in (first, second)] == ["failed", "cancelled"]


def test_queued_changes_all_count_unless_they_name_a_stale_base(api, stalled):
    model = chain(api, "abab")
    stalled()
    for extra in ({}, {}, {"base_version": 1}):
        model.run("append", values=["a"], **extra)
    assert [run_next().status for _ in range(3)] == ["ready", "ready", "failed"]
    assert api.get(model.url)["version"] == 3


def test_a_queued_refit_shows_on_its_model_and_never_overwrites_a_later_change(api, editor, stalled):
    model = chain(api)
    stalled()
    editor.post(f"{model.url}refit/", smoothing=1)
    late = model.run("refit", order=2)
    assert b"is under way" in api.browser.get(model.page).content
    assert [run_next().status for _ in range(2)] == ["ready", "failed"]
    assert b"has failed" in api.browser.get(model.page).content
    assert f"edit/?job={late.id}".encode() in api.browser.get(f"{late.page}?part").content
    again = model.run("refit", order=2)
    model.run("cancel")
    assert api.get(again.url)["status"] == "cancelled"


def test_correcting_a_fit_that_has_not_ended_replaces_it(api, stalled):
    stalled()
    model = chain(api, "abab")
    model.run("refit", text="xyxy")
    run_next()
    assert not Job.objects.unfinished().exists() and api.get(model.url)["summary"]["states"] == ["x", "y"]


def test_a_fit_whose_dataset_is_deleted_for_good_ends_with_that_reason(api, stalled):
    dataset = api.upload(LOG)
    stalled()
    model = api.post("chains/", dataset=dataset.id, **ROLES)
    api.send("DELETE", f"{dataset.url}?confirm=true")
    api.send("DELETE", f"bin/{dataset.id}/")
    assert "dataset was deleted" in api.get(model.url)["error"]


def test_work_past_a_limit_is_refused_before_it_starts(api, stalled, monkeypatch):
    stalled()
    monkeypatch.setenv("MARKOVSITE_MAX_JOBS_WAITING", "1")
    chain(api)
    assert api.send("POST", "chains/", {"text": "abab"}).status_code == 429
    monkeypatch.setenv("MARKOVSITE_MAX_JOB_BYTES", "10")
    with pytest.raises(Refused, match="MARKOVSITE_MAX_JOB_BYTES"):
        chain(api)


def test_a_full_disk_is_named_and_the_site_recovers(api, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "save", full)
        response = api.send("POST", "chains/", {"text": "abab"})
    assert response.status_code == 503 and "disk is full" in response.json()["detail"]
    assert not SavedModel.objects.exists()
    assert chain(api).body["status"] == "ready"


def test_the_sweep_takes_old_orphans_and_nothing_else(api, monkeypatch):
    original, doomed = api.fit("chains", LOG, **ROLES), chain(api)
    twin, orphan = original.run("copy"), Version.objects.get(model=doomed.id).model_key
    for model in (original, doomed):
        api.send("DELETE", model.url)
        api.send("DELETE", f"bin/{model.id}/")
    sweep.sweep()
    assert default_storage.exists(orphan)
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    sweep.sweep()
    assert not default_storage.exists(orphan)
    assert Version.objects.get(model=twin.id).model_key in set(sweep.keys_in_use())
    assert all(map(default_storage.exists, sweep.keys_in_use()))
