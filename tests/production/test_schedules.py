from datetime import datetime, timedelta

import pytest
from producing import FLOW, ORDERS, PROMPT, eventually, listening

from prepline import PreplineError
from prepline.project import Project
from prepline.runs.production import dispatcher, webhooks
from prepline.runs.production.records import Outcome
from prepline.runs.production.schedules import ScheduleSettings, times_after

DAY = timedelta(days=1).total_seconds()


@pytest.fixture
def add(production, folder):
    """Adds a schedule that is not due while a test runs, and gives the moment that it is."""
    production.versions.publish(folder.flow(FLOW, orders=ORDERS), "eve")

    def add(**given):
        far = datetime.now() + timedelta(days=100)
        settings = ScheduleSettings(**{"name": "Yearly", "cron": f"0 6 1 {far.month} *"} | given)
        production.check_schedule("flow.yaml", settings)
        return production.schedules.add("flow.yaml", settings, "eve").next_at.timestamp()

    return add


def states(production):
    return [run.state for run in reversed(production.history.find())]


@pytest.mark.parametrize(
    ("cron", "after", "times"),
    [
        ("30 2 * * *", "2025-03-29T12:00+01:00", ["03-30 03:00 +0200", "03-31 02:30 +0200"]),
        ("30 2 * * *", "2025-10-25T12:00+02:00", ["10-26 02:30 +0200", "10-27 02:30 +0100"]),
        ("30 2 * * *", "2025-10-26T02:10+01:00", ["10-27 02:30 +0100"]),
        ("30 * * * *", "2025-10-26T02:00+02:00", ["10-26 02:30 +0200", "10-26 02:30 +0100"]),
        ("0 6 * * 0", "2025-01-01T00:00+01:00", ["01-05 06:00 +0100"]),
    ],
)
def test_a_set_time_runs_once_when_the_clocks_change(cron, after, times):
    found = times_after(cron, "Europe/Paris", datetime.fromisoformat(after).timestamp(), len(times))
    assert [f"{time:%m-%d %H:%M %z}" for time in found] == times


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "0 0 30 2 *"}, "bad day-of-month"),
        ({"time_zone": "Europe/Pariss"}, 'Did you mean "Europe/Paris"'),
        ({"variables": {"cty": "x"}}, 'Did you mean "city"'),
        ({"webhook": "ops"}, r"\[webhooks.NAME\]"),
    ],
)
def test_bad_settings_are_refused_when_saved(add, production, given, said):
    with pytest.raises(PreplineError, match=said):
        add(**given)
    assert production.schedules.all() == []


def test_a_time_is_queued_once_and_skipped_while_the_last_run_goes_on(add, production):
    due = add(cron="0 6 * * *", variables={"city": "Oslo"})
    for now in (due - 1, due, due + 1):
        production.queue_due(now)
    [run] = production.history.find()
    assert (run.origin, run.started_by, run.values[0].value) == ("schedule", "Yearly", "Oslo")
    production.queue_due(due + DAY)
    assert states(production) == ["queued", "skipped"]
    production.schedules.delete(run.schedule, "eve")
    assert states(production) == ["cancelled", "skipped"]


@pytest.mark.parametrize(("catch_up", "state"), [(True, "queued"), (False, "skipped")])
def test_missed_times_give_one_entry(add, production, catch_up, state):
    due = add(cron="0 6 * * *", catch_up=catch_up)
    production.queue_due(due + 3.5 * DAY)
    assert states(production) == [state]
    assert production.schedules.all()[0].next_at.timestamp() == due + 4 * DAY


def test_a_retry_waits_and_a_run_that_began_to_commit_has_none(add, production):
    history = production.history
    production.queue_due(add(retries=3, retry_minutes=0))
    history.finish(history.start_next(), "failed", Outcome())
    second = history.start_next()
    assert history.begin_commit(second)
    with pytest.raises(PreplineError, match="too late"):
        production.cancel(second, "eve")
    history.finish(second, "interrupted", Outcome())
    assert [(r.attempt, r.targets) for r in history.find()] == [(2, "unknown"), (1, "unchanged")]

    production.schedules.delete(1, "eve")
    production.queue_due(add(retries=1, retry_minutes=5))
    history.finish(history.start_next(), "failed", Outcome())
    assert (states(production)[-1], history.start_next()) == ("queued", None)


def test_a_run_that_was_asked_to_stop_cannot_commit(add, production):
    run = production.start("flow.yaml", "eve")
    production.history.start_next()
    assert production.cancel(run.id, "eve").is_stopping
    assert not production.history.begin_commit(run.id)


def test_the_webhook_hears_of_the_last_failure_and_no_value(add, production, folder, monkeypatch):
    monkeypatch.setattr(dispatcher, "SECONDS_BEFORE_ALERTING_AGAIN", (0, 0))
    with listening(500) as (address, heard):
        monkeypatch.setenv("OPS_HOOK", address)
        folder.write("prepline.toml", PROMPT + '[webhooks.ops]\nurl_env = "OPS_HOOK"')
        due = add(retries=1, retry_minutes=0, webhook="ops", variables={"city": "secret-city"})
        folder.write("orders.csv", ORDERS + "secret-cell,Cork,1\n")
        production.queue_due(due)
        with production:
            eventually(lambda: "told" in (production.history.find()[0].alert or ""))
    last, first = production.history.find()
    assert (first.state, first.alert, last.attempt) == ("failed", None, 2)
    assert "secret-cell" in last.problems[0].message
    assert last.alert == 'The webhook "ops" was told.'
    assert heard[0] == heard[1]
    assert (len(heard), heard[0]["run"], heard[0]["node"]) == (2, last.id, "all")
    assert "secret" not in str(heard)


def test_a_webhook_follows_no_redirect_and_its_failure_hides_its_address(add, production, folder):
    run, project = production.start("flow.yaml", "eve"), Project.at(folder.path)
    with listening(302) as (address, heard):
        folder.write("prepline.toml", f'[webhooks.ops]\nurl = "{address}"')
        with pytest.raises(PreplineError, match=r"^it answered with the status 302\.$"):
            webhooks.send(project, "ops", run)
    assert len(heard) == 1
