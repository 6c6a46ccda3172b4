"""Real servers, and faulty boxes before them. Each is a context manager that yields its port."""

import contextlib
import json
import os
import pathlib
import shlex
import shutil
import socket
import socketserver
import subprocess
import threading
import time
import unittest

from private_path import FAR, NEAR
from support import PQSHAKE

HERE = pathlib.Path(__file__).resolve().parent
DEPS = HERE.parents[1] / "build/deps"
PROVIDER = pathlib.Path(PQSHAKE).parents[1] / "lib/ossl-modules/pqshake.so"


def peer(program):
    path = DEPS / "peers" / program
    if not path.exists():
        raise unittest.SkipTest(f"{path} is absent: ./dev test installs it from conda-forge")
    return path


def go_peer(folder):
    settings = {"GOCACHE": str(DEPS / "go-cache"), "GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    subprocess.run([peer("bin/go"), "build", "-o", folder / "go_peer", HERE / "go_peer.go"], env=os.environ | settings, check=True)
    return folder / "go_peer"


def certificate(folder, name="server"):
    """Makes NAME.pem, which is its own root, and NAME.key."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    if not files[0].exists():
        names = f"subjectAltName=DNS:localhost,DNS:pqshake.test,IP:127.0.0.1,IP:{FAR}"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split()
        subprocess.run([*request, "-addext", names, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_listener(process, port):
    for _ in range(2000):
        assert process.poll() is None, f"{process.args} ended"
        if f":{port:04X} 00000000:0000 0A" in pathlib.Path(f"/proc/{process.pid}/net/tcp").read_text():
            return port
        time.sleep(0.01)
    raise TimeoutError(f"{process.args} does not listen")


def nginx_command(folder, listen, directives="", with_provider=False):
    cert, key = certificate(folder)
    scratch = " ".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi"))
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; user root; pid {folder}/nginx.pid; events {{}}
        http {{ access_log off; {scratch}
          server {{ listen {listen} ssl; {directives}
            ssl_certificate {cert}; ssl_certificate_key {key}; return 200 "hello"; }} }}"""
    )
    (folder / "openssl.cnf").write_text(
        "openssl_conf = init\n[init]\nproviders = all\n[all]\ndefault = on\npqshake = ours\n"
        f"[on]\nactivate = 1\n[ours]\nactivate = 1\nmodule = {PROVIDER}\n"
    )
    settings = folder / "openssl.cnf" if with_provider else os.devnull
    return ["env", f"OPENSSL_CONF={settings}", peer("sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]


def chromium_command(folder):
    """Prints the page at the address that follows. Run it only in a private network, since it calls home."""
    if not shutil.which("chromium"):
        raise unittest.SkipTest("chromium is absent")
    flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --no-proxy-server --ignore-certificate-errors --dump-dom"
    return ["env", f"HOME={folder}", "chromium", *flags.split(), f"--user-data-dir={folder}/profile"]


def shell_text(*words):
    return shlex.join(map(str, words))


@contextlib.contextmanager
def nginx(folder, directives="", inside=(), with_provider=False):
    port = free_port()
    command = nginx_command(folder, f"{NEAR if inside else '127.0.0.1'}:{port}", directives, with_provider)
    with running([*inside, *command]) as process:
        yield await_listener(process, port)


@contextlib.contextmanager
def go_server(folder):
    port = free_port()
    with running([go_peer(folder), "server", f"127.0.0.1:{port}", *certificate(folder)]) as process:
        yield await_listener(process, port)


@contextlib.contextmanager
def classical_server(folder, *options):
    """The system's OpenSSL, which takes one connection at a time. Debian 13's must be told to leave ML-KEM out."""
    port = free_port()
    cert, key = certificate(folder)
    command = ["openssl", "s_server", "-www", "-accept", f"127.0.0.1:{port}", "-cert", cert, "-key", key]
    with running([*command, "-groups", "X25519:P-256", *options]) as process:
        yield await_listener(process, port)


@contextlib.contextmanager
def serve(folder, *options, inside=(), listen="0"):
    """Yields what `pqshake serve --json` announces, and its process."""
    command = [*inside, PQSHAKE, "serve", "--json", "--listen", listen, *options]
    with running(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        text = ""
        while not text.endswith("\n}\n"):
            line = process.stdout.readline()
            assert line, process.stderr.read()
            text += line
        yield json.loads(text) | {"process": process}


@contextlib.contextmanager
def mock(handle):
    """Calls `handle` with each connection, on a thread of its own."""

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 64

        def finish_request(self, request, client_address):
            with contextlib.suppress(OSError):
                handle(request)

    with Server(("127.0.0.1", 0), None) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def relay(client, port, already_read=b""):
    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", port)) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.sendall(already_read)
        upstream = threading.Thread(target=pump, args=(client, server), daemon=True)
        upstream.start()
        pump(server, client)
        upstream.join()


def record_length(data):
    return 5 + int.from_bytes(data[3:5], "big")


def proxy_that_reads_once(port):
    def handle(client):
        first = client.recv(65536)
        if len(first) >= record_length(first):
            relay(client, port, first)

    return mock(handle)


def box_that_refuses_large_hellos(port, silently=False):
    def handle(client):
        header = client.recv(5, socket.MSG_WAITALL)
        if record_length(header) <= 1000:
            relay(client, port, header)
        while silently and client.recv(65536):
            pass

    return mock(handle)


def silent_server():
    return mock(lambda client: client.makefile("rb").read())


def trickling_server():
    def handle(client):
        for byte in b"\x16\x03\x03\x10\x00\x02\x00\x0f\xfc" + bytes(4000):
            client.sendall(bytes([byte]))
            time.sleep(0.02)

    return mock(handle)


def talking_server(text):
    def handle(client):
        client.sendall(text)
        client.makefile("rb").read()

    return mock(handle)


def starttls_server(port, dialogue):
    """`dialogue` alternates between what the client must send and what it is told."""

    def handle(client):
        for expected, answer in zip(dialogue[::2], dialogue[1::2]):
            if expected and client.recv(len(expected), socket.MSG_WAITALL) != expected:
                return
            client.sendall(answer)
        relay(client, port)

    return mock(handle)
