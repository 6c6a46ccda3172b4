"""Builds protected QUIC packets from RFC 9000, 9001 and 9369, independently of the code that reads them."""

import ctypes
import ctypes.util
import dataclasses
import hashlib
import hmac
import random
import struct

import captures

VERSION_1, VERSION_2 = 1, 0x6B3343CF
SALTS = {
    VERSION_1: bytes.fromhex("38762cf7f55934b34d179ae6a4c80cadccbb7f0a"),
    VERSION_2: bytes.fromhex("0dede3def700a6db819381be6e269dcbf9bd2ed9"),
}
INITIAL, ZERO_RTT, HANDSHAKE, RETRY, ONE_RTT = range(5)
# The AEAD, the cipher of header protection, the hash and the key's size.
SUITES = {
    0x1301: (b"aes-128-gcm", b"aes-128-ecb", "sha256", 16),
    0x1302: (b"aes-256-gcm", b"aes-256-ecb", "sha384", 32),
    0x1303: (b"chacha20-poly1305", b"chacha20", "sha256", 32),
}
SECRET_LABELS = {
    (True, ZERO_RTT): "CLIENT_EARLY_TRAFFIC_SECRET",
    (True, HANDSHAKE): "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
    (False, HANDSHAKE): "SERVER_HANDSHAKE_TRAFFIC_SECRET",
    (True, ONE_RTT): "CLIENT_TRAFFIC_SECRET_0",
    (False, ONE_RTT): "SERVER_TRAFFIC_SECRET_0",
}
PING, HANDSHAKE_DONE = b"\x01", b"\x1e"
FINISHED = b"\x14\0\0\x20" + bytes(32)
X25519, HYBRID = 29, 4588
CRYPTO_BYTES_PER_DATAGRAM = 1100

LIBCRYPTO = ctypes.CDLL(ctypes.util.find_library("crypto") or "libcrypto.so.3")
LIBCRYPTO.EVP_CIPHER_CTX_new.restype = LIBCRYPTO.EVP_get_cipherbyname.restype = ctypes.c_void_p
CIPHER_CONTEXT = ctypes.c_void_p(LIBCRYPTO.EVP_CIPHER_CTX_new())


def encrypt_bytes(cipher_name, key, nonce, plaintext, header=None):
    """With a `header`, the cipher is an AEAD and the result ends with its tag."""
    get_tag = 0x10
    cipher = ctypes.c_void_p(LIBCRYPTO.EVP_get_cipherbyname(cipher_name))
    output, tag = ctypes.create_string_buffer(len(plaintext)), ctypes.create_string_buffer(16)
    size = ctypes.byref(ctypes.c_int())
    LIBCRYPTO.EVP_EncryptInit_ex(CIPHER_CONTEXT, cipher, None, key, nonce)
    if header:
        LIBCRYPTO.EVP_EncryptUpdate(CIPHER_CONTEXT, None, size, header, len(header))
    LIBCRYPTO.EVP_EncryptUpdate(CIPHER_CONTEXT, output, size, plaintext, len(plaintext))
    if not header:
        return output.raw
    LIBCRYPTO.EVP_EncryptFinal_ex(CIPHER_CONTEXT, tag, size)
    LIBCRYPTO.EVP_CIPHER_CTX_ctrl(CIPHER_CONTEXT, get_tag, 16, tag)
    return output.raw + tag.raw


def expand_label(secret, label, size, digest="sha256"):
    return hmac.digest(secret, size.to_bytes(2, "big") + prefix_length(b"tls13 " + label, 1) + b"\0\1", digest)[:size]


def prefix_length(data, width):
    return len(data).to_bytes(width, "big") + data


def encode_integer(value):
    width, prefix = (1, 0) if value < 64 else (2, 0x4000) if value < 16384 else (4, 0x80000000)
    return (prefix | value).to_bytes(width, "big")


def crypto_frame(data, offset=0):
    return b"\x06" + encode_integer(offset) + encode_integer(len(data)) + data


def ack_frame(first_number, last_number):
    return b"\x02" + encode_integer(last_number) + b"\0\0" + encode_integer(last_number - first_number)


def close_frame(error_code, reason=b""):
    return b"\x1c" + encode_integer(error_code) + b"\0" + encode_integer(len(reason)) + reason


def build_message(message_type, body):
    return bytes([message_type]) + prefix_length(body, 3)


def build_extensions(extensions):
    return prefix_length(b"".join(code.to_bytes(2, "big") + prefix_length(data, 2) for code, data in extensions), 2)


