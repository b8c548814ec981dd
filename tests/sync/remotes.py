"""Real remotes on loopback: OpenSSH's server, and `git http-backend` behind TLS and Basic authentication."""

import base64
import getpass
import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import trustme

from tests.support import eventually

PASSWORD = "correct-horse-battery"


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def ssh_server(folder):
    """Yields the ssh command whose config knows the server as `storage`."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if os.name != "posix" or not sshd:
        pytest.skip("OpenSSH's server is not installed (Debian: openssh-server)")
    folder.mkdir()
    host_key = new_key(folder / "host")
    (folder / "authorized").write_text(new_key(folder / "key"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized\n"
        f"StrictModes no\nPidFile none\nPermitUserRC no\nKexAlgorithms curve25519-sha256\nSetEnv HOME={folder}\n"
    )
    (folder / "config").write_text(
        f"Host storage\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {folder}/key\n"
        f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    with subprocess.Popen([sshd, "-D", "-e", "-f", folder / "sshd_config"], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: _accepts(port))
            yield f"ssh -F {folder}/config"
        finally:
            process.kill()


class _Backend(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def do_GET(self):
        body = self._body()
        if self.server.moved_to and not self.server.moved_to.endswith(self.headers["Host"]):
            self.wfile.write(f"HTTP/1.0 301 Moved\r\nLocation: {self.server.moved_to}{self.path}\r\n\r\n".encode())
            return
        if self.server.answer:
            status, kind, text = self.server.answer
            self.wfile.write(f"HTTP/1.0 {status} X\r\nContent-Type: {kind}\r\n\r\n{text}".encode())
            return
        credentials = base64.b64decode((self.headers["Authorization"] or "").removeprefix("Basic ")).decode()
        if not credentials.endswith(f":{PASSWORD}") and not (self.server.is_public and "receive-pack" not in self.path):
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\nContent-Length: 0\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "user",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        output = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
        ).stdout
        headers, _, content = output.partition(b"\r\n\r\n")
        status = b"404 No" if b"Status: 404" in headers else b"200 OK"
        self.wfile.write(
            b"HTTP/1.0 %s\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (status, headers, len(content), content)
        )

    do_POST = do_GET


@contextmanager
def https_server(root):
    """Serves the repositories in `root`. The server has `url`, `authority` (its CA's file) and `is_public`."""
    programs = subprocess.run(["git", "--exec-path"], capture_output=True, text=True).stdout.strip()
    if not shutil.which("git-http-backend", path=programs):
        pytest.skip("git http-backend is not installed")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Backend) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.root, server.is_public, server.authority = root, False, root / "ca.pem"
        server.moved_to = None
        server.answer = None  # or a status, a content type and a text to give instead of git's
        server.url = f"https://127.0.0.1:{server.server_port}"
        authority.cert_pem.write_to_path(server.authority)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
