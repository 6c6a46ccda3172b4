"""A network namespace in which FAR leads back to the namespace itself, over a slow, lossy or narrow path.

Run as a program inside the namespace, this file is that path: it reads packets at the far end of a veth pair, swaps
their two addresses, which leaves the checksums right, and sends them back.
"""

import array
import collections
import contextlib
import fcntl
import random
import select
import socket
import struct
import subprocess
import sys
import time

NEAR, FAR = "10.9.0.1", "10.9.0.2"
ETHERNET_HEADER = 14


@contextlib.contextmanager
def private_path(rtt_ms=0, loss=0.0, mtu=1500, seed=1):
    """Yields the words to put before a command to run it in the namespace. Servers listen on NEAR; clients call FAR."""
    command = ["unshare", "-rn", sys.executable, __file__, *map(str, (rtt_ms, loss, mtu, seed))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as path:
        said = path.stdout.readline()
        assert said == b"ready\n", said + path.stdout.read()
        yield ["nsenter", "--target", str(path.pid), "--user", "--net", "--preserve-credentials"]


def open_wire():
    """A packet socket at the far end of the cable. Without ARP, frames bear the near end's own address."""
    script = f"link set lo up\nlink add path type veth peer wire\nlink set wire up\naddress add {NEAR}/24 dev path\nlink set path arp off up\n"
    subprocess.run(["ip", "-batch", "-"], input=script.encode(), check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    sol_packet, qdisc_bypass, ipv4, ethtool, set_checksum_offload = 263, 20, 0x0800, 0x8946, 0x17
    wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    wire.setsockopt(sol_packet, qdisc_bypass, 1)
    wire.bind(("wire", ipv4))
    off = array.array("I", [set_checksum_offload, 0])  # Segmentation offload goes with it.
    fcntl.ioctl(wire, ethtool, struct.pack("16sP16x", b"path", off.buffer_info()[0]))
    return wire


def carry(rtt_ms, loss, mtu, seed):
    wire = open_wire()
    print("ready", flush=True)

    chance = random.Random(seed)
    in_flight = collections.deque()
    while True:
        wait = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else None
        readable = select.select([wire, sys.stdin], [], [], wait)[0]
        if sys.stdin in readable:
            return
        if readable:
            frame = wire.recv(65536)
            header, packet = frame[:ETHERNET_HEADER], frame[ETHERNET_HEADER:]
            if len(packet) <= mtu and chance.random() >= loss:
                swapped = header + packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
                in_flight.append((time.monotonic() + rtt_ms / 2000, swapped))
        while in_flight and in_flight[0][0] <= time.monotonic():
            wire.send(in_flight.popleft()[1])


if __name__ == "__main__":
    carry(*map(float, sys.argv[1:]))
