"""Wraps good and broken handshakes in seeded random combinations of encapsulation and capture defects.

CAPTURE_COUNT and CAPTURE_SEED select other cases. If FAILURE_DIRECTORY is set, each failing capture is saved there.
"""

import contextlib
import dataclasses
import functools
import gzip
import itertools
import json
import os
import pathlib
import random
import shutil
import ssl
import struct
import subprocess
import unittest

import captures
import encapsulations as wrap
from support import CommandTest

CAPTURE_COUNT = int(os.environ.get("CAPTURE_COUNT", "400"))
FIRST_SEED = int(os.environ.get("CAPTURE_SEED", "0"))
FIN, SYN, ACK = 0x01, 0x02, 0x10

HYBRID = "--group X25519MLKEM768 --hello browser"
GOOD_SETTINGS = {
    "hybrid": HYBRID,
    "hybrid over IPv6": f"{HYBRID} --ip 6",
    "classical": "--group x25519",
    "retry": "--group x25519 --also-offer X25519MLKEM768 --server-groups X25519MLKEM768",
    "large chain": f"{HYBRID} --cert mldsa65 --chain 2",
    "client certificate, not yet answered": f"{HYBRID} --client-cert mldsa44",
    "resumption": f"{HYBRID} --mode resume",
}
BROKEN_SETTINGS = {
    "unanswered hello": f"{HYBRID} --middlebox drop",
    "reset": f"{HYBRID} --middlebox reset",
    "black hole toward the server": f"{HYBRID} --path-mtu 1400",
    "black hole toward the client": "--group x25519 --cert mldsa44 --path-mtu 1400 --ip 6",
}


@dataclasses.dataclass
class Handshake:
    name: str
    is_good: bool
    packets: list  # Pairs of nanoseconds and IP packet. The first is the client's SYN.
    key_log: bytes = b""


def find_tcp_offset(packet):
    return wrap.select_by_version(packet, 20, 40)


def read_timed_packets(path):
    """Reads a file of `anatomy`, whose timestamps are in nanoseconds."""
    packets = []
    for block_type, body in captures.blocks(path.read_bytes()):
        if block_type == 6:
            high, low, size = struct.unpack_from("=4xIII", body)
            packets.append((high << 32 | low, body[20 : 20 + size]))
    return packets


def build_tcp_connection(writes):
    """Returns the packets of a connection with an RTT of 10 ms. Each write is (is from the client, bytes)."""
    packets, sequence_numbers, clock = [], {True: 1000, False: 5000}, 0

    def send_segment(is_client, flags, payload=b""):
        nonlocal clock
        clock += 20_000 if is_client else 1_000
        ports, hosts = ((40000, 443), (11, 12)) if is_client else ((443, 40000), (12, 11))
        numbers = sequence_numbers[is_client], sequence_numbers[not is_client] if flags & ACK else 0
        options = struct.pack("!BBH", 2, 4, 1460) if flags & SYN else b""
        header = struct.pack("!HHIIBBH4x", *ports, *numbers, 0x50 + 4 * len(options), flags, 65535) + options
        packets.append((clock, wrap.build_ip(4, 6, header + payload, hosts, identification=len(packets))))
        sequence_numbers[is_client] += len(payload) + bool(flags & (SYN | FIN))

    send_segment(True, SYN)
    clock += 10**7
    send_segment(False, SYN | ACK)
    send_segment(True, ACK)
    for is_client, data in writes:
        clock += 0 if is_client else 10**7
        for offset in range(0, len(data), 1460):
            send_segment(is_client, ACK, data[offset : offset + 1460])
        if not is_client:
            send_segment(True, ACK)
    send_segment(False, FIN | ACK)
    send_segment(True, FIN | ACK)
    clock += 10**7
    send_segment(False, ACK)
    return packets


def run_tls(client_context, server_context):
    """Returns the writes of a handshake and one exchange of data, and whether both succeeded."""
    buffers = {is_client: (ssl.MemoryBIO(), ssl.MemoryBIO()) for is_client in (True, False)}
    sessions = {
        True: client_context.wrap_bio(*buffers[True], server_hostname="example.test"),
        False: server_context.wrap_bio(*buffers[False], server_side=True),
    }
    writes, finished = [], set()
    for is_client in [True, False] * 4:
        has_failed = False
        try:
            with contextlib.suppress(ssl.SSLWantReadError):
                if is_client not in finished:
                    sessions[is_client].do_handshake()
                    finished.add(is_client)
                    sessions[is_client].write(b"application data" * 10)
        except ssl.SSLError:
            has_failed = True
        if data := buffers[is_client][1].read():
            buffers[not is_client][0].write(data)
            writes.append((is_client, data))
        if has_failed:
            return writes, False
    return writes, len(finished) == 2


