"""Servers and faulty proxies for the tests of `probe`. Each `start_` function returns a context manager for a port."""

import contextlib
import itertools
import json
import select
import shutil
import socket
import struct
import subprocess
import threading
import time
import unittest

import servers
from support import PQSHAKE

SUPPORTED_GROUPS, ALPN, KEY_SHARE = 10, 16, 51
HANDSHAKE_FAILURE = bytes.fromhex("15 0303 0002 0228")
RETRY_RANDOM = bytes.fromhex("cf21ad74e59a6111be1d8c021e65b891c2a211167abb8c5e079e09e2c8a8339c")
KEY_OPTIONS = {
    "ecdsa": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "other": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "rsa": ["rsa:2048"],
    "mldsa": ["ML-DSA-44"],
}
NODE_SERVER = """
const [mode, port, certFile, keyFile] = process.argv.slice(1), { readFileSync } = require('node:fs');
const options = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
if (mode === 'require-h2') options.ALPNProtocols = ['h2'];
if (mode === 'ask-certificate' || mode === 'close-without-certificate') {
  Object.assign(options, { requestCert: true, rejectUnauthorized: false });
}
let connectionCount = 0;
require('node:tls').createServer(options, socket => {
  socket.on('error', () => {}).resume();
  if (mode === 'speak-first') socket.write('ready\\n');
  if (mode === 'answer-and-close') socket.end('ok\\n');
  if (mode === 'limit-20' && ++connectionCount > 20) socket.destroy();
  if (mode === 'close-notify') socket.end();
  if (mode === 'require-h2' && socket.alpnProtocol !== 'h2') socket.destroy();
  if (mode === 'close-without-certificate' && !socket.getPeerX509Certificate()) socket.destroy();
}).listen(Number(port), '127.0.0.1');
"""


