"""Real QUIC servers, and a UDP relay that delays or drops datagrams. Each `start_` function yields a port."""

import collections
import contextlib
import os
import pathlib
import selectors
import socket
import subprocess
import threading
import time
import unittest

import servers
from support import PQSHAKE

UP, DOWN = "up", "down"


def create_certificate(directory, name, key_options, filler_bytes=0):
    """Writes the self-signed NAME.pem and NAME.key. `filler_bytes` enlarges it with incompressible text."""
    command = [servers.peer("bin/openssl"), "req", "-x509", "-config", "/dev/null", "-noenc", "-subj", f"/CN={name}"]
    command += ["-addext", "subjectAltName=DNS:localhost,DNS:pqshake.test,IP:127.0.0.1", "-newkey", *key_options]
    if filler_bytes:
        command += ["-addext", f"1.3.6.1.4.1.32473.1=DER:{os.urandom(filler_bytes).hex()}"]
    command += ["-out", f"{name}.pem", "-keyout", f"{name}.key"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


def create_certificates(directory):
    ecdsa = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    create_certificate(directory, "ecdsa", ecdsa)
    create_certificate(directory, "ecdsa-5k", ecdsa, filler_bytes=4300)
    create_certificate(directory, "ecdsa-9k", ecdsa, filler_bytes=8500)
    create_certificate(directory, "mldsa65", ["ML-DSA-65"])


def wait_for_udp_port(process, port):
    for _ in range(2000):
        assert process.poll() is None, f"{process.args} exited"
        if f" 0100007F:{port:04X} 00000000:0000" in pathlib.Path("/proc/net/udp").read_text():
            return port
        time.sleep(0.01)
    raise TimeoutError(f"{process.args} did not bind UDP port {port}")


@contextlib.contextmanager
def start_caddy(directory, certificate="ecdsa", tls_directives="", protocols="h1 h2 h3"):
    program = servers.DEPS / "caddy/bin/caddy"
    if not program.exists():
        raise unittest.SkipTest(f"{program} is absent: ./dev test installs it from conda-forge")
    port = servers.free_port()
    configuration = directory / f"Caddyfile-{port}"
    configuration.write_text(
        f"{{\nadmin off\nauto_https off\nocsp_stapling off\npersist_config off\n"
        f"servers {{\nprotocols {protocols}\nstrict_sni_host insecure_off\n}}\n}}\n"
        f"https://:{port} {{\nbind 127.0.0.1\ntls {certificate}.pem {certificate}.key {{\n{tls_directives}\n}}\n}}\n"
    )
    command = [program, "run", "--adapter", "caddyfile", "--config", configuration]
    with servers.running(command, cwd=directory, env={"HOME": str(directory)}) as process:
        try:
            yield wait_for_udp_port(process, port) if "h3" in protocols else servers.await_listener(process, port)
        finally:
            process.kill()  # Its graceful shutdown waits for open connections.


@contextlib.contextmanager
def start_openssl_quic_server(directory, certificate="ecdsa", groups="DEFAULT", address_validation="none"):
    port = servers.free_port()
    command = [pathlib.Path(PQSHAKE).with_name("quic_peer"), str(port), f"{certificate}.pem", f"{certificate}.key"]
    with servers.running([*command, groups, address_validation], cwd=directory) as process:
        yield wait_for_udp_port(process, port)


class Flow:
    """One client's datagrams. `counts` has the number that the relay has received in each direction."""

    def __init__(self, client_address, upstream):
        self.client_address, self.upstream = client_address, upstream
        self.counts = {UP: 0, DOWN: 0}
        # The round trip of the latest datagram delivered in each direction. It follows from their order alone.
        self.round_trips = {UP: 0, DOWN: 0}


class Relay:
    """Delays each datagram by `delay_seconds`. `route(flow, direction, data)` returns a list of (direction, data)."""

    def __init__(self, server_port, route, delay_seconds):
        self.server_port, self.route, self.delay_seconds = server_port, route, delay_seconds
        self.listener = socket.socket(type=socket.SOCK_DGRAM)
        self.listener.bind(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.listener, selectors.EVENT_READ)
        self.flows = {}
        self.queue = collections.deque()
        self.is_stopped = False

    def get_flow(self, client_address):
        if client_address not in self.flows:
            flow = self.flows[client_address] = Flow(client_address, socket.socket(type=socket.SOCK_DGRAM))
            flow.upstream.connect(("127.0.0.1", self.server_port))
            self.selector.register(flow.upstream, selectors.EVENT_READ, flow)
        return self.flows[client_address]

    def receive_datagram(self, key):
        data, address = key.fileobj.recvfrom(65536)
        flow, direction = (key.data, DOWN) if key.data else (self.get_flow(address), UP)
        flow.counts[direction] += 1
        round_trip = flow.round_trips[DOWN] + 1 if direction == UP else flow.round_trips[UP]
        for output in self.route(flow, direction, data):
            self.queue.append((time.monotonic() + self.delay_seconds, flow, round_trip, *output))

    def deliver_datagram(self):
        _, flow, round_trip, direction, data = self.queue.popleft()
        flow.round_trips[direction] = round_trip
        if direction == UP:
            flow.upstream.send(data)
        else:
            self.listener.sendto(data, flow.client_address)

    def run_until_stopped(self):
        while not self.is_stopped:
            with contextlib.suppress(ConnectionRefusedError):
                while self.queue and self.queue[0][0] <= time.monotonic():
                    self.deliver_datagram()
                for key, _ in self.selector.select(self.queue[0][0] - time.monotonic() if self.queue else 0.05):
                    self.receive_datagram(key)
        for key in list(self.selector.get_map().values()):
            key.fileobj.close()
        self.selector.close()


@contextlib.contextmanager
def run_relay(server_port, route=lambda _flow, direction, data: [(direction, data)], delay_seconds=0.0):
    relay = Relay(server_port, route, delay_seconds)
    thread = threading.Thread(target=relay.run_until_stopped)
    thread.start()
    try:
        yield relay
    finally:
        relay.is_stopped = True
        thread.join()


@contextlib.contextmanager
def start_dropping_relay(server_port, is_dropped):
    """Drops the datagrams for which `is_dropped(flow, direction, data)` holds."""

    def route(flow, direction, data):
        return [] if is_dropped(flow, direction, data) else [(direction, data)]

    with run_relay(server_port, route) as relay:
        yield relay.port


@contextlib.contextmanager
def start_udp_responder(create_answer):
    with run_relay(servers.free_port(), lambda _flow, _direction, data: [(DOWN, create_answer(data))]) as relay:
        yield relay.port


def create_version_negotiation(initial, versions):
    destination_end = 6 + initial[5]
    source_end = destination_end + 1 + initial[destination_end]
    connection_ids = initial[destination_end:source_end] + initial[5:destination_end]
    return b"\xc0" + bytes(4) + connection_ids + b"".join(version.to_bytes(4) for version in versions)
