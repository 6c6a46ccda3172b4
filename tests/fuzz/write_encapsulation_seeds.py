"""Writes the initial corpora of frame_fuzzer and file_fuzzer into DIRECTORY/frame and DIRECTORY/file."""

import gzip
import pathlib
import shutil
import struct
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "cli"))
import captures
import encapsulations as wrap

SEGMENT = struct.pack("!HHIIBBH4x", 40000, 443, 1, 0, 0x50, 0x10, 65535) + bytes(range(20))
PACKETS = [wrap.build_ip(version, 6, SEGMENT) for version in (4, 6)]


def generate_frame_seeds():
    def encode_frames(link_type, frames):
        return b"".join(struct.pack("!HxH", link_type, len(frame)) + frame for frame in frames)

    for link_type, build_frame in wrap.list_encapsulations().values():
        yield encode_frames(link_type, map(build_frame, PACKETS))
    for packet in PACKETS:
        yield encode_frames(wrap.RAW, wrap.split_into_fragments(packet, 16, 1) * 2)
    yield encode_frames(wrap.RAW, [wrap.build_ip(4, 1, struct.pack("!BB4xH", 3, 4, 1400) + PACKETS[0])])


def generate_file_seeds():
    secrets = b"CLIENT_HANDSHAKE_TRAFFIC_SECRET " + b"01" * 32 + b" " + b"02" * 32 + b"ECH_SECRET "
    for order in "<>":
        pcapng = wrap.build_section([wrap.RAW], order, struct.pack(order + "HHB3xHHq4x", 9, 1, 9, 14, 8, 5))
        pcapng += wrap.build_block(10, struct.pack(order + "II", 0x544C534B, len(secrets)) + secrets, order)
        pcapng += wrap.build_packet_block(0, 1, PACKETS[0], order)
        pcapng += wrap.build_block(3, struct.pack(order + "I", len(PACKETS[1])) + PACKETS[1], order)
        for data in pcapng, captures.pcap(wrap.RAW, PACKETS, order):
            yield from (data, gzip.compress(data) * 2)
            for program in filter(shutil.which, ["zstd", "lz4"]):
                yield subprocess.run([program, "-c"], input=data, capture_output=True, check=True).stdout


if __name__ == "__main__":
    for target, seeds in ("frame", generate_frame_seeds()), ("file", generate_file_seeds()):
        directory = pathlib.Path(sys.argv[1], target)
        directory.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds):
            (directory / f"seed-{index}").write_bytes(seed)
