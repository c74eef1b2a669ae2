"""Several certificates on one port, and their renewal."""

import datetime
import re
import signal
import socket
import ssl
import subprocess

import pytest
from certificates import Authority
from support import PATIENCE, WEFTD, eventually, output_of, request

ROUTES = "routes: [{path: /, respond: {body: ok}}]\n"
TLS = """
tls:
  certificate: a.pem
  key: a.key
  certificates: [{certificate: wild.pem, key: wild.key}, {certificate: b.pem, key: b.key}]
"""
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
RENEWED = 'weft_tls_certificate_last_reload_successful{name="b.test"}'
EXPIRY = 'weft_tls_certificate_expiry_timestamp_seconds{name="b.test"}'


@pytest.fixture
def client(authority):
    authority.issue("a", "DNS:a.test")
    authority.issue("wild", "DNS:*.b.test")
    authority.issue("b", "DNS:B.test,DNS:www.b.test")
    context = ssl.create_default_context(cafile=authority.certificate)
    context.check_hostname = False
    return context


def connect(server, client, name, **options):
    raw = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
    return client.wrap_socket(raw, server_hostname=name, **options)


def fetch(connection):
    connection.sendall(request("/"))
    return connection.recv(4096)


def served(server, client, name):
    with connect(server, client, name) as connection:
        return dict(part[0] for part in connection.getpeercert()["subject"])["commonName"]


def issue_dated(authority, name, start, end):
    """A certificate for b.test, valid between two offsets from now, in seconds."""
    folder = authority.folder
    (folder / "index").write_text("")
    (folder / "ca.cnf").write_text(
        "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nserial=serial\nnew_certs_dir=.\n"
        "default_md=sha256\npolicy=names\ncopy_extensions=copy\n[names]\ncommonName=supplied\n"
    )
    _, key = authority.issue(name)
    now = datetime.datetime.now(datetime.UTC)
    start, end = (f"{now + datetime.timedelta(seconds=at):%y%m%d%H%M%SZ}" for at in (start, end))
    for command in (
        f"req -new -key {key.name} -subj /CN={name} -addext subjectAltName=DNS:b.test -out csr",
        f"ca -batch -notext -rand_serial -config ca.cnf -cert ca.pem -keyfile ca.key -in csr "
        f"-startdate {start} -enddate {end} -out {name}.pem",
    ):
        output_of("openssl", *command.split(), cwd=folder, stderr=subprocess.STDOUT)


def install(folder, name, place):
    for suffix in ("key", "pem"):
        (folder / f"{name}.{suffix}").replace(folder / f"{place}.{suffix}")


@pytest.mark.parametrize("version", VERSIONS)
def test_the_name_chooses_the_certificate_and_each_speaks_http2(start_yaml, client, version):
    server = start_yaml(ROUTES + TLS)
    client.maximum_version = version
    client.set_alpn_protocols(["h2"])
    for name, expected in {
        "b.test": "b",
        "WWW.b.Test": "b",
        "shop.b.test": "wild",
        "deep.shop.b.test": "a",
        "other.test": "a",
        None: "a",
    }.items():
        assert served(server, client, name) == expected, name
        with connect(server, client, name) as connection:
            assert connection.selected_alpn_protocol() == "h2"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_session_outlasts_a_reload_but_resumes_only_under_its_name(start_yaml, client, version):
    server = start_yaml(ROUTES + TLS)
    client.maximum_version = version
    for name, resumes in {"b.test": True, "www.b.test": False, "a.test": False}.items():
        with connect(server, client, "b.test") as first:
            fetch(first)
            session = first.session
        if resumes:
            server.process.send_signal(signal.SIGHUP)
            server.await_log("the settings were reloaded")
        with connect(server, client, name, session=session) as second:
            assert (fetch(second)[-2:], second.session_reused) == (b"ok", resumes)