def build_client_hello(client_random, name=b"quic.test", share_bytes=1216):
    group = (X25519 if share_bytes == 32 else HYBRID).to_bytes(2, "big")
    extensions = [
        (10, prefix_length(struct.pack("!HH", HYBRID, X25519), 2)),
        (16, prefix_length(b"\2h3", 2)),
        (43, b"\2\3\4"),
        (51, prefix_length(group + prefix_length(bytes(share_bytes), 2), 2)),
    ]
    if name:
        extensions.append((0, prefix_length(b"\0" + prefix_length(name, 2), 2)))
    return build_message(1, b"\3\3" + client_random + b"\0\0\2\x13\1\1\0" + build_extensions(extensions))


def build_server_hello(suite=0x1301, share_bytes=32, is_retry=False):
    server_random = hashlib.sha256(b"HelloRetryRequest" if is_retry else b"").digest()
    share = (X25519 if share_bytes == 32 else HYBRID).to_bytes(2, "big")
    share += b"" if is_retry else prefix_length(bytes(share_bytes), 2)
    fields = b"\3\3" + server_random + b"\0" + suite.to_bytes(2, "big") + b"\0"
    return build_message(2, fields + build_extensions([(43, b"\3\4"), (51, share)]))


def build_certificate(certificate_bytes):
    return build_message(11, b"\0" + prefix_length(prefix_length(bytes(certificate_bytes - 13), 3) + b"\0\0", 3))


def build_server_flight(certificate_bytes):
    verify = build_message(15, b"\x08\x07" + prefix_length(bytes(64), 2))
    return build_message(8, b"\0\0") + build_certificate(certificate_bytes) + verify + FINISHED


@dataclasses.dataclass
class Datagram:
    is_from_client: bool
    payload: bytes
    time_ms: float
    client_index: int = 0

    def build_ip_packet(self):
        client = (0x64400001 + self.client_index).to_bytes(4, "big"), 50000
        ends = [client, (bytes([192, 0, 2, 2]), 443)]
        (source, source_port), (destination, destination_port) = ends if self.is_from_client else reversed(ends)
        header = struct.pack("!BBHIBBH", 0x45, 0, 28 + len(self.payload), 0, 64, 17, 0) + source + destination
        return header + struct.pack("!HHHH", source_port, destination_port, 8 + len(self.payload), 0) + self.payload


def write_capture(path, datagrams):
    with open(path, "wb") as file:
        file.write(captures.pcap_header(101))
        file.writelines(captures.pcap_record(each.build_ip_packet(), round(each.time_ms * 1000)) for each in datagrams)


