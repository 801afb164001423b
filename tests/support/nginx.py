"""A real nginx with TLS on loopback, configured as the manual says."""

import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.waiting import need, wait_for

_GUIDE = Path(__file__).parents[2] / "docs/how-to/serve-the-dashboard.md"
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def _configuration(folder, port, upstream):
    server = re.search(r"```nginx\n(.*?)```", _GUIDE.read_text(), re.S)[1]
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/cron.example.com": f"{folder}/tls",
        "http://127.0.0.1:8642": upstream,
    }.items():
        assert theirs in server
        server = server.replace(theirs, ours)
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in _TEMPORARY)
    process = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    return f"{process} http {{ access_log off; {paths} {server} }}"


@contextmanager
def nginx(folder, upstream):
    """Yields the address at which it serves `upstream`, with a self-signed certificate."""
    folder.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = ["-keyout", folder / "tls.key", "-out", folder / "tls.pem"]
    subprocess.run([need("openssl"), *request.split(), *files], check=True, capture_output=True)
    with socket.socket() as reserved:  # It never listens, so nginx can bind the same port.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        (folder / "nginx.conf").write_text(_configuration(folder, port, upstream))
        command = [need("nginx"), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
        with subprocess.Popen(command) as process:
            try:
                wait_for((folder / "pid").exists, "nginx to listen")
                yield f"https://127.0.0.1:{port}"
            finally:
                process.kill()
