"""Reads pqshake's pcapng files, and writes their packets again in other formats."""

import struct

ETHERNET, NULL, RAW, LOOP, COOKED, COOKED2, USB = 1, 0, 101, 108, 113, 276, 220


def blocks(data):
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from("=II", data, at)
        yield kind, data[at + 8 : at + length - 4]
        at += length


def packets_of(path):
    return [body[20 : 20 + struct.unpack_from("=I", body, 12)[0]] for kind, body in blocks(path.read_bytes()) if kind == 6]


def key_log_of(path):
    return b"".join(body[8:].rstrip(b"\0") for kind, body in blocks(path.read_bytes()) if kind == 10)


def ether_type(packet):
    return b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd"


def ethernet(packet, tags=b""):
    return bytes(12) + tags + ether_type(packet) + packet


def pcap_header(link, order="<", snap=262144):
    return struct.pack(order + "IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link)


def pcap_record(frame, microseconds, order="<", snap=262144):
    return struct.pack(order + "IIII", *divmod(microseconds, 10**6), min(len(frame), snap), len(frame)) + frame[:snap]


def pcap(link, frames, order="<", snap=262144):
    return pcap_header(link, order, snap) + b"".join(pcap_record(frame, 1000 * i, order, snap) for i, frame in enumerate(frames))


def pcapng(links, frames, order="<"):
    """Each frame is (interface, bytes)."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack(order + "II", kind, len(body) + 12) + body + struct.pack(order + "I", len(body) + 12)

    out = block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))
    for i, link in enumerate(links):
        out += block(1, struct.pack(order + "HHI", link, 0, 65535 + i))
    for i, (interface, frame) in enumerate(frames):
        out += block(6, struct.pack(order + "5I", interface, 0, 1000 * i, len(frame), len(frame)) + frame)
    return out
