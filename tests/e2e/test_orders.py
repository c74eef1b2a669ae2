"""examples/orders against a real PostgreSQL."""

import json

import pytest
from databases import running_postgres, sql
from rpc_support import Code, Schema, channel_to, failure_of
from support import BUILD, REPO, eventually, request

ORDERS = BUILD / "tests/orders/orders"
SIGNED_IN = "Authorization: Bearer sesame\r\n"


@pytest.fixture(scope="module")
def database():
    with running_postgres() as url:
        yield url


@pytest.fixture
def start_orders(start, database):
    settings = {"app.database.url": database, "app.token": "sesame", "scheduler.procs": 1}
    return lambda more=None, **options: start(ORDERS, {**settings, **(more or {})}, **options)


def place(orders, item="tea"):
    body = json.dumps({"item": item, "count": 2}).encode()
    reply = orders.ask("/orders", "POST", SIGNED_IN, body)
    assert reply.status == 201
    return reply.headers["location"]


def test_an_order_is_stored_as_it_was_given(start_orders):
    orders = start_orders()
    location = place(orders, "tea'); drop table orders; --")
    order = json.loads(orders.ask(location, headers=SIGNED_IN).body)
    assert (order["item"], order["count"]) == ("tea'); drop table orders; --", 2)
    assert orders.ask(location).status == 401
    assert orders.metrics()["orders_placed_total"] == 1


def test_it_keeps_answering_while_64_requests_sit_in_pg_sleep(start_orders, database, cleanup):
    orders = start_orders({"scheduler.max_threads": 8})  # So a query cannot have one each.
    slow = [cleanup.enter_context(orders.connect()) for _ in range(64)]
    for connection in slow:
        connection.send(request("/report?seconds=600", headers=SIGNED_IN))
    sleepers = "from pg_stat_activity where wait_event = 'PgSleep'"
    eventually(lambda: sql(database, f"select count(*) {sleepers}") == "64")

    assert orders.ask(place(orders), headers=SIGNED_IN).status == 200
    assert orders.admin("/readyz").status == 200
    sql(database, f"select pg_cancel_backend(pid) {sleepers}")
    assert all(connection.reply().status == 500 for connection in slow)


def test_the_pool_is_bounded_and_survives_lost_connections(start_orders, database):
    orders = start_orders({"app.database.connections": 2})
    slow = [
        orders.connect().send(request("/report?seconds=0.05", headers=SIGNED_IN)) for _ in "12345"
    ]
    ours = "from pg_stat_activity where application_name = 'orders'"
    for connection in slow:
        with connection:
            assert connection.reply().status == 200
    eventually(lambda: int(sql(database, f"select count(*) {ours}")) <= 2)
    sql(database, f"select pg_terminate_backend(pid, 10000) {ours}")
    place(orders)


def test_a_client_that_hangs_up_cancels_its_query(start_orders, database):
    orders = start_orders({"app.database.connections": 1})
    connection = orders.connect().send(request("/report?seconds=600", headers=SIGNED_IN))
    sleepers = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"
    eventually(lambda: sql(database, sleepers) == "1")
    connection.reset()
    eventually(lambda: sql(database, sleepers) == "0")
    place(orders)


def test_the_job_expires_old_orders(start_orders):
    orders = start_orders({"app.expire_after": "10ms"})
    location = place(orders)
    eventually(lambda: json.loads(orders.ask(location, headers=SIGNED_IN).body)["expired"])


def test_without_a_database_it_exits_1(start_orders, tmp_path):
    orders = start_orders({"app.database.url": f"postgresql:///?host={tmp_path}"}, ready=False)
    orders.expected_exit = 1
    orders.await_log("start-up failed: connection to server")
    orders.wait()


def test_a_deadline_crosses_both_grpc_services(start, start_orders, cleanup):
    stock = start(BUILD / "tests/orders/stock")
    orders = start_orders({"app.stock": f"127.0.0.1:{stock.port}"})
    shop = Schema(REPO / "examples/orders", "shop.proto")
    checkout = shop.stub("shop.v1.Checkout", cleanup.enter_context(channel_to(orders.port)))
    shelves = shop.stub("shop.v1.Stock", cleanup.enter_context(channel_to(stock.port)))
    tea = shop["shop.v1.Items"](item="tea", count=2)
    token = [("authorization", "Bearer sesame")]

    assert failure_of(checkout.Place, tea).code() == Code.UNAUTHENTICATED
    shelves.Deliver(tea)
    assert checkout.Place(tea, metadata=token).id > 0
    assert (
        failure_of(checkout.Place, tea, metadata=token, timeout=1).code() == Code.DEADLINE_EXCEEDED
    )
    # Reserve has effects, so a hang-up does not cancel it: only the deadline can have.
    stock.await_log("gave up waiting for tea")