class Connection:
    """Both ends of a connection, as a capture at the client shows them, with an RTT of 50 ms."""

    def __init__(self, seed, *, version=VERSION_1, suite=0x1301, client_id_bytes=8, client_index=0, **hello):
        self.random = random.Random(seed)
        self.version, self.suite, self.client_index = version, suite, client_index
        self.key_id = self.destination_id = self.random.randbytes(8)
        self.client_id, self.server_id = self.random.randbytes(client_id_bytes), self.random.randbytes(12)
        self.client_random = self.random.randbytes(32)
        self.hello = build_client_hello(self.client_random, **hello)
        self.hello_offset = self.server_hello_offset = 0
        self.token = b""
        self.next_numbers = {}
        self.datagrams = []
        self.time_ms = 0.0

    def get_secret(self, is_from_client, packet_type):
        if packet_type == INITIAL:
            initial_secret = hmac.digest(SALTS[self.version], self.key_id, "sha256")
            return expand_label(initial_secret, b"client in" if is_from_client else b"server in", 32)
        label = SECRET_LABELS[is_from_client, packet_type].encode()
        return hmac.digest(self.client_random, label, SUITES[self.suite][2])

    def format_key_log(self):
        lines = (
            f"{label} {self.client_random.hex()} {self.get_secret(*key).hex()}\n"
            for key, label in SECRET_LABELS.items()
        )
        return "".join(lines)

    def build_long_header(self, is_from_client, packet_type):
        type_bits = (packet_type + (self.version == VERSION_2)) % 4
        ids = (self.destination_id, self.client_id) if is_from_client else (self.client_id, self.server_id)
        return struct.pack("!BI", 0xC1 | type_bits << 4, self.version) + b"".join(
            prefix_length(each, 1) for each in ids
        )

    def build_packet(self, is_from_client, packet_type, frames, min_bytes=0):
        """The packet has a number of 2 bytes, and is padded to `min_bytes`."""
        space = is_from_client, ONE_RTT if packet_type == ZERO_RTT else packet_type
        number = self.next_numbers.get(space, 0)
        self.next_numbers[space] = number + 1
        if packet_type == ONE_RTT:
            header = b"\x41" + (self.destination_id if is_from_client else self.client_id)
            frames = frames.ljust(2, b"\0")
        else:
            header = self.build_long_header(is_from_client, packet_type)
            token = self.token if is_from_client else b""
            header += encode_integer(len(token)) + token if packet_type == INITIAL else b""
            frames = frames.ljust(max(2, min_bytes - len(header) - 20), b"\0")
            header += (0x4000 | 18 + len(frames)).to_bytes(2, "big")
        header += number.to_bytes(2, "big")

        aead, header_cipher, digest, key_bytes = SUITES[0x1301 if packet_type == INITIAL else self.suite]
        secret, prefix = (
            self.get_secret(is_from_client, packet_type),
            b"quicv2 " if self.version == VERSION_2 else b"quic ",
        )
        sizes = {b"key": key_bytes, b"iv": 12, b"hp": key_bytes}
        key, iv, header_key = (expand_label(secret, prefix + label, size, digest) for label, size in sizes.items())
        body = encrypt_bytes(aead, key, (int.from_bytes(iv, "big") ^ number).to_bytes(12, "big"), frames, header)
        sample = body[2:18]
        nonce, block = (sample, bytes(16)) if header_cipher == b"chacha20" else (None, sample)
        mask = encrypt_bytes(header_cipher, header_key, nonce, block)
        first_byte = header[0] ^ mask[0] & (0x1F if packet_type == ONE_RTT else 0x0F)
        return bytes([first_byte]) + header[1:-2] + bytes([header[-2] ^ mask[1], header[-1] ^ mask[2]]) + body

    def send_datagram(self, is_from_client, *packets, delay_ms=0.01):
        self.time_ms += delay_ms
        self.datagrams.append(Datagram(is_from_client, b"".join(packets), self.time_ms, self.client_index))

    def send_packet(self, is_from_client, packet_type, frames, delay_ms=0.01):
        min_bytes = 1200 if is_from_client and packet_type == INITIAL else 0
        packet = self.build_packet(is_from_client, packet_type, frames, min_bytes)
        self.send_datagram(is_from_client, packet, delay_ms=delay_ms)

    def send_hello(self, delay_ms=0.01):
        self.time_ms += delay_ms
        for offset in range(0, len(self.hello), CRYPTO_BYTES_PER_DATAGRAM):
            data = self.hello[offset : offset + CRYPTO_BYTES_PER_DATAGRAM]
            self.send_packet(True, INITIAL, crypto_frame(data, self.hello_offset + offset))

    def send_version_negotiation(self, versions):
        ids = prefix_length(self.client_id, 1) + prefix_length(self.destination_id, 1)
        self.send_datagram(False, b"\x80\0\0\0\0", ids, *(each.to_bytes(4, "big") for each in versions), delay_ms=50)

    def send_retry(self):
        """A reader of captures need not verify the integrity tag, which is left at zero."""
        self.token = self.random.randbytes(40)
        self.send_datagram(False, self.build_long_header(False, RETRY), self.token, bytes(16), delay_ms=50)
        self.key_id = self.destination_id = self.server_id
        self.server_id = self.random.randbytes(12)

    def send_hello_retry_request(self):
        request = build_server_hello(self.suite, share_bytes=1120, is_retry=True)
        self.send_packet(False, INITIAL, crypto_frame(request), delay_ms=50)
        self.destination_id = self.server_id
        self.hello_offset, self.server_hello_offset = len(self.hello), len(request)
        self.hello = build_client_hello(self.client_random)

    def send_server_flight(self, certificate_bytes=1000, pause_after_count=None):
        """Datagrams of 1200 bytes. After `pause_after_count` of them, the server waits for the client's ACK."""
        hello = crypto_frame(build_server_hello(self.suite), self.server_hello_offset)
        packets = self.build_packet(False, INITIAL, ack_frame(0, self.next_numbers[True, INITIAL] - 1) + hello)
        self.destination_id = self.server_id
        flight, offset, count = build_server_flight(certificate_bytes), 0, 0
        while offset < len(flight):
            data = flight[offset : offset + CRYPTO_BYTES_PER_DATAGRAM - len(packets)]
            packets += self.build_packet(False, HANDSHAKE, crypto_frame(data, offset), 1200 - len(packets))
            if count == pause_after_count:
                self.send_packet(True, HANDSHAKE, ack_frame(0, count - 1))
            self.send_datagram(False, packets, delay_ms=50 if count in (0, pause_after_count) else 0.01)
            packets, offset, count = b"", offset + len(data), count + 1

    def send_client_finish(self, messages=FINISHED):
        finish = self.build_packet(True, HANDSHAKE, crypto_frame(messages))
        self.send_datagram(True, finish, self.build_packet(True, ONE_RTT, b"\x08\0GET /"))

    def run_handshake(self, **flight):
        self.send_hello()
        self.send_server_flight(**flight)
        self.send_client_finish()
        self.send_packet(False, ONE_RTT, HANDSHAKE_DONE, delay_ms=50)
        return self
