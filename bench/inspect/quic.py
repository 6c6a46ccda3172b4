#!/usr/bin/env python3
"""Times `pqshake inspect --json` beside TShark on generated QUIC, and checks that both read the same hellos."""

import argparse
import importlib
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parents[2]
PQSHAKE = os.environ.get("PQSHAKE", str(ROOT / "build/release/bin/pqshake"))
FIELDS = ("tls.handshake.type", "tls.handshake.length", "tls.handshake.extensions_key_share_group", "udp.srcport")

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tests/cli"))
quic_packets = importlib.import_module("quic_packets")


def generate_datagrams(connection_count: int, reply_bytes: int, is_initials_only: bool) -> Iterator[object]:
    """Every connection has its own client address and keys."""
    for index in range(connection_count):
        share_bytes = 32 if is_initials_only or index % 2 else 1216
        connection = quic_packets.Connection(index, client_index=index, share_bytes=share_bytes)
        connection.time_ms = index * (0.01 if is_initials_only else 200)
        if is_initials_only:
            connection.send_hello()
        else:
            connection.run_handshake(certificate_bytes=2500)
            for packet_index in range(reply_bytes // 1170):
                connection.send_packet(False, quic_packets.ONE_RTT, b"\x08\0" + bytes(1170))
                if packet_index % 2:
                    connection.send_packet(True, quic_packets.ONE_RTT, quic_packets.ack_frame(0, packet_index))
        yield from connection.datagrams


def measure_command(name: str, command: list[str], output_path: pathlib.Path) -> float:
    """Returns CPU seconds, and prints them with the peak memory."""
    with output_path.open("wb") as output:
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{name} failed with wait status {status}")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name:18} {seconds:7.2f} s of CPU  {usage.ru_maxrss / 1024:6.0f} MB", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=5000)
    parser.add_argument("--reply", type=int, default=20_000, help="bytes of data after each handshake")
    parser.add_argument("--initials-only", action="store_true", help="one unanswered Initial for each connection")
    parser.add_argument("--without-tshark", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        capture_path, output_path = pathlib.Path(directory, "quic.pcap"), pathlib.Path(directory, "output")
        datagrams = generate_datagrams(options.connections, options.reply, options.initials_only)
        quic_packets.write_capture(capture_path, datagrams)
        print(f"{capture_path.stat().st_size / 1e6:.0f} MB, {options.connections} connections", flush=True)
        measure_command("pqshake --summary", [PQSHAKE, "inspect", str(capture_path), "--summary"], output_path)
        if options.without_tshark:
            return
        seconds = measure_command("pqshake --json", [PQSHAKE, "inspect", str(capture_path), "--json"], output_path)
        with output_path.open(encoding="ascii") as lines:
            connections = (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"client'))
            our_sizes = sorted(connection["client_hello"]["bytes"] - 4 for connection in connections)
        tshark = ["tshark", "-n", "-r", str(capture_path), "-Y", "tls.handshake.type <= 2", "-T", "fields"]
        their_seconds = measure_command("tshark", tshark + [f"-e{field}" for field in FIELDS], output_path)
        print(f"{'ratio':18} {their_seconds / seconds:7.1f}")
        rows = (line.split("\t") for line in output_path.read_text().splitlines())
        their_sizes = sorted(int(row[1]) for row in rows if row[0] == "1")
        if len(our_sizes) != options.connections or our_sizes != their_sizes:
            sys.exit("pqshake and TShark read different hellos")


if __name__ == "__main__":
    main()
