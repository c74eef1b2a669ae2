"""Multipart bodies, from curl, Node and raw requests."""

import gzip
import json
import random

import pytest
from support import SANITIZED, curl, output_of

TYPE = "Content-Type: multipart/form-data; boundary=cut\r\n"
END = b"--cut--\r\n"
NAMES = ["plain.txt", "café 東京.png", 'say "hi".txt', "a\\b\\", "a;b=c", "100%25 +.txt", "a\nb"]


def part(parameters, content=b""):
    head = f"--cut\r\nContent-Disposition: form-data; {parameters}\r\n\r\n"
    return head.encode() + content + b"\r\n"


def entry(name, filename, size):
    return {"name": name, "filename": filename, "size": size}


@pytest.mark.parametrize(
    "flags", [("--http1.1",), ("--http2-prior-knowledge",), ("-H", "Transfer-Encoding: chunked")]
)
def test_curl_uploads_fields_and_files(weftd, tmp_path, flags):
    (tmp_path / "a.bin").write_bytes(random.Random(1).randbytes(900_000))
    form = ["-F", "title=tea", "-F", f"photo=@{tmp_path}/a.bin", "-F", "empty="]
    assert json.loads(curl(*flags, *form, weftd.url("/upload"))) == [
        entry("title", "", 3),
        entry("photo", "a.bin", 900_000),
        entry("empty", "", 0),
    ]


def test_file_names_from_curl_arrive_as_they_were(weftd, tmp_path):
    form = []
    for name in NAMES:
        (tmp_path / name).write_text("x")
        quoted = str(tmp_path / name).replace("\\", "\\\\").replace('"', '\\"')
        form += ["-F", f'f=@"{quoted}"']
    assert [each["filename"] for each in json.loads(curl(*form, weftd.url("/upload")))] == NAMES


def test_file_names_from_form_data_arrive_as_they_were(weftd):
    script = """
        const body = new FormData();
        for (const name of JSON.parse(process.argv[2])) body.append(name, new Blob(["x"]), name);
        fetch(process.argv[1], { method: "POST", body }).then((r) => r.text()).then(console.log);
    """
    names = NAMES[:-1]  # A form changes the line breaks in a field's name.
    listed = output_of("node", "-e", script, weftd.url("/upload"), json.dumps(names))
    assert json.loads(listed) == [entry(name, name, 1) for name in names]


@pytest.mark.parametrize(
    ("sent", "filename"),
    [
        (r'filename="a\"b\\c;d"', 'a"b\\c;d'),
        ("FILENAME = a.txt ;", "a.txt"),
        ("filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8''%C3%A9", "é"),
        (r'filename="C:\Users\ada\a.txt"', "a.txt"),
        ('filename="../../a.txt"', "a.txt"),
        ("filename*=UTF-8''..%2Fa", "a"),
        ('filename="a/.."', ""),
    ],
)
def test_other_clients_file_names_lose_only_their_folders(weftd, sent, filename):
    reply = weftd.ask("/upload", "POST", TYPE, part(f'name="f"; {sent}') + END)
    assert json.loads(reply.body) == [entry("f", filename, 0)]


def test_a_body_may_be_cut_anywhere_and_hold_what_looks_like_a_boundary(weftd):
    content = b"\r\n\r\n--cu\r\n--cutx\r\n--cut-\r\n--cut\r\r--cut\r\n-\r"
    bare = b"--cut \t\r\nContent-Disposition: form-data; name=b\r\n\r\n"
    body = b"preamble\r\n" + part("name=a", content) + bare + END + b"epilogue"
    head = f"POST /upload HTTP/1.1\r\nHost: a\r\n{TYPE}Transfer-Encoding: chunked\r\n\r\n".encode()
    with weftd.connect() as connection:
        for size in range(1, len(body) + 1):
            pieces = [body[start : start + size] for start in range(0, len(body), size)]
            chunks = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])
            listed = json.loads(connection.send(head + chunks).reply().body)
            assert listed == [entry("a", "", len(content)), entry("b", "", 0)]


def test_an_empty_form_and_a_compressed_one_are_read(weftd):
    assert weftd.ask("/upload", "POST", TYPE, END).text == "[]"
    zipped = gzip.compress(part("name=a", b"123") + END)
    reply = weftd.ask("/upload", "POST", TYPE + "Content-Encoding: gzip\r\n", zipped)
    assert json.loads(reply.body) == [entry("a", "", 3)]


BAD = {
    "another type": ("Content-Type: text/plain\r\n", END, 415),
    "no boundary": ("Content-Type: multipart/form-data\r\n", END, 400),
    "no body": (TYPE, b"", 400),
    "no last boundary": (TYPE, part("name=a", b"x"), 400),
    "no disposition": (TYPE, b"--cut\r\n\r\nx\r\n" + END, 400),
    "text after a boundary": (TYPE, part("name=a").replace(b"cut", b"cut  x") + END, 400),
    "a bad header": (TYPE, part("name=a\r\nno colon") + END, 400),
    "an open quote": (TYPE, part('name="a') + END, 400),
    "two file names": (TYPE, part("name=a; filename=a.png; filename=a.php") + END, 400),
    "a null in a name": (TYPE, part("name=a; filename*=UTF-8''a%00") + END, 400),
    "a large head": (TYPE, part("name=" + "a" * 17_000) + END, 413),
    "many parts": (TYPE, part("name=a") * 1001 + END, 413),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_body_is_refused_and_the_server_goes_on(weftd, case):
    headers, body, status = BAD[case]
    assert weftd.ask("/upload", "POST", headers, body).status == status
    assert weftd.ask("/upload", "POST", TYPE, part("name=a") * 1000 + END).status == 200


def test_several_files_in_one_part_are_refused_and_not_lost(weftd):
    refusal = curl("-F", f"f=@{__file__},{__file__}", weftd.url("/upload"))
    assert "each file as a part of its own" in refusal


def test_the_limit_on_bodies_holds(start_weftd):
    weftd = start_weftd({"limits.max_body_size": 100})
    assert weftd.ask("/upload", "POST", TYPE, part("name=a", bytes(100)) + END).status == 413


def test_a_file_larger_than_the_memory_budget_streams_through(start_weftd, tmp_path):
    size = (16 if SANITIZED else 128) << 20
    weftd = start_weftd({"limits.max_body_size": "1GiB", "limits.max_buffered_bytes": "4MiB"})
    with (tmp_path / "large").open("wb") as file:
        file.truncate(size)
    listed = curl("-F", f"f=@{tmp_path}/large", weftd.url("/upload"))
    assert json.loads(listed) == [entry("f", "large", size)]