def generate_python_handshakes(directory):
    """The cases that `anatomy` cannot produce."""
    certificate, key = directory / "certificate.pem", directory / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=example.test"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    names = {"TLS 1.2": True, "TLS 1.3": True, "version alert": False}
    names |= {"missing client certificate": False, "untrusted client certificate": False}
    names |= {"accepted client certificate": True}
    for index, (name, is_good) in enumerate(names.items()):
        client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        client.load_verify_locations(certificate)
        client.keylog_filename = key_log = directory / f"{index}.keys"
        server.load_cert_chain(certificate, key)
        if name in ("TLS 1.2", "version alert"):
            client.maximum_version = ssl.TLSVersion.TLSv1_2
        if name == "version alert":
            server.minimum_version = ssl.TLSVersion.TLSv1_3
        if "client certificate" in name:
            server.verify_mode = ssl.CERT_REQUIRED
        if name in ("untrusted client certificate", "accepted client certificate"):
            client.load_cert_chain(certificate, key)
        if name == "accepted client certificate":
            server.load_verify_locations(certificate)
        writes, has_succeeded = run_tls(client, server)
        assert has_succeeded == is_good, name
        yield Handshake(name, is_good, build_tcp_connection(writes), key_log.read_bytes())


def compress_with_program(program, data):
    return subprocess.run([program, "-c"], input=data, capture_output=True, check=True).stdout


COMPRESSORS = {"gzip": gzip.compress} | {
    program: functools.partial(compress_with_program, program) for program in ("zstd", "lz4") if shutil.which(program)
}


