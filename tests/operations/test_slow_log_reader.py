"""What the log keeps while nobody reads it."""

import re

from support import request


def test_access_lines_give_way_to_errors_and_the_gap_is_noted(start_weftd):
    weftd = start_weftd({"log.access": "true"})
    weftd.reading_log.clear()
    with weftd.connect() as connection:
        for _ in range(80):
            connection.send(request("/plaintext") * 99 + request("/work/throw"))
            assert [connection.reply().status for _ in range(100)][-1] == 500
    weftd.reading_log.set()
    weftd.await_log("warn the log's reader fell behind")
    dropped = weftd.metrics()["weft_log_lines_dropped_total"]
    weftd.terminate()
    weftd.wait()
    assert weftd.log.count("the demo threw") == 80
    assert sum(map(int, re.findall(r"lines dropped: (\d+)", weftd.log))) == dropped
    assert weftd.log.count(" access ") + dropped == 8000
