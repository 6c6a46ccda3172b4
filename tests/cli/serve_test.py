import contextlib
import os
import pathlib
import random
import re
import resource
import signal
import socket
import ssl
import subprocess
import unittest

import servers
from private_path import private_path
from support import SANITIZED, CommandTest

HYBRID = "group: X25519MLKEM768\n"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout


class ServeTest(CommandTest):
    def serve(self, *options, **keywords):
        server = self.enterContext(servers.serve(self.folder, *options, **keywords))
        self.port, self.roots = server["port"], self.folder / server["ca"]
        return server

    def fetch(self, path, name="localhost"):
        """Through Python's own TLS."""
        context = ssl.create_default_context(cafile=self.roots)
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # The default from Python 3.13 on.
        with context.wrap_socket(socket.create_connection(("127.0.0.1", self.port), 20), server_hostname=name) as tls:
            tls.sendall(f"GET {path} HTTP/1.1\r\n\r\n".encode())
            return tls.makefile("rb").read().split(b"\r\n\r\n", 1)

    def test_listens_on_loopback_and_stops_on_ctrl_c(self):
        server = self.serve("--cert", "ecdsa-p256")
        self.assertEqual(server["address"], "127.0.0.1")
        self.assertEqual(len(self.fetch("/?bytes=10485760")[1]), 10485760)
        self.assertIn(b" 400 ", self.fetch("/?bytes=10485761")[0])
        server["process"].send_signal(signal.SIGINT)
        self.assertEqual(server["process"].wait(20), 0)
        self.assertIn("2 handshakes", server["process"].stderr.read())

    def test_curl_gets_the_certificate_that_it_names_or_can_verify(self):
        self.serve()

        def curl(name, *options):
            command = [servers.peer("bin/curl"), "-q", "--noproxy", "*", "--cacert", self.roots, "--verbose", "--stderr", "-"]
            return output_of(*command, "--resolve", f"{name}:{self.port}:127.0.0.1", *options, f"https://{name}:{self.port}/")

        self.assertRegex(curl("localhost"), f"(?s)ecdsa-p256 CA.*{HYBRID}")
        self.assertIn("ecdsa-p384 CA", curl("ecdsa-p384.pqshake.test"))
        self.assertIn("mldsa87 CA", curl("localhost", "--sigalgs", "mldsa87"))

    def test_go_completes_and_resumes(self):
        self.serve()
        pages = output_of(servers.go_peer(self.folder), "client", f"127.0.0.1:{self.port}", self.roots)
        self.assertEqual(re.findall(HYBRID + "resumed: (.*)", pages), ["false", "true"])

    def test_chromium_completes(self):
        with private_path() as inside:
            self.serve(inside=inside)
            page = output_of(*inside, *servers.chromium_command(self.folder), f"https://127.0.0.1:{self.port}/")
        self.assertIn(HYBRID, page)

    def test_survives_garbage_and_idle_connections(self):
        process = self.serve("--cert", "ecdsa-p256")["process"]
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        chance = random.Random(1)
        for i in range(min(3000, most_files - 100)):
            idle = self.enterContext(socket.create_connection(("127.0.0.1", self.port), 20))
            opening = [b"", b"\x16\x03\x01\x02\x00\x01", b"\x16\x03\x01\x00\x40\x01\x00\x00\x3c", b"", b""][i % 5]
            with contextlib.suppress(OSError):
                idle.sendall(opening + chance.randbytes(60 if i % 5 in (2, 3) else 0))

        self.assertIn(b"resumed: false", self.fetch("/")[1])
        self.assertLess(len(os.listdir(f"/proc/{process.pid}/fd")), 2100)
        if not SANITIZED:
            peak_kb = int(re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text())[1])
            self.assertLess(peak_kb, 200_000)

    def test_answers_in_full_a_client_that_has_shut_its_side(self):
        self.serve("--cert", "ecdsa-p256")
        context = ssl.create_default_context(cafile=self.roots)
        with context.wrap_socket(socket.create_connection(("127.0.0.1", self.port), 20), server_hostname="localhost") as tls:
            tls.sendall(b"GET /?bytes=1000000 HTTP/1.1\r\n\r\n")
            socket.socket.shutdown(tls, socket.SHUT_WR)
            self.assertEqual(len(tls.makefile("rb").read().split(b"\r\n\r\n", 1)[1]), 1000000)

    def test_replaces_only_its_own_roots(self):
        for _ in range(2):
            self.serve("--cert", "ed25519", "-o", "roots.pem")
            self.fetch("/")
        self.assertNotIn("PRIVATE", self.roots.read_text())
        (self.folder / "mine.pem").write_text("mine")
        self.refused("serve", "--listen", "0", "--cert", "ed25519", "-o", "mine.pem", saying="--force")
        self.assertEqual((self.folder / "mine.pem").read_text(), "mine")

    def test_a_port_in_use(self):
        self.serve("--cert", "ed25519")
        self.assertIn("Address already in use", self.pqshake("serve", "--listen", self.port, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
