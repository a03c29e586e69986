import threading
import time

from playwright.sync_api import expect

from estampage.errors import EstampageError
from estampage.web.jobs import Jobs


def endless(progress):
    while True:
        progress("Searching", 3, 12)
        time.sleep(0.02)


def ended(jobs, started):
    job = jobs.get(started["id"])
    assert job.ended.wait(30)
    return job


def test_a_quick_job_overtakes_but_one_of_the_same_title_waits():
    jobs = Jobs()
    slow = jobs.start("Slow", endless)
    while jobs.get(slow["id"]).step[0] != "Searching":
        time.sleep(0.01)
    second = jobs.start("Slow", lambda progress: 2)
    assert ended(jobs, jobs.start("Quick", lambda progress: 1)).result == 1
    assert jobs.get(second["id"]).step[0] == "Waiting"
    jobs.get(slow["id"]).stopping = True
    assert (ended(jobs, slow).state, ended(jobs, second).result) == ("cancelled", 2)


def test_an_unexpected_fault_is_put_into_words(caplog):
    jobs = Jobs()
    job = ended(jobs, jobs.start("Faulty", lambda progress: 1 / 0))
    assert job.state == "failed" and "a fault of its own" in job.error and "ZeroDivisionError" in caplog.text


def test_a_new_tab_shows_running_jobs_and_can_cancel_them(visit, serve, bones):
    def failing(progress):
        go.wait()
        raise EstampageError("The disk is full.")

    jobs, go = serve(bones).jobs, threading.Event()
    started = jobs.start("Searching for joins", endless)
    jobs.start("Importing", failing)
    tab = visit(bones)
    expect(tab.locator(".job").first).to_contain_text("Searching · 3 of 12")
    tab.click("Cancel", "#jobs")
    assert ended(jobs, started).state == "cancelled"
    go.set()
    tab.told("The disk is full.")
    expect(tab.locator(".job")).to_have_count(0)
