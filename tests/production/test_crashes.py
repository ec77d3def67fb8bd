"""A real `prepline serve`, killed at bad moments."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from producing import FLOW, ORDERS, eventually, held

from prepline.project import Project
from prepline.runs.production import dispatcher
from prepline.runs.production.history import end
from prepline.runs.production.leases import Lease
from prepline.runs.production.records import Outcome
from prepline.runs.production.schedules import ScheduleSettings
from prepline.runs.production.service import Production
from prepline.runs.state import State

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@pytest.fixture
def target(production, folder):
    production.versions.publish(folder.flow(FLOW, orders=ORDERS), "eve")
    return folder.path / "out/Cork.csv"


@contextmanager
def server_process(folder):
    command = [sys.executable, "-m", "prepline", "serve", str(folder.path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"http")
            yield server
        finally:
            server.terminate()


def under_way(production, id):
    eventually(lambda: "Opening" in (production.history.get(id).activity or ""))


def ended(production, id):
    return eventually(lambda: (run := production.history.get(id)).is_over and run)


def workers_of(folder):
    """By their project: the arguments of another test's fork server name that module too."""
    listed = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,args="], text=True)
    own = f"production.worker {folder.path.resolve()} "
    return [int(line.split()[0]) for line in listed.splitlines() if own in line]


def test_a_worker_stops_with_its_server_and_the_queue_and_schedules_live_on(
    production, folder, target
):
    first = production.start("flow.yaml", "eve").id
    waiting = production.start("flow.yaml", "eve", {"city": "Oslo"}).id
    settings = ScheduleSettings(name="Leap", cron="0 6 29 2 *", variables={"city": "Rome"})
    production.schedules.add("flow.yaml", settings, "eve")
    with held(target), server_process(folder) as server:
        under_way(production, first)
        second = folder.command("serve", "--port", "0")
        assert "another `prepline serve`" in second.stderr
        server.kill()
    # Nothing is in the worker's way now but the loss of its server.
    assert ended(production, first).state == "interrupted"
    state = State(folder.path)
    eventually(lambda: not Lease(state, first, "worker").is_held)

    state.rows("UPDATE schedules SET next_at = ?", [time.time() - 3600])
    with server_process(folder):
        assert ended(production, waiting).state == "succeeded"
        assert ended(production, waiting + 1).origin == "schedule"
    assert len(production.history.find()) == 3
    assert sorted(path.name for path in target.parent.iterdir()) == ["Oslo.csv", "Rome.csv"]


def test_a_run_that_died_with_its_server_is_ended_at_the_restart(production, folder, target):
    run = production.start("flow.yaml", "eve").id
    with held(target), server_process(folder) as server:
        under_way(production, run)
        [worker] = workers_of(folder)
        os.kill(worker, signal.SIGSTOP)  # or it would notice, and end the run itself
        server.kill()
        os.kill(worker, signal.SIGKILL)
    eventually(lambda: not Lease(State(folder.path), run, "worker").is_held)
    assert production.history.get(run).state == "running"
    with production:
        [found] = production.history.find()
    assert (found.state, found.targets, target.exists()) == ("interrupted", "unchanged", False)


def test_a_killed_worker_is_retried_in_the_open(production, folder, target):
    settings = ScheduleSettings(name="Leap", cron="0 6 29 2 *", retries=1, retry_minutes=0)
    production.queue_due(production.schedules.add("flow.yaml", settings, "e").next_at.timestamp())
    with production:
        with held(target):
            under_way(production, 1)
            [worker] = workers_of(folder)
            os.kill(worker, signal.SIGKILL)
            first = ended(production, 1)
        second = ended(production, 2)
    assert (first.state, first.notices[0].message) == ("interrupted", "run 2 tries again.")
    assert "killed (signal 9)" in first.problems[0].message
    assert (second.state, second.attempt, len(folder.read_csv(target))) == ("succeeded", 2, 3)
    assert State(folder.path).rows("SELECT began_commit FROM runs WHERE id = 2")[0][0]


def test_a_worker_yields_to_previews_and_is_killed_if_it_will_not_stop(
    production, folder, target, monkeypatch
):
    monkeypatch.setattr(dispatcher, "SECONDS_TO_STOP", 0)
    folder.write("prepline.toml", "")
    run = production.start("flow.yaml", "eve").id
    with held(target), Production(Project.at(folder.path), State(folder.path)):
        [worker] = eventually(lambda: workers_of(folder))
        eventually(lambda: os.getpriority(os.PRIO_PROCESS, worker) >= 10)
        os.kill(worker, signal.SIGSTOP)
    found = production.history.get(run)
    assert (found.state, workers_of(folder)) == ("interrupted", [])
    assert found.problems[0].message == "the server stopped during this run."


def test_a_worker_that_hangs_after_its_run_gives_up_its_place(
    production, folder, target, monkeypatch
):
    monkeypatch.setattr(dispatcher, "SECONDS_TO_STOP", 0)
    run = production.start("flow.yaml", "eve").id
    with held(target), production:
        [worker] = eventually(lambda: workers_of(folder))
        with State(folder.path).transaction() as connection:  # so that it stops holding no lock
            os.kill(worker, signal.SIGSTOP)
            end(connection, run, "succeeded", Outcome())
        eventually(lambda: not workers_of(folder))
    assert production.history.get(run).state == "succeeded"
