#!/usr/bin/env python3
"""Times `pqshake inspect --json` beside TShark on a generated capture, and checks that both read the same hellos.

usage: bench/inspect/compare.py [--megabytes 1000] [--reply 100000] [--without-tshark]
                                [--encapsulation NAME] [--fragment BYTES] [--compress gzip|zstd|lz4]
"""

import argparse
import json
import os
import pathlib
import random
import struct
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tests/cli"))
import captures  # noqa: E402
import encapsulations  # noqa: E402

PQSHAKE = os.environ.get("PQSHAKE", ROOT / "build/release/bin/pqshake")
FIELDS = (
    "tcp.srcport tls.handshake.type tls.handshake.length tcp.segment.count tls.handshake.extensions_server_name "
    "tls.handshake.extensions_supported_group tls.handshake.extensions_key_share_group "
    "tls.handshake.extensions_key_share_key_exchange_length frame.time_relative"
).split()
OPEN_AT_ONCE = 200


def template(folder, settings, reply_bytes):
    """A real handshake, a reply of opaque records and a close, as (from the client, IPv4 packet)."""
    path = folder / "one.pcapng"
    subprocess.run([PQSHAKE, "anatomy", *settings.split(), "--pcap", path, "--force"], check=True, capture_output=True)
    packets = captures.packets_of(path)
    sent = [(packet[20:22] == packets[0][20:22], packet) for packet in packets if not packet[33] & 0x04]
    last = {up: packet for up, packet in sent[2:]}
    seq = {up: int.from_bytes(p[24:28], "big") + len(p) - 20 - (p[32] >> 4) * 4 for up, p in last.items()}

    def send(up, payload=b"", flags=0x10):
        numbers = struct.pack("!IIBB", seq[up] % 2**32, seq[not up] % 2**32, 0x80, flags)
        head = last[up]
        sent.append((up, head[:2] + struct.pack("!H", 52 + len(payload)) + head[4:24] + numbers + head[34:52] + payload))
        seq[up] += len(payload) + (flags & 1)

    sizes = [min(16384, reply_bytes - at) for at in range(0, reply_bytes, 16384)]
    reply = b"".join(b"\x17\3\3" + struct.pack("!H", size) + random.randbytes(size) for size in sizes)
    for i, at in enumerate(range(0, len(reply), 1448)):
        send(False, reply[at : at + 1448])
        if i % 2:
            send(True)
    send(True, flags=0x11)
    send(False, flags=0x11)
    send(True)
    return sent


def generate(path, size, reply_bytes, encapsulation, fragment_bytes):
    link_type, build_frame = encapsulations.list_encapsulations()[encapsulation]
    kinds = "--group x25519 --hello openssl", "--group X25519MLKEM768 --hello browser", "--group MLKEM768 --cert rsa2048 --chain 2"
    templates = [template(path.parent, settings, reply_bytes) for settings in kinds]
    count = clock = 0
    with open(path, "wb") as file:
        file.write(captures.pcap_header(link_type))
        while file.tell() < size:
            clients = [(struct.pack("!I", 0x64400000 + n), templates[n % 3]) for n in range(count, count + OPEN_AT_ONCE)]
            count += OPEN_AT_ONCE
            for step in range(max(map(len, templates))):
                for address, packets in clients:
                    if step < len(packets):
                        up, packet = packets[step]
                        at, clock = 12 if up else 16, clock + 10
                        packet = packet[:at] + address + packet[at + 4 :]
                        for fragment in encapsulations.split_into_fragments(packet, fragment_bytes, step):
                            file.write(captures.pcap_record(build_frame(fragment), clock))
    return count


def timed(command, output):
    """Processor seconds and peak megabytes."""
    with open(output, "wb") as file:
        child = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--reply", type=int, default=100_000, help="bytes of data after each handshake")
    parser.add_argument("--without-tshark", action="store_true")
    parser.add_argument("--encapsulation", default="Ethernet", choices=encapsulations.list_encapsulations(), metavar="NAME",
                        help="a link type or tunnel of tests/cli/encapsulations.py, such as 'Geneve over IPv4'")
    parser.add_argument("--fragment", type=int, default=65528, metavar="BYTES", help="IP fragment size, a multiple of 8")
    parser.add_argument("--compress", choices=["gzip", "zstd", "lz4"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        capture, output = pathlib.Path(name, "big.pcap"), pathlib.Path(name, "output")
        count = generate(capture, options.megabytes * 10**6, options.reply, options.encapsulation, options.fragment)
        print(f"{capture.stat().st_size / 1e6:.0f} MB, {count} handshakes", flush=True)
        if options.compress:
            uncompressed, capture = capture, capture.with_suffix("." + options.compress)
            with open(capture, "wb") as file:
                subprocess.run([options.compress, "-c", uncompressed], stdout=file, check=True)
        seconds, megabytes = timed([PQSHAKE, "inspect", capture, "--json"], output)
        print(f"pqshake  {seconds:7.2f} s of CPU  {megabytes:6.0f} MB", flush=True)
        if options.without_tshark:
            return
        with open(output, encoding="ascii") as file:
            hellos = (json.loads(line.rstrip(",\n"))["client_hello"] for line in file if line.startswith('{"client'))
            ours = sorted((hello["bytes"] - 4, hello["segments"]) for hello in hellos)
        tshark = ["tshark", "-n", "-r", capture, "-Y", "tls.handshake.type <= 2", "-T", "fields"]
        their_seconds, megabytes = timed(tshark + [f"-e{field}" for field in FIELDS], output)
        print(f"tshark   {their_seconds:7.2f} s of CPU  {megabytes:6.0f} MB\nratio    {their_seconds / seconds:7.1f}")
        rows = (line.split("\t") for line in output.read_text().splitlines())
        if len(ours) != count or ours != sorted((int(row[2]), int(row[3] or 1)) for row in rows if row[1] == "1"):
            sys.exit("the two disagree")


if __name__ == "__main__":
    main()
