"""The provider in the unmodified `openssl` program, over loopback."""

import os
import re
import socket
import struct
import subprocess
import tempfile
import unittest

OPENSSL = os.environ.get("STOCK_OPENSSL", "")
PROVIDERS = ["-provider", "default", "-provider", "pqshake"]
TIMEOUT = 30

# Code point, client share and server share, as oqs-provider 0.12 puts them on the wire. The last group is ours alone.
GROUPS = {
    "hqc1": (0xFE33, 2241, 4433),
    "p256_hqc1": (0xFE34, 2306, 4498),
    "x25519_hqc1": (0xFE35, 2273, 4465),
    "hqc3": (0xFE36, 4514, 8978),
    "p384_hqc3": (0xFE37, 4611, 9075),
    "x448_hqc3": (0xFE38, 4570, 9034),
    "hqc5": (0xFE39, 7237, 14421),
    "p521_hqc5": (0xFE3A, 7370, 14554),
    "p256_mlkem512": (0x2F4B, 865, 833),
    "x25519_mlkem512": (0x2FB6, 832, 800),
    "p384_mlkem768": (0x2F4C, 1281, 1185),
    "x448_mlkem768": (0x2FB7, 1240, 1144),
    "p521_mlkem1024": (0x2F4D, 1701, 1701),
    "x25519_hqc3": (0xFEF3, 4546, 9010),
}

ALERT, HANDSHAKE = 21, 22
FATAL, ILLEGAL_PARAMETER = 2, 47
SUPPORTED_GROUPS, SIGNATURE_ALGORITHMS, SUPPORTED_VERSIONS, KEY_SHARE = 10, 13, 43, 51


def openssl(*arguments, **options):
    return subprocess.run([OPENSSL, *arguments], capture_output=True, text=True, timeout=TIMEOUT, **options)


def u16(value):
    return struct.pack("!H", value)


def prefixed(width, body):
    return len(body).to_bytes(width, "big") + body


def hello_record(kind, fields, extensions):
    listed = b"".join(u16(code) + prefixed(2, body) for code, body in extensions.items())
    message = bytes([kind]) + prefixed(3, u16(0x0303) + bytes(32) + fields + prefixed(2, listed))
    return bytes([HANDSHAKE]) + u16(0x0303) + prefixed(2, message)


def client_hello(code_point, share):
    return hello_record(1, prefixed(1, b"") + prefixed(2, u16(0x1301)) + prefixed(1, b"\0"), {
        SUPPORTED_VERSIONS: prefixed(1, u16(0x0304)),
        SIGNATURE_ALGORITHMS: prefixed(2, u16(0x0403)),
        SUPPORTED_GROUPS: prefixed(2, u16(code_point)),
        KEY_SHARE: prefixed(2, u16(code_point) + prefixed(2, share)),
    })


def server_hello(code_point, share):
    return hello_record(2, prefixed(1, b"") + u16(0x1301) + b"\0", {
        SUPPORTED_VERSIONS: u16(0x0304),
        KEY_SHARE: u16(code_point) + prefixed(2, share),
    })


def read_record(stream):
    kind, _, length = struct.unpack("!BHH", stream.read(5))
    return kind, stream.read(length)


@unittest.skipUnless(os.path.exists(OPENSSL), "the OpenSSL that CMake found has no `openssl` program")
class StockOpenssl(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.certificate, key = f"{folder.name}/certificate.pem", f"{folder.name}/key.pem"
        openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-subj", "/CN=test",
                "-config", os.devnull, "-keyout", key, "-out", cls.certificate, check=True)

        server = subprocess.Popen(
            [OPENSSL, "s_server", *PROVIDERS, "-accept", "127.0.0.1:0", "-cert", cls.certificate, "-key", key, "-www",
             "-tls1_3", "-groups", ":".join(GROUPS)],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        cls.addClassCleanup(server.communicate)
        cls.addClassCleanup(server.kill)
        cls.port = int(next(line for line in server.stdout if line.startswith("ACCEPT")).split(":")[1])

    def answer_to(self, hello):
        with socket.create_connection(("127.0.0.1", self.port), TIMEOUT) as link, link.makefile("rb") as stream:
            link.sendall(hello)
            return read_record(stream)

    def client_meets(self, group, reply):
        """Returns the hello that s_client sends, and the record with which it answers `reply`."""
        with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
                [OPENSSL, "s_client", *PROVIDERS, "-connect", f"127.0.0.1:{listener.getsockname()[1]}", "-tls1_3",
                 "-no_middlebox", "-groups", group],
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as client:
            listener.settimeout(TIMEOUT)
            with listener.accept()[0] as link, link.makefile("rb") as stream:
                link.settimeout(TIMEOUT)
                _, hello = read_record(stream)
                link.sendall(reply)
                answer = read_record(stream)
            self.assertEqual(client.wait(TIMEOUT), 1, "an error, and no crash")
            return hello, answer

    def test_client_and_server_exchange_data_on_every_group(self):
        for group in GROUPS:
            with self.subTest(group):
                client = openssl("s_client", *PROVIDERS, "-connect", f"127.0.0.1:{self.port}", "-groups", group,
                                 "-CAfile", self.certificate, "-verify_return_error", "-ign_eof",
                                 input="GET / HTTP/1.0\r\n\r\n")
                self.assertEqual(client.returncode, 0, client.stderr)
                self.assertIn(f"Negotiated TLS1.3 group: {group}\n", client.stdout)
                self.assertIn("HTTP/1.0 200 ok", client.stdout)

    def test_each_side_sends_the_right_length_and_alerts_on_a_wrong_one(self):
        for group, (code_point, client_bytes, server_bytes) in GROUPS.items():
            with self.subTest(group):
                hello, (kind, alert) = self.client_meets(group, server_hello(code_point, bytes(server_bytes - 1)))
                self.assertEqual((kind, alert[0]), (ALERT, FATAL))
                share = hello.partition(u16(code_point) + u16(client_bytes))[2][:client_bytes]
                self.assertEqual(len(share), client_bytes)

                kind, message = self.answer_to(client_hello(code_point, share))
                self.assertEqual(kind, HANDSHAKE)
                self.assertIn(u16(code_point) + u16(server_bytes), message)
                for wrong in share[:1], share[:-1], share + b"\0":
                    self.assertEqual(self.answer_to(client_hello(code_point, wrong)),
                                     (ALERT, bytes([FATAL, ILLEGAL_PARAMETER])))

    def test_async_mode_is_refused_before_it_overruns_its_stack(self):
        client = openssl("s_client", *PROVIDERS, "-connect", f"127.0.0.1:{self.port}", "-groups", "hqc5", "-async",
                         input="")
        self.assertEqual(client.returncode, 1)
        self.assertIn("HQC cannot run in an asynchronous job", client.stderr)

    def test_list_shows_the_groups_the_revision_and_the_kernel(self):
        listed = openssl("list", *PROVIDERS, "-tls-groups", check=True).stdout
        self.assertLessEqual(set(GROUPS), set(re.split(r"[:\s]", listed)))
        described = openssl("list", *PROVIDERS, "-providers", "-verbose", check=True).stdout
        self.assertRegex(described, r"build info: HQC revision \S+, kernel \S+")

    def test_an_unknown_kernel_is_explained(self):
        result = openssl("list", *PROVIDERS, "-providers", env={**os.environ, "PQSHAKE_HQC_KERNEL": "abacus"})
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r'PQSHAKE_HQC_KERNEL is "abacus".*choose from: .*portable')


if __name__ == "__main__":
    unittest.main()
