"""Wraps an IP packet in each link type, tag and tunnel that `inspect` reads, and splits packets into fragments."""

import struct
import zlib
from struct import pack

ETHERNET, RAW = 1, 101
MACS = bytes.fromhex("020000000001 020000000002")
UDP, GRE = 17, 47


def is_ipv4(packet):
    return packet[0] >> 4 == 4


def select_by_version(packet, ipv4_value, ipv6_value):
    return ipv4_value if is_ipv4(packet) else ipv6_value


def get_ether_type(packet):
    return select_by_version(packet, b"\x08\x00", b"\x86\xdd")


def build_ethernet(packet, tags="", macs=MACS):
    return macs + bytes.fromhex(tags) + get_ether_type(packet) + packet


def prepend_ethernet(header, payload):
    """`header` is the EtherType and the bytes between it and `payload`, in hexadecimal."""
    return MACS + bytes.fromhex(header) + payload


def append_fcs(frame):
    return frame + pack("<I", zlib.crc32(frame))


def pad_to_4(data):
    return data + bytes(-len(data) % 4)


def set_ipv4_checksum(header):
    total = sum(struct.unpack("!10H", header[:10] + bytes(2) + header[12:]))
    return header[:10] + pack("!H", 0xFFFF - total % 0xFFFF) + header[12:]


def build_ip(version, protocol, payload, hosts=(1, 2), identification=0):
    if version == 4:
        addresses = b"".join(bytes([192, 0, 2, host]) for host in hosts)
        header = pack("!BBHHHBBH", 0x45, 0, 20 + len(payload), identification, 0, 64, protocol, 0) + addresses
        return set_ipv4_checksum(header) + payload
    addresses = b"".join(bytes.fromhex("20010db8") + host.to_bytes(12) for host in hosts)
    return pack("!IHBB", 6 << 28, len(payload), protocol, 64) + addresses + payload


def build_udp(port, payload, source_port=50000):
    return UDP, pack("!4H", source_port, port, 8 + len(payload), 0) + payload