def run_probe(*arguments, prefix=()):
    """Returns the JSON output, with the exit status under `exit_status`."""
    command = [*prefix, PQSHAKE, "probe", "--json", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert process.stdout, process.stderr
    return json.loads(process.stdout) | {"exit_status": process.returncode}


def create_certificates(directory):
    """Writes a self-signed NAME.pem and NAME.key for each of KEY_OPTIONS, and roots.pem with all except `other`."""
    for name, key_options in KEY_OPTIONS.items():
        command = [servers.peer("bin/openssl"), "req", "-x509", "-config", "/dev/null", "-noenc"]
        command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost,DNS:multi.test,IP:127.0.0.1"]
        command += ["-newkey", *key_options, "-out", f"{name}.pem", "-keyout", f"{name}.key"]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
    trusted = [(directory / f"{name}.pem").read_text() for name in KEY_OPTIONS if name != "other"]
    (directory / "roots.pem").write_text("".join(trusted))


def wait_for_listening_port(process, address):
    """s_server prints `ACCEPT`, followed by its address if the port in `address` is 0."""
    for line in process.stdout:
        if line.startswith("ACCEPT"):
            return int((line if ":" in line else address).rsplit(":", 1)[1])
    raise RuntimeError(f"{process.args} exited before it listened")


@contextlib.contextmanager
def start_openssl_server(directory, *options, certificates=("ecdsa",), address="127.0.0.1:0"):
    """s_server, which handles one connection at a time."""
    command = [servers.peer("bin/openssl"), "s_server", "-www", "-accept", address, *options]
    for flag, name in zip(("-", "-d"), certificates, strict=False):
        command += [f"{flag}cert", f"{name}.pem", f"{flag}key", f"{name}.key"]
    with servers.running(command, cwd=directory, stdout=subprocess.PIPE, text=True) as process:
        yield wait_for_listening_port(process, address)


@contextlib.contextmanager
def start_node_server(directory, mode):
    if not shutil.which("node"):
        raise unittest.SkipTest("node is absent")
    port = servers.free_port()
    with servers.running(["node", "-e", NODE_SERVER, mode, str(port), "ecdsa.pem", "ecdsa.key"], cwd=directory) as node:
        yield servers.await_listener(node, port)


def read_exactly(peer, size):
    data = peer.recv(size, socket.MSG_WAITALL)
    if len(data) < size:
        raise ConnectionError(f"expected {size} bytes, received {len(data)}")
    return data


def read_until(peer, terminator):
    data = b""
    while not data.endswith(terminator):
        data += read_exactly(peer, 1)
    return data


def read_record(peer):
    header = read_exactly(peer, 5)
    return header + read_exactly(peer, int.from_bytes(header[3:]))


def contains_whole_hello(data):
    return len(data) > 9 and int.from_bytes(data[6:9]) <= len(data) - 9


def find_extension(record, expected_type):
    """The body of that extension of a ClientHello record, or empty bytes."""
    if not contains_whole_hello(record):
        return b""
    offset = 44 + record[43]
    offset += 2 + int.from_bytes(record[offset : offset + 2])
    offset += 1 + record[offset] + 2
    while offset < len(record):
        extension_type, size = struct.unpack_from(">HH", record, offset)
        offset += 4 + size
        if extension_type == expected_type:
            return record[offset - size : offset]
    return b""


def forward_connection(client, port, buffered=b"", transform_reply=bytes):
    """Returns, without closing `client`, when either side closes."""
    with socket.create_connection(("127.0.0.1", port)) as backend:
        for peer in client, backend:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        backend.sendall(buffered)
        while True:
            source = select.select([backend, client], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            if source is client:
                backend.sendall(data)
            else:
                client.sendall(transform_reply(data))


def discard_input(client):
    while client.recv(65536):
        pass


def start_hello_router(select_backend, read_size=None):
    """Reads one record, or once with `read_size`. `select_backend(data)` returns a port, a reply, or None to close."""

    def handle_client(client):
        data = client.recv(read_size) if read_size else read_record(client)
        backend = select_backend(data)
        if isinstance(backend, int):
            forward_connection(client, backend, data)
        elif backend is not None:
            client.sendall(backend)
            discard_input(client)

    return servers.mock(handle_client)


def start_misrouting_proxy(port, default_port, read_size=None):
    return start_hello_router(lambda data: port if contains_whole_hello(data) else default_port, read_size)


def start_size_limit_proxy(port, max_bytes, period=1, reply=None):
    """Rejects every `period`-th hello above `max_bytes`. An empty `reply` stalls the connection."""
    counter = itertools.count(1)
    return start_hello_router(lambda data: reply if len(data) > max_bytes and next(counter) % period == 0 else port)


def start_no_retry_proxy(port):
    return start_hello_router(lambda data: HANDSHAKE_FAILURE if find_extension(data, KEY_SHARE) == bytes(2) else port)


def start_kyber_draft_proxy(port):
    def select_backend(data):
        groups = find_extension(data, SUPPORTED_GROUPS)[2:]
        if b"\x63\x99" not in (groups[index : index + 2] for index in range(0, len(groups), 2)):
            return port
        body = b"\x03\x03" + RETRY_RANDOM + data[43:76] + bytes.fromhex("1301 00 000c 002b 0002 0304 0033 0002 6399")
        return b"\x16\x03\x03" + (len(body) + 4).to_bytes(2) + b"\x02" + len(body).to_bytes(3) + body

    return start_hello_router(select_backend)


def start_ciphertext_corrupting_proxy(port):
    def corrupt_server_hello(data):
        is_hybrid_server_hello = data[:1] == b"\x16" and data[5:6] == b"\x02" and int.from_bytes(data[3:5]) > 1000
        return data[:500] + bytes([data[500] ^ 1]) + data[501:] if is_hybrid_server_hello else data

    return servers.mock(lambda client: forward_connection(client, port, transform_reply=corrupt_server_hello))


def start_round_robin_proxy(ports):
    """A port of None is a back end that is down."""
    backends = itertools.cycle(ports)
    return servers.mock(lambda client: (port := next(backends)) and forward_connection(client, port))


def start_count_limit_proxy(port, limit, is_tarpit=False):
    counter = itertools.count()

    def handle_client(client):
        if next(counter) < limit:
            forward_connection(client, port)
        elif is_tarpit:
            discard_input(client)

    return servers.mock(handle_client)


def start_concurrency_limit_proxy(port, limit):
    slots = threading.Semaphore(limit)

    def handle_client(client):
        if slots.acquire(blocking=False):
            try:
                forward_connection(client, port)
            finally:
                slots.release()

    return servers.mock(handle_client)


def start_rate_limit_proxy(port, burst_count, connections_per_second):
    """A token bucket."""
    lock = threading.Lock()
    token_count, updated_at = burst_count, time.monotonic()

    def handle_client(client):
        nonlocal token_count, updated_at
        with lock:
            elapsed_seconds, updated_at = time.monotonic() - updated_at, time.monotonic()
            token_count = min(burst_count, token_count + elapsed_seconds * connections_per_second)
            if token_count < 1:
                return
            token_count -= 1
        forward_connection(client, port)

    return servers.mock(handle_client)


def start_preamble_proxy(port, run_preamble):
    """Forwards a connection if `run_preamble(client)` returns true."""
    return servers.mock(lambda client: run_preamble(client) and forward_connection(client, port))


def run_smtp_preamble(client, greeting_delay_seconds=0):
    client.sendall(b"220-mail.test\r\n")
    time.sleep(greeting_delay_seconds)
    for reply in b"220 ready\r\n", b"250-mail.test\r\n250 STARTTLS\r\n":
        client.sendall(reply)
        command = read_until(client, b"\r\n")
    client.sendall(b"220 go ahead\r\n")
    return command == b"STARTTLS\r\n"


def run_mysql_preamble(client):
    payload = b"\x0a9.1.0\0" + struct.pack("<I8sxHBHHB10x13s", 7, b"12345678", 0xFFFF, 255, 2, 0xDFFF, 21, b"9" * 12)
    client.sendall(len(payload).to_bytes(4, "little") + payload)
    header, capabilities = struct.unpack("<4sI28x", read_exactly(client, 36))
    return header == b"\x20\0\0\x01" and capabilities & 0xA00 == 0xA00


def run_ldap_preamble(client):
    request = read_exactly(client, 31)
    client.sendall(bytes.fromhex("3084 00000010 020101 7884 00000007 0a0100 0400 0400"))  # Long-form lengths.
    return request == bytes.fromhex("301d 020101 7718 8016") + b"1.3.6.1.4.1.1466.20037"
