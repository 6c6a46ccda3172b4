"""OpenSSL's QUIC client and real servers, across a delayed link, against the emulated QUIC and `probe`'s client."""

import subprocess
import unittest

import quic_servers
import servers
from support import CommandTest

HYBRID = "X25519MLKEM768"
ONE_WAY_DELAY_SECONDS = 0.06
CADDY_SETTINGS = ("--initial-rtt", "100ms")


def count_real_round_trips(server_port, client_groups):
    """The round trip of the last datagram that the client had received when it reported the handshake."""
    with quic_servers.run_relay(server_port, delay_seconds=ONE_WAY_DELAY_SECONDS) as relay:
        command = [servers.peer("bin/openssl"), "s_client", "-quic", "-alpn", "h3", "-brief", "-groups", client_groups]
        command += ["-servername", "pqshake.test", "-connect", f"127.0.0.1:{relay.port}"]
        with servers.running(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as client:
            assert "CONNECTION ESTABLISHED\n" in client.stderr, "the handshake failed"
            [flow] = relay.flows.values()
            return flow.round_trips[quic_servers.DOWN]


class QuicAgreementTest(CommandTest):
    def count_emulated_round_trips(self, certificate, *settings):
        rtt_ms = 2000 * ONE_WAY_DELAY_SECONDS
        options = ["--transport", "quic", "--rtt", f"{rtt_ms}ms", "--alpn", "h3", "-n", 3, "--force", "-o", "quic.db"]
        self.pqshake("run", *options, "--cert", f"{certificate}.pem+{certificate}.key", *settings)
        return int(min(float(row["total_ms"]) for row in self.rows("quic.db")) // rtt_ms)

    def test_round_trips_agree(self):
        quic_servers.create_certificates(self.folder)
        caddy, openssl = quic_servers.start_caddy, quic_servers.start_openssl_quic_server
        retry = {"address_validation": "retry"}
        for start_server, server_options, certificate, group, settings, expected_count in (
            (caddy, {}, "ecdsa", HYBRID, CADDY_SETTINGS, 1),
            # Three times a hello of one datagram is less than this chain, and three times two datagrams is more.
            (caddy, {}, "ecdsa-5k", "x25519", CADDY_SETTINGS, 2),
            (caddy, {}, "ecdsa-5k", HYBRID, CADDY_SETTINGS, 1),
            (caddy, {}, "ecdsa-9k", HYBRID, CADDY_SETTINGS, 2),
            (openssl, {}, "mldsa65", HYBRID, (), 2),
            # After a Retry, OpenSSL's client needs one more round trip if its hello has two datagrams.
            (openssl, retry, "mldsa65", "x25519", ("--address-validation", "retry"), 2),
        ):
            with (
                self.subTest(server=start_server.__name__, certificate=certificate, group=group, settings=settings),
                start_server(self.folder, certificate, **server_options) as port,
            ):
                # A stalled process can only add round trips.
                real_count = count_real_round_trips(port, group)
                for _ in range(3):
                    if real_count > expected_count:
                        real_count = count_real_round_trips(port, group)
                emulated_count = self.count_emulated_round_trips(certificate, "--group", group, *settings)
                self.assertEqual((real_count, emulated_count), (expected_count, expected_count))

                target = ["--target", f"127.0.0.1:{port}", "--ca", f"{certificate}.pem", "--transport", "quic"]
                self.pqshake("run", *target, "--group", group, "-n", 2, "--force", "-o", "target.db")
                self.assertEqual([row["status"] for row in self.rows("target.db")], ["ok"] * 2)


if __name__ == "__main__":
    unittest.main()
