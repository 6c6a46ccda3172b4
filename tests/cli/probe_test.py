import json
import subprocess
import unittest

import servers
from private_path import FAR, NEAR, private_path
from support import PQSHAKE, CommandTest


class ProbeTest(CommandTest):
    def probe(self, port, *options, inside=()):
        command = [*inside, PQSHAKE, "probe", f"{FAR if inside else '127.0.0.1'}:{port}", "--json", *map(str, options)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
        found = json.loads(done.stdout)
        self.assertEqual(done.returncode, 0 if found["diagnosis"] == "healthy" else 1)
        found["accepted"] = {row["group"] for row in found["groups"] if row["accepted"]}
        return found

    def serve(self, *options, **keywords):
        return self.enterContext(servers.serve(self.folder, "--cert", "ecdsa-p256", *options, **keywords))["port"]

    def assert_diagnosis(self, found, name):
        self.assertEqual(found["diagnosis"], name, found["evidence"])

    def test_healthy_nginx(self):
        with servers.nginx(self.folder, "ssl_ecdh_curve X25519MLKEM768/X25519:P-384;") as port:
            found = self.probe(port, "--ca", self.folder / "server.pem")
            text = self.pqshake("probe", f"HTTPS://LocalHost:{port}/index.html").stdout
        self.assert_diagnosis(found, "healthy")
        self.assertEqual(found["accepted"], {"X25519MLKEM768", "x25519", "secp384r1"})
        self.assertEqual(found["preferred_group"], "X25519MLKEM768")
        self.assertEqual((found["follows_client_order"], found["retries_for_post_quantum"], found["resumes"]), (False, True, True))
        self.assertEqual((found["chain"]["certificates"], found["chain"]["leaf"], found["chain"]["verified"]), (1, "ecdsa-p256", True))
        self.assertEqual(found["connections"], 1 + (5 + 3) + 6 * 5 + 3 * 8 + 8)
        self.assertIn("not verified: self-signed certificate", text)

    def test_serve_takes_every_group_in_the_clients_order(self):
        found = self.probe(self.serve())
        self.assertLessEqual({"hqc5", "MLKEM512", "ffdhe8192"}, found["accepted"])
        self.assertNotIn("X25519Kyber768Draft00", found["accepted"])
        self.assertEqual((found["follows_client_order"], found["retries_for_post_quantum"]), (True, False))

    def test_a_server_without_a_default_group_refuses_default_clients(self):
        self.assert_diagnosis(self.probe(self.serve("--server-groups", "MLKEM1024")), "default-clients-refused")

    def test_no_post_quantum_group(self):
        for options, accepted in ((), {"x25519", "secp256r1"}), (("-tls1_2",), set()):
            with self.subTest(options), servers.classical_server(self.folder, *options) as port:
                found = self.probe(port)
                self.assert_diagnosis(found, "no-pq")
                self.assertEqual(found["accepted"], accepted)

    def test_a_proxy_that_reads_once(self):
        with servers.proxy_that_reads_once(self.serve()) as port:
            self.assert_diagnosis(self.probe(port), "split-hello-intolerant")

    def test_a_box_that_refuses_large_hellos(self):
        for silently in False, True:
            with self.subTest(silently=silently), servers.box_that_refuses_large_hellos(self.serve(), silently) as port:
                found = self.probe(port, "--timeout", "1s")
                self.assert_diagnosis(found, "large-hello-intolerant")
                self.assertIn("X25519MLKEM768", found["accepted"])

    def test_an_mtu_black_hole(self):
        with private_path(mtu=1400) as inside:
            found = self.probe(self.serve(inside=inside, listen=f"{NEAR}:0"), "--timeout", "1s", inside=inside)
        self.assert_diagnosis(found, "mtu-black-hole")
        self.assertEqual(found["mss"], 1448)
        self.assertIn({"hello": "browser", "bytes": 2003, "segments": 2, "headroom": 2 * 1448 - 2003}, found["hybrid_hellos"])

    def test_a_closed_port(self):
        found = self.probe(servers.free_port())
        self.assert_diagnosis(found, "unreachable")
        self.assertIn("Connection refused", found["evidence"])

    def test_servers_that_never_get_to_tls(self):
        for server, saying in (
            (servers.silent_server(), "no answer to the ClientHello"),
            (servers.trickling_server(), "not whole by the deadline"),
            (servers.talking_server(b"SSH-2.0-\x1b[2Jx\r\n"), "does not speak TLS: it sent 'SSH-2.0-'"),
        ):
            with self.subTest(saying), server as port:
                found = self.probe(port, "--timeout", "0.5s")
                self.assert_diagnosis(found, "inconclusive")
                self.assertIn(saying, found["evidence"])
                self.assertEqual(found["connections"], 5)

    def test_starttls(self):
        port = self.serve("--server-groups", "X25519MLKEM768:x25519")
        for protocol, dialogue in {
            "smtp": [b"", b"220-a\r\n220 b\r\n", b"EHLO pqshake.invalid\r\n", b"250-a\r\n250 STARTTLS\r\n", b"STARTTLS\r\n", b"220 Go\r\n"],
            "IMAP": [b"", b"* OK ready\r\n", b"a STARTTLS\r\n", b"* CAPABILITY x\r\na ok Begin\r\n"],
            "postgres": [b"", b"", (8).to_bytes(4, "big") + (80877103).to_bytes(4, "big"), b"S"],
        }.items():
            with self.subTest(protocol), servers.starttls_server(port, dialogue) as front:
                self.assert_diagnosis(self.probe(front, "--starttls", protocol), "healthy")

    def test_a_servers_text_cannot_drive_the_terminal(self):
        with servers.talking_server(b"554 \x1b]0;title\x07 go away\r\n") as port:
            text = self.pqshake("probe", f"127.0.0.1:{port}", "--starttls", "smtp", status=1).stdout
        self.assertIn("554", text)
        self.assertNotRegex(text, "[\x1b\x07]")

    def test_a_name_that_does_not_resolve(self):
        with private_path() as inside:  # Where no query can leave.
            done = subprocess.run([*inside, PQSHAKE, "probe", "absent.invalid"], capture_output=True, text=True, check=False)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("cannot resolve 'absent.invalid'", done.stderr)

    def test_wrong_usage(self):
        self.refused("probe", saying="host is required")
        self.refused("probe", "127.0.0.1:65536", saying="port")
        self.refused("probe", "127.0.0.1:0", "--starttls", "smpt", saying="did you mean 'smtp'")
        self.refused("probe", "127.0.0.1:0", "--rtt", "50ms", saying="does not apply")
        self.refused("probe", "127.0.0.1:0", "--ca", "absent.pem", saying="absent.pem")


if __name__ == "__main__":
    unittest.main()
