"""A flight that grows by its spare bytes keeps its round trips, and one more byte adds one."""

import unittest

from chains import make_chain
from support import CommandTest


class SpareBytes(CommandTest):
    def measure_connection(self, *settings):
        [connection] = self.json("anatomy", *settings)["connections"]
        return connection

    def check_server_growth(self, key_bytes, *settings):
        """The public key of a synthetic scheme is sent once, so it grows the Certificate message byte for byte."""
        settings = *settings, "--hello", "openssl+1000B", "--cert"
        base = self.measure_connection(*settings, f"sig-{key_bytes}-300")
        limit = key_bytes + base["spare_bytes"]["server"]
        grown = self.json("anatomy", *settings, f"sig-{limit}-300,sig-{limit + 1}-300")["connections"]
        self.assertEqual([each["round_trips"] - base["round_trips"] for each in grown], [0, 1], settings)
        self.assertEqual((grown[0]["spare_bytes"]["server"], grown[0]["modelled"]), (0, True))

    def test_the_server_over_tcp(self):
        self.check_server_growth(300, "--group", "X25519MLKEM768")
        self.check_server_growth(300, "--group", "hqc3", "--mtu", "1280", "--ip", "6")
        self.check_server_growth(300, "--group", "x25519", "--nodelay", "off")
        self.check_server_growth(9000, "--group", "x25519", "--initcwnd", "4", "--mss-clamp", "1300")

    def test_the_server_over_quic(self):
        for key_bytes, *settings in (
            (300, "--group", "x25519"),
            (300, "--group", "X25519MLKEM768", "--datagram-size", "1350B"),
            (300, "--group", "X25519MLKEM768", "--address-validation", "token"),
            (300, "--group", "x25519", "--address-validation", "retry"),
            (300, "--group", "hqc3"),
            (9000, "--group", "X25519MLKEM768"),
        ):
            self.check_server_growth(key_bytes, "--transport", "quic", *settings)

    def test_a_requirement_counts_the_root_in_the_users_file(self):
        make_chain(self.folder)
        (self.folder / "full.pem").write_text(
            "".join((self.folder / name).read_text() for name in ("c.pem", "root.pem"))
        )
        settings = "--group", "mine=x25519", "--hello", "1000B", "--cert", "full.pem", "--rekey", "mldsa44"
        done = self.pqshake("anatomy", *settings)
        self.assertIn("to count it, use --chain 3", done.stderr)
        self.assertRegex(done.stdout, r"mine +2 ")
        check = "thresholds", *settings, "--mtu", "1499..1500", "--require-round-trips", "2"
        self.assertIn("mine: the handshake needs 3 round trips", self.pqshake(*check, status=1).stderr)
        self.pqshake(*check, "--chain", "2")

    def test_the_client_over_tcp(self):
        base = self.measure_connection("--group", "x25519", "--initcwnd", "3", "--hello", "1000B")
        limit = 1000 + base["spare_bytes"]["client"]
        grown = self.json("anatomy", "--group", "x25519", "--initcwnd", "3", "--hello", f"{limit}B,{limit + 1}B")
        self.assertEqual([each["round_trips"] for each in grown["connections"]], [2, 3])


if __name__ == "__main__":
    unittest.main()