def split_into_fragments(packet, fragment_bytes, identification):
    """`packet` has no options or extension headers, and `fragment_bytes` is a multiple of 8."""
    header_bytes = select_by_version(packet, 20, 40)
    header, payload = packet[:header_bytes], packet[header_bytes:]
    if len(payload) <= fragment_bytes:
        return [packet]
    fragments = []
    for offset in range(0, len(payload), fragment_bytes):
        data, has_more = payload[offset : offset + fragment_bytes], offset + fragment_bytes < len(payload)
        if is_ipv4(packet):
            fields = pack("!3H", 20 + len(data), identification, has_more << 13 | offset // 8)
            fragments.append(set_ipv4_checksum(header[:2] + fields + header[8:]) + data)
        else:
            extension = pack("!BxHI", header[6], offset | has_more, identification)
            fragments.append(header[:4] + pack("!HB", 8 + len(data), 44) + header[7:] + extension + data)
    return fragments


def build_ppp(packet, address=b"\xff\x03", is_compressed=False):
    return address + (b"" if is_compressed else b"\0") + select_by_version(packet, b"\x21", b"\x57") + packet


def build_pppoe(packet):
    return pack("!BBHH", 0x11, 0, 7, len(packet) + 2) + build_ppp(packet, b"")


def build_snap(packet):
    return b"\xaa\xaa\x03\0\0\0" + get_ether_type(packet) + packet


def build_mpls(payload):
    return pack("!II", 1000 << 12 | 64, 2000 << 12 | 0x100 | 64) + payload


def build_nsh(packet):
    return pack("!HBBI", 0x0FC6, 1, select_by_version(packet, 1, 2), 0x1FF) + bytes(16) + packet


def build_wifi(body, control="0801", extra=""):
    """`extra` is the fourth address, QoS control, HT control and padding, in hexadecimal."""
    return bytes.fromhex(control) + bytes(2) + MACS + MACS[:6] + bytes(2) + bytes.fromhex(extra) + body


def build_amsdu(packets):
    subframes = [MACS + pack("!H", len(packet) + 8) + build_snap(packet) for packet in packets]
    return build_wifi(b"".join(map(pad_to_4, subframes[:-1])) + subframes[-1], "8801", "8000")


def build_radiotap(frame, flags=0):
    return pack("<HHII4xQB", 0, 25, 0x80000003, 0, 1, flags) + frame


def build_sll(device_type, protocol, payload):
    return pack("!HHH8x", 0, device_type, 6) + protocol + payload


def build_sll2(device_type, protocol, payload):
    return protocol + pack("!2xIHBB8x", 2, device_type, 0, 6) + payload


def build_nflog(packet, order):
    attributes = (1, get_ether_type(packet) + b"\1\0"), (10, b"drop\0"), (9, packet)
    header = pack("!BBH", select_by_version(packet, 2, 10), 0, 5)
    return header + b"".join(pad_to_4(pack(order + "HH", 4 + len(value), tag) + value) for tag, value in attributes)


def build_pktap(link_type, frame):
    return pack("<III", 108, 1, link_type).ljust(108, b"\0") + frame


def build_exported_pdu(dissector, data):
    name = pad_to_4(dissector.encode() + b"\0")
    return pack("!HH", 12, len(name)) + name + bytes(4) + data


def build_erf(packet):
    frame = build_ethernet(packet)
    return pack("!8xBBHHH2x", 2, 4, 18 + len(frame), 0, len(frame)) + frame


def build_gre(protocol, payload, flags=0, fields=""):
    return pack("!H", flags) + protocol + bytes.fromhex(fields) + payload


def build_gtp(payload, flags=0x30, fields=""):
    body = bytes.fromhex(fields) + payload
    return pack("!BBHI", flags, 255, len(body), 9) + body


def build_vxlan(packet):
    return bytes.fromhex("08000000 00002a00") + build_ethernet(packet)


def build_geneve(packet):
    return bytes.fromhex("02006558 00002a00 01028001 00000007") + build_ethernet(packet)


def get_ip_protocol(packet):
    return select_by_version(packet, 4, 41)


def get_bsd_family(packet):
    return select_by_version(packet, 2, 24)


def build_srh(next_header):
    return pack("!BBBBBBH", next_header, 4, 4, 1, 1, 0, 0) + bytes.fromhex("20010db8" + "00" * 11 + "09") * 2


def insert_header(packet, protocol, header_tail):
    """Inserts a header, whose first byte is the next protocol, between the IP and TCP headers."""
    added = 1 + len(header_tail)
    if is_ipv4(packet):
        header = packet[:2] + pack("!H", len(packet) + added) + packet[4:9] + bytes([protocol]) + packet[10:20]
        return set_ipv4_checksum(header) + packet[9:10] + header_tail + packet[20:]
    header = packet[:4] + pack("!HB", len(packet) - 40 + added, protocol) + packet[7:40]
    return header + packet[6:7] + header_tail + packet[40:]


def build_length_frame(payload):
    return MACS + (pack("!H", len(payload)) if len(payload) <= 1500 else b"\x88\x70") + payload


# Each maps an IP packet to an Ethernet frame.
TAGS = {
    "Ethernet": build_ethernet,
    "Ethernet with a trailer": lambda p: append_fcs(build_ethernet(p) + b"\xff" * 12),
    "IEEE 802.3 with SNAP": lambda p: build_length_frame(build_snap(p)),
    "VLAN": lambda p: build_ethernet(p, "8100 0005"),
    "QinQ": lambda p: build_ethernet(p, "88a8 0005 9100 0006 8100 0007"),
    "VN-Tag": lambda p: build_ethernet(p, "8926 00010002"),
    "IEEE 802.1BR": lambda p: build_ethernet(p, "893f 000000010000"),
    "IEEE 802.1CB": lambda p: build_ethernet(p, "f1c1 00000001"),
    "Cisco metadata": lambda p: build_ethernet(p, "8909 010100010009"),
    "Cisco FabricPath": lambda p: prepend_ethernet("8903 0060", build_ethernet(p, "8100 0005")),
    "Cisco ISL": lambda p: (
        bytes.fromhex("01000c000000") + MACS[6:] + pack("!H", min(len(p) + 30, 1500))
        + bytes.fromhex("aaaa03 00000c 0002 0000 0000") + append_fcs(build_ethernet(p))
    ),
    "MACsec without encryption": lambda p: build_ethernet(p, "88e5 2000 00000001 0200000000010001") + bytes(16),
    "HSR": lambda p: build_ethernet(p, f"892f {len(p) + 6 & 0xFFF:04x} 0001"),
    "TRILL": lambda p: prepend_ethernet("22f3 007f 0001 0002 00000000", build_ethernet(p, "8100 0005")),
    "PBB": lambda p: prepend_ethernet("88a8 0005 88e7 00000100", build_ethernet(p)),
    "Arista 64-bit timestamp": lambda p: build_ethernet(p, "d28b 0001 0010 0000000100000002"),
    "Arista 48-bit timestamp": lambda p: build_ethernet(p, "d28b 0001 0120 000100000002"),
    "Realtek tag": lambda p: build_ethernet(p, "8899 040000000001"),
    "B.A.T.M.A.N.": lambda p: prepend_ethernet("4305 400f3201 020000000003", build_ethernet(p)),
    "PPPoE": lambda p: prepend_ethernet("8864", build_pppoe(p)),
    "NSH": lambda p: prepend_ethernet("894f", build_nsh(p)),
    "MPLS": lambda p: prepend_ethernet("8847", build_mpls(p)),
    "MPLS multicast": lambda p: prepend_ethernet("8848", build_mpls(p)),
    "pseudowire with control word": lambda p: prepend_ethernet("8847", build_mpls(bytes(4) + build_ethernet(p))),
    **{
        f"pseudowire to MAC {first:02x}": lambda p, first=first: prepend_ethernet(
            "8847", build_mpls(build_ethernet(p, macs=bytes([first]) + MACS[1:]))
        )
        for first in (0x00, 0x44, 0x60, 0xA4)
    },
}  # fmt: skip

# Each is a link type, and maps an IP packet to a frame.
LINKS = {
    **{name: (ETHERNET, wrap) for name, wrap in TAGS.items()},
    **{f"raw IP as {number}": (number, lambda p: p) for number in (12, 14, RAW)},
    "pktmon's raw IP": (ETHERNET, lambda p: p),
    "pktmon's Wi-Fi": (ETHERNET, lambda p: build_wifi(build_snap(p), "8841", "0000")),
    "NULL": (0, lambda p: pack("<I", get_bsd_family(p)) + p),
    "LOOP": (108, lambda p: pack(">I", get_bsd_family(p)) + p),
    "Token Ring": (6, lambda p: b"\x10\x40" + MACS + build_snap(p)),
    "SLIP": (8, lambda p: bytes(16) + p),
    "PPP": (9, build_ppp),
    "PPP without address": (9, lambda p: build_ppp(p, b"")),
    "PPP with compressed protocol": (9, lambda p: build_ppp(p, b"", is_compressed=True)),
    "bridged PPP": (9, lambda p: b"\xff\x03\x00\x31\x00\x01" + build_ethernet(p)),
    "multilink PPP": (9, lambda p: b"\xff\x03\x00\x3d\xc0\0\0\1" + build_ppp(p, b"")),
    "PPP in HDLC": (50, build_ppp),
    "Cisco HDLC as PPP": (50, lambda p: b"\x0f\0" + get_ether_type(p) + p),
    "PPPoE link": (51, build_pppoe),
    "pppd": (166, lambda p: build_ppp(p, b"\1\3")),
    "PPP with direction": (204, lambda p: b"\1" + build_ppp(p)),
    "FDDI": (10, lambda p: b"\x50" + MACS + build_snap(p)),
    "ATM": (100, build_snap),
    "CLIP": (106, lambda p: p),
    "Cisco HDLC": (104, lambda p: b"\x0f\0" + get_ether_type(p) + p),
    "Frame Relay": (107, lambda p: b"\x18\x41\x03" + select_by_version(p, b"\xcc", b"\x8e") + p),
    "Cisco Frame Relay": (107, lambda p: b"\x18\x41" + get_ether_type(p) + p),
    "ENC": (109, lambda p: pack("<III", get_bsd_family(p), 1, 0) + p),
    "PFLOG": (117, lambda p: pack("BB62x", 61, get_bsd_family(p)) + p),
    "IPNET": (226, lambda p: pack("!BB2xI16x", 1, select_by_version(p, 2, 26), len(p)) + p),
    "IP over Fibre Channel": (122, lambda p: bytes(16) + build_snap(p)),
    "FireWire": (138, lambda p: bytes(16) + get_ether_type(p) + p),
    "Symantec": (99, lambda p: (b"\1" * 6 + get_ether_type(p)).ljust(44, b"\0") + p),
    "SLL": (113, lambda p: build_sll(1, get_ether_type(p), p)),
    "SLL with VLAN": (113, lambda p: build_sll(1, b"\x81\0", b"\0\5" + get_ether_type(p) + p)),
    "SLL with Ethernet": (113, lambda p: build_sll(1, b"\0\3", build_ethernet(p))),
    "SLL of a GRE device": (113, lambda p: build_sll(778, b"\x65\x58", build_ethernet(p))),
    "SLL of a monitor device": (113, lambda p: build_sll(803, b"\0\4", build_radiotap(build_wifi(build_snap(p))))),
    "SLL2": (276, lambda p: build_sll2(772, get_ether_type(p), p)),
    "SLL2 of a tun device": (276, lambda p: build_sll2(0xFFFE, bytes(2), p)),
    "NFLOG": (239, lambda p: build_nflog(p, "<")),
    "big-endian NFLOG": (239, lambda p: build_nflog(p, ">")),
    "PKTAP": (258, lambda p: build_pktap(ETHERNET, build_ethernet(p))),
    "PKTAP as USER2": (149, lambda p: build_pktap(0, pack("<I", get_bsd_family(p)) + p)),
    "PPI": (192, lambda p: pack("<HHI", 0, 8, 105) + build_wifi(build_snap(p))),
    "Wi-Fi": (105, lambda p: build_wifi(build_snap(p))),
    "Wi-Fi with QoS, 4 addresses and HT": (105, lambda p: build_wifi(build_snap(p), "8883", "020000000009" + "00" * 6)),
    "Wi-Fi mesh": (105, lambda p: build_wifi(build_snap(p), "8803", "020000000009 0001 001f01000000")),
    "A-MSDU": (105, lambda p: build_amsdu([p])),
    "Radiotap with FCS": (127, lambda p: build_radiotap(append_fcs(build_wifi(build_snap(p))), 0x10)),
    "Radiotap with padding": (127, lambda p: build_radiotap(build_wifi(build_snap(p), "8801", "0000 0000"), 0x20)),
    "Prism": (119, lambda p: pack("<II136x", 0x44, 144) + build_wifi(build_snap(p))),
    "AVS": (163, lambda p: pack("!II56x", 0x80211001, 64) + build_wifi(build_snap(p))),
    "IPoIB": (242, lambda p: bytes(40) + get_ether_type(p) + bytes(2) + p),
    "Broadcom tag": (281, lambda p: build_ethernet(p, "00000001")),
    "prepended Broadcom tag": (282, lambda p: b"\0\0\0\1" + build_ethernet(p)),
    "DSA": (284, lambda p: build_ethernet(p, "c0080001")),
    "EDSA": (285, lambda p: build_ethernet(p, "dada0000 c0080001")),
    "exported IP": (252, lambda p: build_exported_pdu("ip", p)),
    "exported Ethernet": (252, lambda p: build_exported_pdu("eth_withoutfcs", build_ethernet(p))),
    "mPacket": (274, lambda p: b"\x55" * 7 + b"\xd5" + append_fcs(build_ethernet(p))),
    "netANALYZER": (240, lambda p: pack("<I", 0x400 | len(p) + 18 << 16) + append_fcs(build_ethernet(p))),
    "transparent netANALYZER": (241, lambda p: pack("<I", 0x400) + b"\x55" * 7 + b"\xd5" + build_ethernet(p)),
    "Juniper": (178, lambda p: b"MGC\x80\0\3\3\1\x0e" + build_ethernet(p)),
    "Juniper without layer 2": (178, lambda p: b"MGC\x02" + pack("<I", select_by_version(p, 2, 6)) + p),
    "ERF": (197, build_erf),
    "MPLS link": (219, build_mpls),
}

# Each maps an IP packet to the protocol and payload of an outer packet of either version.
TUNNELS = {
    "IP in IP": lambda p: (get_ip_protocol(p), p),
    "AH tunnel": lambda p: (51, pack("!BB2xII12x", get_ip_protocol(p), 4, 256, 1) + p),
    "GRE": lambda p: (GRE, build_gre(get_ether_type(p), p)),
    "GRE with all fields": lambda p: (GRE, build_gre(get_ether_type(p), p, 0xB000, "00000000 00000001 00000002")),
    "GRE with routing": lambda p: (GRE, build_gre(get_ether_type(p), p, 0x4000, "00000000 08000004c0000209 00000000")),
    "NVGRE": lambda p: (GRE, build_gre(b"\x65\x58", build_ethernet(p), 0x2000, "00002a00")),
    "PPTP": lambda p: (GRE, build_gre(b"\x88\x0b", build_ppp(p), 0x3081, f"{len(p) + 4:04x}0001 00000001 00000001")),
    "WCCP": lambda p: (GRE, build_gre(b"\x88\x3e", p, fields="00000000")),
    "EoIP": lambda p: (GRE, build_gre(b"\x64\x00", build_ethernet(p), 0x2001, f"{len(p) + 14:04x}0100")),
    "Aruba": lambda p: (GRE, build_gre(b"\x82\x00", build_wifi(build_snap(p)))),
    "ERSPAN I": lambda p: (GRE, build_gre(b"\x88\xbe", build_ethernet(p))),
    "ERSPAN II": lambda p: (GRE, build_gre(b"\x88\xbe", build_ethernet(p), 0x1000, "00000001 10010001 00000000")),
    "ERSPAN III": lambda p: (GRE, build_gre(b"\x22\xeb", build_ethernet(p), 0x1000, "00000001 20010001" + "00" * 8)),
    "ERSPAN III with subheader": lambda p: (
        GRE, build_gre(b"\x22\xeb", build_ethernet(p), 0, "20010001 00000000 00000001 0c000000 00000000")
    ),
    "ERSPAN III with IP": lambda p: (GRE, build_gre(b"\x22\xeb", p, 0, "20010001 00000000 00000800")),
    "MPLS in GRE": lambda p: (GRE, build_gre(b"\x88\x47", build_mpls(p))),
    "MPLS in IP": lambda p: (137, build_mpls(p)),
    "MPLS in UDP": lambda p: build_udp(6635, build_mpls(p)),
    "GRE in UDP": lambda p: build_udp(4754, build_gre(get_ether_type(p), p)),
    "EtherIP": lambda p: (97, b"\x30\0" + build_ethernet(p)),
    "NSH in IP": lambda p: (145, build_nsh(p)),
    **{f"VXLAN on {port}": lambda p, port=port: build_udp(port, build_vxlan(p)) for port in (4789, 8472, 6784, 9999)},
    "VXLAN from a tunnel's port": lambda p: build_udp(4789, build_vxlan(p), source_port=6635),
    "VXLAN-GPE": lambda p: build_udp(4790, pack("!B2xBI", 0x0C, select_by_version(p, 1, 2), 256) + p),
    "NSH in VXLAN-GPE": lambda p: build_udp(4790, pack("!B2xBI", 0x0C, 4, 256) + build_nsh(p)),
    "Geneve": lambda p: build_udp(6081, build_geneve(p)),
    "Geneve with IP": lambda p: build_udp(6081, bytes(2) + get_ether_type(p) + bytes(4) + p),
    "Geneve on another port": lambda p: build_udp(9999, build_geneve(p)),
    "GTP-U": lambda p: build_udp(2152, build_gtp(p)),
    "GTP-U with sequence number": lambda p: build_udp(2152, build_gtp(p, 0x32, "00010000")),
    "GTP-U with extensions": lambda p: build_udp(2152, build_gtp(p, 0x34, "00000040 01086885 01100900")),
    "L2TP": lambda p: build_udp(1701, pack("!3H", 2, 1, 1) + build_ppp(p)),
    "L2TP with all fields": lambda p: build_udp(
        50000, pack("!7H2x", 0x4A02, len(p) + 20, 1, 1, 0, 0, 2) + build_ppp(p), source_port=1701
    ),
    "L2TPv3 in UDP": lambda p: build_udp(1701, pack("!HHII", 3, 0, 7, 0x40000001) + build_ethernet(p)),
    "L2TPv3 with cookie": lambda p: (115, pack("!IQ", 7, 0x1122334455667788) + build_ethernet(p)),
    "TZSP": lambda p: build_udp(37008, bytes.fromhex("01000001 00 0a01c0 01") + build_ethernet(p)),
    "CAPWAP": lambda p: build_udp(5247, bytes.fromhex("00100200 00000000") + build_ethernet(p)),
    "CAPWAP with Wi-Fi": lambda p: build_udp(5247, bytes.fromhex("00100300 00000000") + build_wifi(build_snap(p))),
    "Cisco's CAPWAP": lambda p: build_udp(5247, bytes.fromhex("00100300 00000000") + build_wifi(build_snap(p), "0108")),
    "Teredo": lambda p: build_udp(3544, bytes(8) + build_ip(6, get_ip_protocol(p), p)),
    "LISP": lambda p: build_udp(4341, bytes.fromhex("80000001 00000000") + p),
    "FOU": lambda p: build_udp(5555, p),
    "GUE": lambda p: build_udp(6080, pack("!BB6x", 1, get_ip_protocol(p)) + p),
}  # fmt: skip

# Likewise, for an outer IPv6 packet only.
IPV6_TUNNELS = {
    "encapsulation limit": lambda p: (60, bytes([get_ip_protocol(p), 0, 4, 1, 4, 1, 1, 0]) + p),
    "SRv6": lambda p: (43, build_srh(get_ip_protocol(p)) + p),
    "SRv6 with Ethernet": lambda p: (43, build_srh(143) + build_ethernet(p)),
    "atomic fragment": lambda p: (44, pack("!B3xI", get_ip_protocol(p), 1) + p),
}


def list_encapsulations():
    """Returns every link type, and every tunnel over each IP version, in the form of `LINKS`."""
    result = dict(LINKS)
    for version, tunnels in (4, TUNNELS), (6, TUNNELS | IPV6_TUNNELS):
        for name, wrap in tunnels.items():
            result[f"{name} over IPv{version}"] = RAW, lambda p, v=version, wrap=wrap: build_ip(v, *wrap(p))
    result["AH in transport mode"] = RAW, lambda p: insert_header(p, 51, pack("!B2xII12x", 4, 256, 1))
    return result


def build_block(block_type, body, order="<"):
    length = pack(order + "I", len(pad_to_4(body)) + 12)
    return pack(order + "I", block_type) + length + pad_to_4(body) + length


def build_section(link_types, order="<", options=b""):
    header = build_block(0x0A0D0D0A, pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)
    return header + b"".join(build_block(1, pack(order + "HHI", link, 0, 0) + options, order) for link in link_types)


def build_packet_block(interface, ticks, frame, order="<", snap_length=None):
    captured = frame[:snap_length]
    fields = pack(order + "5I", interface, *divmod(ticks, 2**32), len(captured), len(frame))
    return build_block(6, fields + captured, order)
