import unittest

from support import CommandTest


def counts_at(report, flight, mtu, key):
    """The segments that the thresholds promise at this MTU."""
    above = [t for t in report["thresholds"] if t["flight"] == flight and (t[key] or t["mtu"]) > mtu]
    top = next(f for f in report["cells"][0]["flights"] if f["flight"] == flight)
    return above[0]["segments_below"] if above else top["segments"]


class Thresholds(CommandTest):
    def check_against_every_mtu(self, mtus, *settings):
        report = self.json("thresholds", "--mtu", mtus, *settings)
        self.assertTrue(report["thresholds"])
        lengths = {flight["flight"]: flight for flight in report["cells"][0]["flights"]}
        for connection in self.json("anatomy", "--mtu", mtus, *settings)["connections"]:
            mtu = connection["settings"]["mtu"]
            for flight in connection["flights"]:
                name, length = flight["name"], flight["payload_bytes"]
                most, least = counts_at(report, name, mtu, "mtu"), counts_at(report, name, mtu, "mtu_sometimes")
                self.assertLessEqual(length, lengths[name]["bytes"])
                if length >= lengths[name]["least_bytes"]:
                    allowed = {lengths[name]["bytes"]: [most], lengths[name]["least_bytes"]: [least]}.get(length, [least, most])
                    self.assertIn(flight["segments"], allowed, f"{name} of {length} bytes at MTU {mtu}")

    def test_they_equal_a_scan_of_every_mtu(self):
        for group in "x25519", "X25519MLKEM768", "hqc3":
            with self.subTest(group):
                self.check_against_every_mtu("576..1500", "--group", group, "--hello", "openssl")

    def test_with_a_chain_and_a_client_certificate(self):
        settings = "--group", "MLKEM768", "--hello", "browser", "--cert", "mldsa44", "--chain", "2", "--client-cert", "ecdsa-p384"
        self.check_against_every_mtu("1000..1200", *settings)

    def test_the_answer_repeats(self):
        answers = [self.json("thresholds", "--group", "X25519MLKEM768")["thresholds"] for _ in range(3)]
        self.assertEqual(answers[1:], answers[:1] * 2)

    def test_a_varying_signature_gives_both_bounds(self):
        [threshold] = self.json("thresholds", "--group", "x25519")["thresholds"]
        self.assertEqual((threshold["flight"], threshold["mtu"] - threshold["mtu_sometimes"]), ("server", 2))
        [threshold] = self.json("thresholds", "--group", "x25519", "--cert", "ed25519")["thresholds"]
        self.assertIsNone(threshold["mtu_sometimes"])

    def test_the_window_overflows_at_eleven_segments(self):
        thresholds = self.json("thresholds", "--group", "hqc3")["thresholds"]
        costly = [t for t in thresholds if t["extra_round_trips_below"] > t["extra_round_trips"]]
        self.assertEqual([(t["flight"], t["segments"]) for t in costly], [("server", 10)])

    def test_a_middlebox_fails_exactly_where_the_hello_splits(self):
        hybrid = "thresholds", "--group", "X25519MLKEM768", "--hello", "tls13"
        whole = next(t["mtu"] for t in self.json(*hybrid)["thresholds"] if t["segments"] == 1)
        self.assertEqual(self.json(*hybrid, "--middlebox", "reset")["cells"][0]["failing"], [{"from": 576, "to": whole - 1}])
        self.assertNotIn(whole, [t["mtu"] for t in self.json(*hybrid, "--mss-clamp", "1360")["thresholds"]])

    def test_require_segments(self):
        hybrid = "thresholds", "--group", "X25519MLKEM768", "--require-segments"
        self.assertIn("from a browser", self.pqshake(*hybrid, "1", "--hello", "tls13").stderr)
        self.assertIn("needs 2 segments at MTU 1420", self.pqshake(*hybrid, "1", "--mtu", "1420", status=1).stderr)
        self.pqshake(*hybrid, "1", "--hello", "openssl", status=1)
        self.pqshake(*hybrid, "2", "--hello", "openssl")
        self.refused(*hybrid, "0", saying="--require-segments")

    def test_require_round_trips_and_headroom(self):
        small = "thresholds", "--group", "x25519", "--cert", "ed25519"
        [cell] = self.json(*small, "--require-round-trips", "2")["cells"]
        self.assertIn("needs 2 round trips", self.pqshake(*small, "--require-round-trips", "1", status=1).stderr)
        spare_bytes = min(cell["spare_bytes"].values())
        self.pqshake(*small, "--require-headroom", spare_bytes)
        failure = self.pqshake(*small, "--require-headroom", spare_bytes + 1, status=1).stderr
        self.assertIn(f"the server has {spare_bytes} spare bytes", failure)
        self.refused(*small, "--require-headroom", "much", saying="--require-headroom")

    def test_bad_settings_are_refused(self):
        self.refused("thresholds", "--mtu", "100..1500", saying="576")
        self.refused("thresholds", "--loss", "1%", saying="--loss")


if __name__ == "__main__":
    unittest.main()
