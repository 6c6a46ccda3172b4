"""Compares `cross_traffic_down = bulk` with handshakes beside a real CUBIC transfer under netem.

    netem_bulk.py measure SECONDS > real.json   (as root, in a disposable machine that has netem and tbf)
    netem_bulk.py compare real.json

`measure` exchanges the bytes of each handshake without computing them, so a slow virtual machine can run it.
"""

import contextlib
import csv
import ctypes
import dataclasses
import json
import os
import pathlib
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator

PROGRAM = pathlib.Path(
    os.environ.get("PQSHAKE_BIN", pathlib.Path(__file__).parents[2] / "build/release/bin"), "pqshake"
)
SERVER_ADDRESS = "10.0.2.1"
BULK_PORT = 5000
HANDSHAKE_PORT = 5001
HELLO_BYTES = 1562
FLIGHT_BYTES_BY_CERT = {"ecdsa-p256": 1833, "mldsa65": 10192}  # With X25519MLKEM768.
WRITE_BYTES = 4096
WARMUP_SECONDS = 8
TIMEOUT_SECONDS = 10


@dataclasses.dataclass(frozen=True)
class Scenario:
    """A bottleneck from the server to the client."""

    rate_kbit: int
    rtt_ms: int
    queue_bytes: int
    shaper: str  # tbf limits its queue in bytes, as pqshake does, and netem in packets.


SCENARIOS = [
    Scenario(2000, 50, 48000, "tbf"),
    Scenario(2000, 50, 48000, "netem"),
    Scenario(5000, 40, 90000, "tbf"),
    Scenario(5000, 40, 90000, "netem"),
    Scenario(3000, 100, 30000, "tbf"),
    Scenario(1000, 60, 64000, "tbf"),
    Scenario(4000, 20, 150000, "tbf"),
    Scenario(4000, 20, 150000, "netem"),
]


def run_command(line: str) -> None:
    """Run `line`, which is split at spaces."""
    subprocess.run(line.split(), check=True)


def create_network(name: str, scenario: Scenario) -> None:
    """Create the namespaces of a client, a router and a server."""
    router = f"{name}-router"
    run_command(f"ip netns add {router}")
    run_command(f"ip netns exec {router} sysctl -qw net.ipv4.ip_forward=1")
    for subnet, side in enumerate(("client", "server"), 1):
        host = f"{name}-{side}"
        run_command(f"ip netns add {host}")
        run_command(f"ip -n {router} link add {side} type veth peer name eth0 netns {host}")
        run_command(f"ip -n {router} address add 10.0.{subnet}.2/24 dev {side}")
        run_command(f"ip -n {router} link set {side} up")
        run_command(f"ip -n {host} address add 10.0.{subnet}.1/24 dev eth0")
        run_command(f"ip -n {host} link set eth0 gso_max_segs 1 up")
        run_command(f"ip -n {host} route add default via 10.0.{subnet}.2 congctl cubic")
        run_command(f"ip netns exec {host} sysctl -qw net.ipv4.tcp_no_metrics_save=1")
    shaper = (
        f"tbf rate {scenario.rate_kbit}kbit burst 1600 limit {scenario.queue_bytes}"
        if scenario.shaper == "tbf"
        else f"netem rate {scenario.rate_kbit}kbit limit {scenario.queue_bytes // 1500}"
    )
    run_command(f"tc -n {router} qdisc add dev client root {shaper}")
    run_command(f"tc -n {router} qdisc add dev server root netem delay {scenario.rtt_ms}ms")


def enter_namespace(name: str) -> None:
    """Move the calling thread into the network namespace `name`."""
    with pathlib.Path("/run/netns", name).open("rb") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
            raise OSError(ctypes.get_errno(), f"setns failed for {name}")


def receive_bytes(connection: socket.socket, byte_count: int) -> bytes:
    """Return the first of the next `byte_count` bytes."""
    with connection.makefile("rb") as stream:
        return stream.read(byte_count)[:1]


def accept_connections(namespace: str, port: int) -> Iterator[socket.socket]:
    """Yield each connection to `port`."""
    enter_namespace(namespace)
    listener = socket.create_server((SERVER_ADDRESS, port))
    while True:
        yield listener.accept()[0]