class GeneratedCapture:
    """One handshake with the defects that `seed` selects. `steps` describes them."""

    def __init__(self, seed, handshakes, identifications):
        self.random, self.identifications = random.Random(seed), identifications
        self.handshake = self.random.choice(handshakes)
        self.client_port = 10000 + seed % 20000
        self.steps = [f"seed {seed}", self.handshake.name]
        self.is_lossless = True
        self.packets = self.assign_ports()
        if self.select_step("one direction", 0.15, is_lossless=False):
            self.keep_one_direction()
        self.fragment_packets()
        for _ in range(self.random.choice([0, 0, 1, 1, 2, 3])):
            self.add_tunnel()
            self.fragment_packets()
        link_type, build_frame = wrap.LINKS[self.select_name(wrap.LINKS)]
        self.packets = [(time, build_frame(packet)) for time, packet in self.packets]
        if self.select_step("duplication", 0.25):
            self.packets = sorted(self.packets + [(time + 2000, frame) for time, frame in self.packets], key=get_time)
        if self.select_step("loss", 0.25, is_lossless=False):
            self.packets = [packet for packet in self.packets if self.random.random() > 0.1]
        self.pcapng = self.data = self.build_pcapng(link_type)
        if self.random.random() < 0.3:
            self.data = COMPRESSORS[self.select_name(COMPRESSORS)](self.data)
        if self.select_step("truncated file", 0.15, is_lossless=False):
            self.data, self.pcapng = self.data[: self.random.randrange(len(self.data) // 4, len(self.data))], b""

    def select_step(self, name, probability, is_lossless=True):
        if self.random.random() >= probability:
            return False
        self.steps.append(name)
        self.is_lossless &= is_lossless
        return True

    def select_name(self, table):
        self.steps.append(self.random.choice(list(table)))
        return self.steps[-1]

    def assign_ports(self):
        """A unique client port identifies the connection in TShark's output."""
        syn = self.handshake.packets[0][1]
        offset, packets = find_tcp_offset(syn), []
        for time, packet in self.handshake.packets:
            is_client = packet[offset : offset + 2] == syn[offset : offset + 2]
            ports = (self.client_port, 443) if is_client else (443, self.client_port)
            packets.append((time, packet[:offset] + struct.pack("!HH", *ports) + packet[offset + 4 :]))
        return packets

    def keep_one_direction(self):
        port = self.random.choice([self.client_port, 443]).to_bytes(2)
        self.packets = [(time, p) for time, p in self.packets if p[find_tcp_offset(p) :].startswith(port)]

    def fragment_packets(self):
        if not self.select_step("fragmentation", 0.15):
            return
        fragment_bytes, packets = self.random.choice([256, 552, 1232]), []
        for time, packet in self.packets:
            fragments = wrap.split_into_fragments(packet, fragment_bytes, next(self.identifications) % 65536)
            packets += [(time, fragment) for fragment in self.random.sample(fragments, len(fragments))]
        self.packets = packets

    def add_tunnel(self):
        version = self.random.choice([4, 6])
        tunnels = wrap.TUNNELS | (wrap.IPV6_TUNNELS if version == 6 else {})
        # A packet that already has a fragment header cannot take a second one.
        build_payload = tunnels[self.select_name([name for name in tunnels if name != "atomic fragment"])]
        self.packets = [(time, wrap.build_ip(version, *build_payload(packet))) for time, packet in self.packets]

    def build_pcapng(self, link_type):
        order, snap_length = self.random.choice("<>"), self.random.choice([96, 128, 200, 256, 512, 1024, 1500])
        if not self.select_step(f"snap length {snap_length}", 0.2, is_lossless=False):
            snap_length = None
        data = wrap.build_section([link_type], order, options=struct.pack(order + "HHB7x", 9, 1, 9))
        if self.select_step("secrets", 0.5):
            secrets = self.handshake.key_log
            data += wrap.build_block(10, struct.pack(order + "II", 0x544C534B, len(secrets)) + secrets, order)
        blocks = (wrap.build_packet_block(0, time, frame, order, snap_length) for time, frame in self.packets)
        return data + b"".join(blocks)


def get_time(timed_packet):
    return timed_packet[0]


def get_hello_sizes(connection):
    """The sizes of the first message of each side, without the 4-byte header, by handshake type."""
    hellos = {1: connection["client_hello"], 2: connection["retry"] or connection["server_hello"]}
    return {message_type: hello["bytes"] - 4 for message_type, hello in hellos.items() if hello}


class GeneratedCaptures(CommandTest):
    def record_handshakes(self):
        path = self.folder / "recorded.pcapng"
        for name, settings in (GOOD_SETTINGS | BROKEN_SETTINGS).items():
            self.pqshake("anatomy", *settings.split(), "--pcap", path, "--force")
            yield Handshake(name, name in GOOD_SETTINGS, read_timed_packets(path), captures.key_log_of(path))
        yield from generate_python_handshakes(self.folder)

    def read_tshark_sizes(self, cases):
        """Maps each client port to the set of (handshake type, length) of the hellos that TShark decodes."""
        path = self.folder / "all.pcapng"
        path.write_bytes(b"".join(case.pcapng for case in cases))
        fields = "-etcp.port", "-etls.handshake.type", "-etls.handshake.length"
        command = ["tshark", "-n", "-r", path, "-Y", "tls.handshake.type in {1, 2}", "-Tfields", *fields]
        sizes = {}
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
            ports, types, lengths = ([int(number) for number in field.split(",")] for field in line.split("\t"))
            sizes.setdefault(max(ports), set()).update(zip(types, lengths, strict=False))
        return sizes

    def inspect_case(self, case):
        (self.folder / "input").write_bytes(case.data)
        done = self.pqshake("inspect", "input", "--json", status=None)
        if done.returncode == 2 and "truncated file" in case.steps:  # It ends inside the first compressed block.
            self.assertIn("data is incomplete", done.stderr)
            return []
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["connections"]

    def check_verdict(self, case, connections):
        problems = [finding for c in connections for finding in c["findings"] if finding["problem"]]
        if case.handshake.is_good:
            self.assertEqual(problems, [])
        else:
            self.assertFalse(any(connection["complete"] for connection in connections))
        if case.is_lossless:
            is_complete = case.handshake.is_good and "not yet answered" not in case.handshake.name
            self.assertEqual([connection["complete"] for connection in connections], [is_complete])
            self.assertEqual(bool(problems), not case.handshake.is_good)

    def check_sizes(self, case, connections, tshark_sizes):
        """Returns the number of sizes compared. With packets missing, the two may see different hellos of a retry."""
        if not connections or (not case.is_lossless and case.handshake.name == "retry"):
            return 0
        decoded_types = {message_type for message_type, _ in tshark_sizes}
        compared = [item for item in get_hello_sizes(connections[0]).items() if item[0] in decoded_types]
        self.assertLessEqual(set(compared), tshark_sizes)
        return len(compared)

    @unittest.skipUnless(shutil.which("openssl"), "the openssl command is not installed")
    def test_no_good_handshake_is_blamed_and_no_broken_one_is_complete(self):
        handshakes, identifications = list(self.record_handshakes()), itertools.count()
        seeds = range(FIRST_SEED, FIRST_SEED + CAPTURE_COUNT)
        cases = [GeneratedCapture(seed, handshakes, identifications) for seed in seeds]
        tshark_sizes = self.read_tshark_sizes(cases) if shutil.which("tshark") else None
        compared_count = 0
        for seed, case in zip(seeds, cases, strict=True):
            with self.subTest(", ".join(case.steps)), save_on_failure(f"{seed}.pcapng", case.data):
                connections = self.inspect_case(case)
                if tshark_sizes is not None:
                    compared_count += self.check_sizes(case, connections, tshark_sizes.get(case.client_port, set()))
                self.check_verdict(case, connections)
        if tshark_sizes is not None:
            self.assertGreater(compared_count, CAPTURE_COUNT // 4)


@contextlib.contextmanager
def save_on_failure(name, data):
    try:
        yield
    except AssertionError:
        if directory := os.environ.get("FAILURE_DIRECTORY"):
            pathlib.Path(directory, name).write_bytes(data)
        raise


if __name__ == "__main__":
    unittest.main()
