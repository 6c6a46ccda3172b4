"""Writes a first corpus for quic_fuzzer into DIRECTORY/quic."""

import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "cli"))
import quic_packets as quic

SERVER, INITIAL, HANDSHAKE, ONE_RTT, DELAYED = 1, 2, 4, 6, 8


def list_seeds():
    """Lists of (flags, bytes), as the fuzzer reads them."""
    hello = quic.build_client_hello(bytes(32), share_bytes=200)
    opening = [(INITIAL, quic.crypto_frame(hello[100:], 100)), (INITIAL, quic.crypto_frame(hello[:100]))]
    answer = [
        (SERVER | INITIAL, quic.ack_frame(1, 2) + quic.crypto_frame(quic.build_server_hello())),
        (SERVER | HANDSHAKE, quic.crypto_frame(quic.build_server_flight(900))),
    ]
    finish = [(HANDSHAKE | DELAYED, quic.crypto_frame(quic.FINISHED)), (ONE_RTT, b"\x08\0GET")]
    yield [*opening, *answer, *finish, (SERVER | ONE_RTT, quic.HANDSHAKE_DONE)]
    yield [*opening, *answer, (HANDSHAKE, quic.close_frame(0x130, b"reason"))]
    yield [*opening, (SERVER | INITIAL, quic.crypto_frame(quic.build_server_hello(is_retry=True))), *opening]
    for version in quic.VERSION_1, quic.VERSION_2:
        connection = quic.Connection(1, version=version)
        connection.send_hello()
        connection.send_version_negotiation([quic.VERSION_1])
        connection.send_retry()
        connection.run_handshake(certificate_bytes=4000)
        yield [(int(not datagram.is_from_client), datagram.payload) for datagram in connection.datagrams]


def main():
    directory = pathlib.Path(sys.argv[1], "quic")
    directory.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(list_seeds()):
        content = b"".join(bytes([flags]) + len(data).to_bytes(2, "big") + data for flags, data in seed)
        (directory / f"seed-{index}").write_bytes(content)


if __name__ == "__main__":
    main()
