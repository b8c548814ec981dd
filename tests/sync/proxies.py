"""A relay on loopback: an HTTP or SOCKS5 proxy, or a slow line in front of one port."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


def _pump(source, target, bytes_a_second=None):
    with suppress(OSError):
        while data := source.recv(8192):
            target.sendall(data)
            time.sleep(len(data) / bytes_a_second if bytes_a_second else 0)
        target.shutdown(socket.SHUT_WR)


class _Relay(StreamRequestHandler):
    rbufsize = 0

    def _requested_port(self):
        if self.connection.recv(1, socket.MSG_PEEK) == b"\5":
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            request = self.rfile.read(1024)
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            return int.from_bytes(request[-2:])
        request = b"".join(iter(self.rfile.readline, b"\r\n"))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return int(request.split()[1].rpartition(b":")[2])

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.to_port or self._requested_port())) as upstream:
            self.server.uses += 1  # only now: another test's client may come to a port that was once its own
            threading.Thread(target=_pump, args=[self.connection, upstream, self.server.rate], daemon=True).start()
            _pump(upstream, self.connection)


@contextmanager
def relay(to_port=None, rate=None):
    """It has `address`, and counts its `uses`. `rate` limits what clients send, in bytes a second."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.to_port, server.rate, server.uses = to_port, rate, 0
        server.port = server.server_address[1]
        server.address = f"127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