def test_a_new_client_ca_holds_for_each_name_even_with_a_broken_pair(
    start_yaml, client, authority, tmp_path
):
    clients = Authority(tmp_path, "clients")
    client.load_cert_chain(*clients.issue("billing"))
    server = start_yaml(ROUTES + TLS + "  client_ca: clients.pem")
    with connect(server, client, "b.test") as connection:
        assert fetch(connection).endswith(b"ok")
        session = connection.session
    (tmp_path / "b.pem").write_text("broken")
    clients.certificate.write_text(authority.certificate.read_text())
    server.await_log("the TLS files were read again")
    for name in ("a.test", "b.test"):
        with (
            pytest.raises(OSError, match=r"(?i)alert|reset|eof|pipe"),
            connect(server, client, name, session=session) as connection,
        ):
            fetch(connection)


@pytest.mark.parametrize(
    ("dates", "fault"),
    [((-200, -100), "has expired"), ((9000, 9900), "is not valid yet"), (None, "in PEM format")],
)
def test_a_bad_renewal_leaves_the_good_one_and_holds_up_no_other(
    start_yaml, client, authority, tmp_path, dates, fault
):
    server = start_yaml(ROUTES + TLS)
    with connect(server, client, "b.test") as connection:
        expiry = ssl.cert_time_to_seconds(connection.getpeercert()["notAfter"])
    if dates:
        issue_dated(authority, "bad", *dates)
        install(tmp_path, "bad", "b")
    else:
        (tmp_path / "b.pem").write_text("broken")
    server.await_log(f"the old TLS certificate stays in use: .*b.pem.* {fault}")
    authority.issue("a2", "DNS:a.test")
    install(tmp_path, "a2", "a")
    eventually(lambda: served(server, client, "a.test") == "a2")
    assert served(server, client, "b.test") == "b"
    assert (server.metrics()[RENEWED], server.metrics()[EXPIRY]) == (0, expiry)

    authority.issue("b2", "DNS:b.test")
    install(tmp_path, "b2", "b")
    server.await_metric(RENEWED, lambda value: value == 1)
    assert served(server, client, "b.test") == "b2"


def test_an_early_renewal_is_taken_once_it_is_valid(start_yaml, client, authority, tmp_path):
    server = start_yaml(ROUTES + TLS)
    issue_dated(authority, "early", 3, 9000)
    install(tmp_path, "early", "b")
    eventually(lambda: served(server, client, "b.test") == "early")


def test_an_expired_pair_does_not_keep_the_others_from_starting(start_yaml, client, authority):
    issue_dated(authority, "b", -200, -100)
    server = start_yaml(ROUTES + TLS)
    assert "b.pem has expired" in server.log
    assert served(server, client, "a.test") == "a"


def test_a_reload_turns_tls_on_and_changes_its_pairs(start_yaml, client, authority, tmp_path):
    server = start_yaml(ROUTES)
    file = tmp_path / "weftd.yaml"
    with server.connect() as kept:
        assert kept.ask("/").text == "ok"
        file.write_text(ROUTES + TLS)
        server.await_metric(RENEWED, lambda value: value == 1)
        assert (served(server, client, "b.test"), kept.ask("/").text) == ("b", "ok")
    issue_dated(authority, "old", -200, -100)
    file.write_text(ROUTES + TLS.replace("b.pem, key: b.key", "old.pem, key: old.key"))
    server.await_log(r"the old settings stay: .*tls.certificates.1: .*has expired")
    file.write_text(ROUTES + "tls: {certificate: a.pem, key: a.key}")
    eventually(lambda: served(server, client, "b.test") == "a")
    assert EXPIRY not in server.metrics()


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TLS.replace("b.key", "a.key"), ":5: tls.certificates.1: the key .* does not match"),
        (TLS.replace(", key: b.key", ""), ":5: tls.certificates.1.key: this key is required"),
        ("tls: {certificates: [{certificate: b.pem, key: b.key}]}", ":1: .*the default one"),
        ("tls: {redirect_from: ':80'}", ":1: tls.redirect_from: .* needs tls.certificate"),
        (TLS + "  redirect_from: :8080", ":6: tls.redirect_from .* must not share its port"),
        (
            TLS.replace("b.key", "site/b.key") + "routes: [{path: /, files: site}]",
            "would serve the private key",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/b.key").write_text((tmp_path / "b.key").read_text())
    (tmp_path / "weftd.yaml").write_text(text)
    command = [WEFTD, "--check", "--config", tmp_path / "weftd.yaml"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert result.returncode == 2
    assert re.search(message, result.stderr)
