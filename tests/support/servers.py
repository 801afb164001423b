"""Real HTTP and SMTP servers on loopback, which keep what they get."""

import email.policy
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller


class Request(NamedTuple):
    path: str
    login: str | None
    body: str
    method: str


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status = server.status
        kept = server.accepted if status == 200 else server.refused
        kept.append(Request(self.path, self.headers.get("Authorization"), body, self.command))
        server.may_answer.wait()
        if answer := server.answers.get(self.path):
            with suppress(ConnectionError):  # The client may give up on it.
                answer(self)
            return
        self.send_response(status)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


def answer(status, body=b"", **headers):
    def write(handler):
        handler.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return write


@contextmanager
def http_server(tls=None):
    """`answers` maps a path to a function that is given the handler, and answers in its place."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.status, server.accepted, server.refused = 200, [], []
        server.answers = {}
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.place = f"127.0.0.1:{server.server_port}"
        server.may_answer = threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()


class _Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def smtp_server():
    """Yields its port, and the list of its mail."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    mailbox = _Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=port, ready_timeout=20)
    controller.start()
    try:
        yield port, mailbox
    finally:
        controller.stop()
