"""What the network simulators share: a server on loopback, and the server's side of a digest login."""

import hashlib
import socketserver
import threading
from urllib.request import parse_http_list, parse_keqv_list

USERNAME = "watcher"
PASSWORD = "s3cr@t:/ %41&ü"


class Loopback(socketserver.ThreadingTCPServer):
    daemon_threads = True
    algorithm = "MD5"
    nonce = "first"

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.stopping = threading.Event()
        self.failed_logins = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    @property
    def challenge(self):
        return f'Digest realm="cam, 1", nonce="{self.nonce}", algorithm={self.algorithm}, qop="auth"'

    def admits(self, header, method, target=None):
        if not (header or "").startswith("Digest "):
            return False
        given = parse_keqv_list(parse_http_list(header[7:]))

        def hashed(text):
            return hashlib.new(self.algorithm.replace("-", ""), text.encode()).hexdigest()

        secret, request = (
            hashed(f"{USERNAME}:cam, 1:{PASSWORD}"),
            hashed(f"{method}:{target or given['uri']}"),
        )
        right = given["response"] == hashed(
            f"{secret}:{self.nonce}:{given['nc']}:{given['cnonce']}:auth:{request}"
        )
        self.failed_logins += not right
        return right
