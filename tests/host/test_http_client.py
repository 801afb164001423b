import gzip
import os
import socket
import ssl
import subprocess
import sys
import time

import pytest

from cronwise.host.http_client import RequestFailed, download, send
from support.servers import answer, http_server
from support.waiting import need

MIB = 2**20
LOGIN = "Basic bWU6cEBzcw=="  # me:p@ss


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def web():
    with http_server() as server:
        yield server


def get(url, timeout=20):
    return download(url, {}, MIB, timeout).data


@pytest.mark.parametrize("status", [301, 307, 308])
def test_a_post_keeps_its_body_and_login_through_a_redirect(web, status):
    web.answers["/old"] = answer(status, Location="/new?a=b")
    send(f"http://me:p%40ss@{web.place}/old", "größe", 20)
    assert web.accepted[1] == ("/new?a=b", LOGIN, "größe", "POST")


def test_a_post_that_was_handled_is_not_repeated_at_the_address_of_its_answer(web):
    web.answers["/old"] = answer(303, Location="/done")
    send(f"http://{web.place}/old", "text", 20)
    assert web.accepted[1] == ("/done", None, "", "GET")


def test_a_login_stays_with_its_host(web):
    with http_server() as other:
        web.answers["/a"] = answer(302, Location=f"http://{web.place}/b")
        web.answers["/b"] = answer(308, Location=f"http://localhost:{web.server_port}/c")
        web.answers["/c"] = answer(301, Location=f"http://{other.place}/d")
        other.answers["/d"] = answer(200, b"found")
        assert get(f"http://me:p@ss@{web.place}/a") == b"found"
    assert [each.login for each in web.accepted + other.accepted] == [LOGIN, LOGIN, None, None]


def test_a_tag_that_is_not_ascii_is_sent_back_unchanged(web):
    web.answers["/"] = lambda handler: answer(
        304 if handler.headers["If-None-Match"] == '"\xe9"' else 200, ETag='"\xe9"'
    )(handler)
    first = download(f"http://{web.place}/", {}, MIB, 20)
    assert first.data == b""
    assert download(f"http://{web.place}/", first.conditions, MIB, 20).data is None


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (answer(404), "HTTP Error 404: Not Found"),
        (answer(301), "HTTP Error 301"),
        (answer(302, Location="/s3cretT0ken"), "redirected more than 10 times"),
        (answer(302, Location="ftp://127.0.0.1/"), "unsupported protocol"),
        (answer(200, b"x" * (MIB + 1)), "limit of 1 MiB"),
        (answer(200, b"half", Content_Length=8), "without sending complete message body"),
        (answer(200, gzip.compress(b"text")[:-4], Content_Encoding="gzip"), "incomplete"),
    ],
)
def test_an_error_names_its_cause_and_no_credentials(web, reply, cause):
    web.answers["/s3cretT0ken"] = reply
    with pytest.raises(RequestFailed, match=cause) as caught:
        get(f"http://me:hunter2@{web.place}/s3cretT0ken")
    assert "hunter2" not in str(caught.value) and "s3cret" not in str(caught.value)


def test_a_url_that_cannot_be_parsed_is_not_quoted():
    with pytest.raises(RequestFailed, match="port") as caught:
        get("http://localhost:hunter2/more@127.0.0.1/")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("status", [200, 302])
def test_a_gigabyte_in_gzip_is_never_inflated(web, status):
    twice = gzip.compress(gzip.compress(bytes(16 * MIB)) * 64)
    web.answers["/"] = answer(status, twice, Content_Encoding="gzip, gzip", Location="/plain")
    web.answers["/plain"] = answer(200, b"x" * (MIB + 1))
    script = (
        "import resource, sys; from cronwise.host.http_client import download\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (200 * 2**20,) * 2)\n"
        "download(sys.argv[1], {}, 2**20, 20)"
    )
    command = [sys.executable, "-c", script, f"http://{web.place}/"]
    assert "limit of 1 MiB" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_the_time_limit_covers_headers_and_a_body_that_drip(web, start):
    def drip(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.02)

    web.answers["/"] = drip
    with pytest.raises(RequestFailed, match="timed out"):
        get(f"http://{web.place}/", timeout=0.7)


def test_proxies_come_from_the_environment(web, monkeypatch):
    with http_server() as proxy, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("http_proxy", f"me:p%40ss@{proxy.place}")
        url = f"http://{web.place}/id"
        proxy.answers[url] = lambda handler: answer(
            200, handler.headers["Proxy-Authorization"].encode()
        )(handler)
        assert get(url).decode() == LOGIN and not web.accepted
        monkeypatch.setenv("no_proxy", "example.test, 127.0.0.1")
        get(url)
        assert len(proxy.accepted) == len(web.accepted) == 1


def test_certificates_are_checked_against_those_of_the_environment(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options += " -addext subjectAltName=IP:127.0.0.1"
    command = [need("openssl"), *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with http_server(tls) as server:
        with pytest.raises(RequestFailed, match="certificate verify failed"):
            get(f"https://{server.place}/")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert get(f"https://{server.place}/") == b""
