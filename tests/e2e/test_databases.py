"""Pools, waits and interrupts, with hiredis and libpq against real servers."""

import os

import pytest
from databases import redis, running_postgres, running_redis, sql
from support import BUILD, eventually, request

PROGRAM = BUILD / "tests/e2e/databases_app"
FEW_THREADS = {"scheduler.procs": 1, "scheduler.max_threads": 8}
SLEEPERS = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"


@pytest.fixture
def cache():
    with running_redis() as path:
        yield path


@pytest.fixture
def cache_user(cache, start):
    return start(PROGRAM, {"app.address": cache, **FEW_THREADS})


@pytest.fixture(scope="module")
def database():
    with running_postgres() as url:
        yield url


def command(text):
    return "/redis?" + "&".join(f"word={word}" for word in text.split())


def test_more_requests_than_threads_wait_for_redis_while_others_go_on(cache, cache_user, cleanup):
    waiting = [cleanup.enter_context(cache_user.connect()) for _ in range(50)]
    for number, connection in enumerate(waiting):
        connection.send(request(command(f"blpop list{number} 0"), "POST"))
    eventually(lambda: "blocked_clients:50" in redis(cache, "info", "clients"))
    for number, connection in enumerate(waiting):
        assert cache_user.ask(command(f"rpush list{number} {number}"), "POST").status == 200
        assert connection.reply().text == str(number)


def test_a_value_larger_than_the_sockets_buffer_goes_both_ways(cache_user):
    value = os.urandom(4 << 20)
    assert cache_user.ask(command("set key"), "POST", body=value).text == "OK"
    assert cache_user.ask(command("get key"), "POST").body == value


def test_a_late_reply_does_not_reach_the_next_request(cache, cache_user):
    assert cache_user.ask(command("blpop list 0") + "&ms=50", "POST").status == 504
    redis(cache, "rpush", "list", "late")
    assert cache_user.ask(command("ping"), "POST").text == "PONG"


def test_a_connection_that_redis_has_closed_is_replaced(cache, cache_user):
    assert cache_user.ask(command("ping"), "POST").text == "PONG"
    assert redis(cache, "client", "kill", "type", "normal") == "1"
    assert cache_user.ask(command("ping"), "POST").text == "PONG"


def test_a_deadline_interrupts_a_blocking_query(database, start):
    app = start(PROGRAM, {"app.address": database})
    assert app.ask("/sleep?ms=100").status == 504
    assert sql(database, SLEEPERS) == "0"


def test_queries_are_interrupted_while_they_hold_all_of_their_routes_threads(database, start):
    app = start(PROGRAM, {"app.address": database, **FEW_THREADS})
    connections = [app.connect().send(request("/sleep")) for _ in range(12)]
    eventually(lambda: int(sql(database, SLEEPERS)) >= 5)
    for connection in connections:
        connection.reset()
    app.await_metric("weft_http_requests_in_flight", lambda count: count == 0)
    assert sql(database, SLEEPERS) == "0"