def send_bulk(name: str) -> None:
    """Send without end."""
    connection = next(accept_connections(f"{name}-server", BULK_PORT))
    while True:
        connection.sendall(bytes(1 << 16))


def receive_bulk(name: str) -> None:
    """Receive without end."""
    enter_namespace(f"{name}-client")
    connection = socket.create_connection((SERVER_ADDRESS, BULK_PORT))
    while connection.recv(1 << 16):
        pass


def serve_handshakes(name: str) -> None:
    """Answer each hello with the flight that its first byte selects."""
    for connection in accept_connections(f"{name}-server", HANDSHAKE_PORT):
        with connection, contextlib.suppress(OSError, IndexError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            flight = bytes(list(FLIGHT_BYTES_BY_CERT.values())[receive_bytes(connection, HELLO_BYTES)[0]])
            for offset in range(0, len(flight), WRITE_BYTES):
                connection.sendall(flight[offset : offset + WRITE_BYTES])
            connection.recv(1)


def time_handshakes(name: str, times_by_cert: dict[str, list[float]]) -> None:
    """Append handshake times in ms without end. The pauses let the transfer recover from each handshake."""
    enter_namespace(f"{name}-client")
    time.sleep(WARMUP_SECONDS)
    generator = random.Random(name)
    while True:
        for cert_index, (cert, flight_bytes) in enumerate(FLIGHT_BYTES_BY_CERT.items()):
            time.sleep(generator.uniform(1, 3))
            start = time.monotonic()
            with (
                contextlib.suppress(TimeoutError),
                socket.create_connection((SERVER_ADDRESS, HANDSHAKE_PORT), TIMEOUT_SECONDS) as connection,
            ):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connection.sendall(bytes([cert_index]) * HELLO_BYTES)
                receive_bytes(connection, flight_bytes)
            times_by_cert[cert].append((time.monotonic() - start) * 1000)


def measure_scenarios(seconds: float) -> None:
    """Print the handshake times of each scenario as JSON."""
    results: list[dict[str, list[float]]] = [{cert: [] for cert in FLIGHT_BYTES_BY_CERT} for _ in SCENARIOS]
    for index, scenario in enumerate(SCENARIOS):
        create_network(f"n{index}", scenario)
    for index, times_by_cert in enumerate(results):
        for target in (serve_handshakes, send_bulk, receive_bulk):
            threading.Thread(target=target, args=(f"n{index}",), daemon=True).start()
            time.sleep(0.2)
        threading.Thread(target=time_handshakes, args=(f"n{index}", times_by_cert), daemon=True).start()
    time.sleep(WARMUP_SECONDS + seconds)
    print(json.dumps(results), flush=True)


def emulate_scenario(scenario: Scenario, cert: str) -> list[float]:
    """Return pqshake's handshake times in ms."""
    flags = (
        f"--group X25519MLKEM768 --cert {cert} --rtt {scenario.rtt_ms}ms --rate-down {scenario.rate_kbit}kbit "
        f"--queue {scenario.queue_bytes}B --cross-traffic-down bulk --samples 300 --seed 1"
    )
    with tempfile.TemporaryDirectory() as directory:
        results = pathlib.Path(directory, "results.sqlite")
        subprocess.run([PROGRAM, "run", "-o", results, *flags.split()], check=True, capture_output=True)
        rows = subprocess.run([PROGRAM, "export", results], check=True, capture_output=True, text=True).stdout
    return [float(row["total_ms"]) for row in csv.DictReader(rows.splitlines())]


def compare_scenarios(path: pathlib.Path) -> None:
    """Print the real and the emulated median and mean of each scenario."""
    for scenario, times_by_cert in zip(SCENARIOS, json.loads(path.read_text(encoding="utf-8")), strict=True):
        for cert, real in times_by_cert.items():
            emulated = emulate_scenario(scenario, cert)
            figures = [
                f"{label} {compute(real):4.0f} real, {compute(emulated):4.0f} emulated "
                f"({compute(emulated) / compute(real) - 1:+4.0%})"
                for label, compute in (("median", statistics.median), ("mean", statistics.fmean))
            ]
            print(*dataclasses.astuple(scenario), cert, f"n={len(real)}", *figures, sep="\t")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", duration]:
            measure_scenarios(float(duration))
        case ["compare", name]:
            compare_scenarios(pathlib.Path(name))
        case _:
            sys.exit(__doc__)
