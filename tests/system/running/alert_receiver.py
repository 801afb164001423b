"""Runs in a guest, as a proxy on port 3128 and as an HTTPS server on port 8443.

It answers every request itself, and prints one line about it.
"""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        print(self.path, self.headers["Proxy-Authorization"], flush=True)
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    proxy, secure = (ThreadingHTTPServer(("127.0.0.1", port), Receiver) for port in (3128, 8443))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    threading.Thread(target=proxy.serve_forever).start()
    print("ready", flush=True)
    secure.serve_forever()
