"""Clones, web chains and synthetic algorithms have the sizes that real keys and a stock OpenSSL give."""

import contextlib
import os
import random
import re
import ssl
import subprocess
import unittest

from scenarios import SHORT, remove_last_samples
from servers import DEPS, PROVIDER, await_listener, free_port, running
from support import CommandTest

OPENSSL = DEPS / "openssl/bin/openssl" if (DEPS / "openssl").exists() else "openssl"
ENVIRONMENT = os.environ | {"OPENSSL_CONF": os.devnull}
KEY_OPTIONS = {
    "rsa2048": "rsa:2048 -pkeyopt rsa_keygen_primes:3",
    "rsa3072": "rsa:3072 -pkeyopt rsa_keygen_primes:3 -pkeyopt rsa_keygen_pubexp:3",
    "rsa-pss": "rsa-pss -pkeyopt rsa_keygen_primes:3",
    "p256": "ec -pkeyopt ec_paramgen_curve:P-256",
    "p384": "ec -pkeyopt ec_paramgen_curve:P-384",
    "p521": "ec -pkeyopt ec_paramgen_curve:P-521",
    **{name: name for name in ("ed25519", "ed448", "mldsa44", "mldsa65", "mldsa87")},
}
ML_DSA_44_OID = bytes.fromhex("0609608648016503040311")


class ChainTest(CommandTest):
    def run_openssl(self, arguments):
        options = {"cwd": self.folder, "env": ENVIRONMENT, "input": "", "capture_output": True, "text": True}
        return subprocess.run([OPENSSL, *arguments.split()], check=True, **options).stdout

    def make_chain(self, name, kinds, name_count=1, leaf_options=""):
        """Writes NAME.pem and NAME.key. `kinds` run from the leaf to the root. Returns every certificate's PEM."""
        certificates, issuer = [], ""
        for level, kind in reversed(list(enumerate(kinds))):
            stem = f"{name}-{level}" if level else name
            hosts = ",".join(f"DNS:host{index}.example.test" for index in range(name_count))
            extensions = f"-addext subjectAltName={hosts} {leaf_options}" if level == 0 else ""
            request = f"req -x509 -noenc -newkey {KEY_OPTIONS[kind]} -subj /O=Example/CN={stem} -keyout {stem}.key"
            usage = "-addext basicConstraints=critical,CA:" + ("TRUE" if level else "FALSE")
            certificates.insert(0, self.run_openssl(f"{request} {usage} {extensions} {issuer}"))
            (self.folder / f"{stem}.pem").write_text(certificates[0])
            issuer = f"-CA {stem}.pem -CAkey {stem}.key"
        (self.folder / f"{name}.pem").write_text("".join(certificates[:-1] or certificates))
        return certificates

    def measure_cells(self, *arguments):
        """Makes one handshake in each cell, and returns the exported rows in the order of the cells."""
        group = [] if "--group" in arguments else ["--group", "x25519"]
        self.pqshake("run", *group, *arguments, "--rtt", "50ms", "-n", "1", "-o", "r", "--force")
        rows = sorted(self.rows("r"), key=lambda row: int(row["cell"]))
        self.assertEqual({row["status"] for row in rows}, {"ok"})
        return rows

    def measure_server_bytes(self, *arguments):
        return [int(row["payload_down"]) for row in self.measure_cells(*arguments)]

    @contextlib.contextmanager
    def start_server(self, arguments):
        port = free_port()
        command = [OPENSSL, "s_server", "-accept", f"127.0.0.1:{port}", "-www", *arguments.split()]
        with running(command, cwd=self.folder, env=ENVIRONMENT) as process:
            yield await_listener(process, port)


class CloneTest(ChainTest):
    def test_the_flight_of_a_clone_is_that_of_the_real_key(self):
        generator = random.Random(17)
        values = []
        for index in range(30):
            kinds = generator.choices(list(KEY_OPTIONS), k=generator.randint(1, 4))
            name_count = [1, 200][index] if index < 2 else generator.randint(1, 200)
            is_pss = kinds[1:2] == ["rsa3072"]
            options = "-sha384 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:32" if is_pss else ""
            certificates = self.make_chain(f"c{index}", kinds, name_count, options)
            certificates = certificates[: max(1, len(kinds) - generator.randint(0, 1))]
            generator.shuffle(certificates)
            (self.folder / f"shuffled{index}.pem").write_text("".join(certificates))
            values += [f"c{index}.pem+c{index}.key", f"shuffled{index}.pem"]
        sizes = self.measure_server_bytes("--cert", ",".join(values))
        self.assertEqual(len(sizes), 60)
        differences = [abs(real - clone) for real, clone in zip(sizes[::2], sizes[1::2], strict=True)]
        self.assertLessEqual(max(differences), 8, differences)

    def test_every_form_and_date_gives_the_same_flight(self):
        dates = "-not_before 20200101000000Z -not_after 20210101000000Z"
        leaf, issuer, root = self.make_chain("c", ["ed25519", "p256", "p384"], leaf_options=dates)
        self.run_openssl("crl2pkcs7 -nocrl -certfile c.pem -outform DER -out c.p7c")
        self.run_openssl("pkcs12 -export -nokeys -in c.pem -passout pass: -out c.p12")
        locked_key = self.run_openssl("pkey -in c.key -aes128 -passout pass:secret")
        (self.folder / "c.der").write_bytes(b"".join(map(ssl.PEM_cert_to_DER_cert, (issuer, leaf))))
        (self.folder / "windows.pem").write_text(f"\ufeff{root}issuer:\n{issuer}{leaf}", "utf-8", newline="\r\n")
        (self.folder / "locked.pem").write_text(locked_key + leaf + issuer)
        sizes = self.measure_server_bytes("--cert", "c.pem,c.p7c,c.p12,c.der,windows.pem,locked.pem")
        self.assertEqual(sizes, sizes[:1] * 6)

    def test_rekey_issuers_and_chain_match_chains_that_real_authorities_issued(self):
        certificates = self.make_chain("c", ["p256", "rsa2048", "p384", "rsa2048"])
        for settings, kinds in (
            (["--rekey", "mldsa44"], ["mldsa44"] * 4),
            (["--rekey", "mldsa44", "--issuers", "mldsa65:mldsa87"], ["mldsa44", "mldsa65", "mldsa65", "mldsa87"]),
        ):
            (self.folder / "original.pem").write_text("".join(certificates[:-1]))
            self.make_chain("c", kinds)
            expected = self.measure_server_bytes("--cert", "c.pem+c.key")
            self.assertEqual(self.measure_server_bytes("--cert", "original.pem", *settings), expected)
        entry_bytes = [len(ssl.PEM_cert_to_DER_cert(certificate)) + 5 for certificate in certificates]
        whole, two, one = self.measure_server_bytes("--cert", "original.pem", "--chain", "1,2,leaf")
        self.assertAlmostEqual(whole - two, entry_bytes[2], delta=3)
        self.assertAlmostEqual(two - one, entry_bytes[1], delta=3)
        (self.folder / "rooted.pem").write_text("".join(certificates))
        without_root, with_root = self.measure_server_bytes("--cert", "rooted.pem", "--chain", "1,4")
        self.assertAlmostEqual(with_root - without_root, entry_bytes[3], delta=3)
        self.refused("run", "--cert", "original.pem", "--chain", "4", saying="has only 3")
        self.refused("run", "--cert", "original.pem", "--issuers", ":".join(["ed25519"] * 4), saying="has 3 above")

    def test_rekey_converts_the_timestamps_of_a_chain(self):
        signature = bytes(71)
        timestamp = bytes(43) + bytes([4, 3, 0, len(signature)]) + signature
        timestamps = (len(timestamp).to_bytes(2, "big") + timestamp) * 2
        value = b"\x04\x81" + bytes([len(timestamps) + 2]) + len(timestamps).to_bytes(2, "big") + timestamps
        self.make_chain("c", ["mldsa44"] * 3, leaf_options=f"-addext 1.3.6.1.4.1.11129.2.4.2=DER:{value.hex()}")
        real, clone = self.measure_server_bytes("--cert", "c.pem+c.key,c.pem")
        self.assertEqual(clone, real)
        (rekeyed,) = self.measure_server_bytes("--cert", "c.pem", "--rekey", "mldsa44")
        self.assertAlmostEqual(rekeyed - real, 2 * (2420 - 71), delta=4)

    def test_an_unknown_algorithm_is_modelled_or_named(self):
        def write_with_unknown_algorithm(name, certificates):
            unknown_oid = ML_DSA_44_OID[:-1] + b"\x7f"
            encodings = [ssl.PEM_cert_to_DER_cert(text).replace(ML_DSA_44_OID, unknown_oid) for text in certificates]
            (self.folder / name).write_bytes(b"".join(encodings))

        for kinds in (["mldsa44"] * 3, ["ed25519", "mldsa44", "p256"], ["ed25519", "p256", "mldsa44"]):
            write_with_unknown_algorithm("unknown.der", self.make_chain("c", kinds)[:-1])
            real, clone = self.measure_server_bytes("--cert", "c.pem+c.key,unknown.der")
            self.assertEqual(clone, real, kinds)
        write_with_unknown_algorithm("unknown.der", self.make_chain("c", ["mldsa44", "p256"])[:-1])
        self.refused("run", "--cert", "unknown.der", saying="2.16.840.1.101.3.4.3.127")
        sizes = self.measure_server_bytes("--cert", "unknown.der", "--rekey", "sig-1312-2420,mldsa44")
        self.assertEqual(sizes[0], sizes[1])

    def test_a_file_that_is_not_one_chain_is_refused(self):
        first, second = (self.make_chain(name, ["ed25519"] * 2)[0] for name in "ab")
        (self.folder / "two.pem").write_text(first + second)
        self.run_openssl(
            "req -x509 -noenc -newkey ed25519 -subj /CN=CA -addext keyUsage=keyCertSign -out ca.pem -keyout ca.key"
        )
        self.refused("run", "--cert", "two.pem", saying="more than one leaf")
        self.refused("run", "--cert", "ca.pem", saying="only CA certificates")
        self.make_chain("weak", ["p256"] * 2, leaf_options="-sha1")
        self.refused(
            "run", "--cert", "weak.pem", saying="CN=weak in 'weak.pem' (ecdsa-p256 signed with ecdsa-with-SHA1"
        )
        self.refused("serve", "--cert", "a.pem", "--listen", "0", saying="no private key")

    def test_a_server_without_its_scheme_gets_a_hint(self):
        for value in ("localhost:8443", "127.0.0.1:8443", "pqshake.test"):
            self.refused("run", "--dry-run", "--cert", value, saying="write https://HOST:PORT")

    def test_the_chain_of_a_server_is_cloned_as_sent_and_kept_in_the_results(self):
        _, issuer, root = self.make_chain("c", ["ed25519", "p384", "rsa2048"])
        (self.folder / "extra.pem").write_text(root + issuer)
        (without_root,) = self.measure_server_bytes("--cert", "c.pem+c.key")
        with self.start_server("-cert c.pem -key c.key -cert_chain extra.pem") as port:
            url = f"https://127.0.0.1:{port}"
            self.pqshake("run", *SHORT, "--cert", f"{url}/page", "-o", "fetched")
            self.assertEqual(self.measure_server_bytes("--cert", url, "--chain", "2"), [without_root])
        remove_last_samples(self.folder / "fetched")
        self.pqshake("run", "--continue", "fetched")
        self.pqshake("recheck", "fetched", "--cert", url, "-n", "2")
        expected = without_root + len(ssl.PEM_cert_to_DER_cert(root)) + 5
        self.assertEqual([int(row["payload_down"]) for row in self.rows("fetched")], [expected] * 20)
        self.pqshake("report", "fetched", "-o", "report.html")
        for text in ((self.folder / "report.html").read_text(), self.pqshake("export", "fetched").stdout):
            self.assertFalse(f"127.0.0.1:{port}" in text)
        self.refused("run", "--cert", url, saying=f"cannot fetch the chain of {url}")


class WebChainTest(ChainTest):
    def test_each_addition_has_the_size_that_its_format_gives(self):
        chain = ["--cert", "mldsa44", "--issuers", "ed25519:mldsa65"]
        minimal, web = self.measure_server_bytes(*chain, "--cert-profile", "minimal,web")
        self.assertTrue(400 < web - minimal < 700, web - minimal)
        one, two = self.measure_server_bytes(*chain, "--scts", "1,2")
        self.assertAlmostEqual(two - one, 2 + 47 + 64, delta=4)
        # A public CA's response has 471 bytes with RSA-2048 and a serial number of 16 bytes.
        plain, stapled = self.measure_server_bytes(
            "--cert", "rsa2048", "--cert-profile", "web", "--ocsp-stapling", "off,on"
        )
        self.assertEqual(stapled - plain, 8 + 471)
        ordinary, landmark, standalone = self.measure_server_bytes(
            "--cert", "mldsa44", "--merkle-cert", "none,landmark,standalone"
        )
        self.assertAlmostEqual(landmark - ordinary, 736 - 2420, delta=30)
        self.assertEqual(standalone - landmark, 384 - 736 + 2 * (11 + 2420))
        self.refused("run", "--cert", "sig-32-40000", "--scts", "2", saying="limit of 65535")

    def test_compressed_sizes_are_those_of_a_stock_server(self):
        certificates = self.make_chain("c", ["rsa2048", "mldsa44", "p384"], name_count=60)
        algorithms = re.findall(r"-D(ZLIB|ZSTD|BROTLI)\b", self.run_openssl("version -f"))
        if not algorithms:
            self.refused("run", "--cert-compression", "zlib", saying="built without zlib")
            return
        with self.start_server("-cert c.pem -key c.key -cert_chain c-1.pem -cert_comp") as port:
            trace = self.run_openssl(f"s_client -connect 127.0.0.1:{port} -msg")
        length, code_point = re.search(
            r"\[length (\w+)\], CompressedCertificate\n\s*19 .. .. .. 00 0(.)", trace
        ).groups()
        algorithm = {"1": "zlib", "2": "brotli", "3": "zstd"}[code_point]
        plain_length = 8 + sum(len(ssl.PEM_cert_to_DER_cert(text)) + 5 for text in certificates[:-1])
        plain, real, _, clone = self.measure_server_bytes(
            "--cert", "c.pem+c.key,c.pem", "--cert-compression", f"none,{algorithm}"
        )
        self.assertEqual(plain - real, plain_length - int(length, 16))
        self.assertAlmostEqual(clone, real, delta=30)
        for name in algorithms:
            settings = [
                "--cert",
                "mldsa44",
                "--chain",
                "3",
                "--cert-compression",
                f"none,{name}",
                "--ocsp-stapling",
                "on",
            ]
            plain, compressed = self.measure_server_bytes(*settings)
            self.assertAlmostEqual(compressed / plain, 0.98, delta=0.02, msg=name)


class SyntheticTest(ChainTest):
    def list_connections(self, *arguments):
        group = [] if "--group" in arguments else ["--group", "x25519"]
        connections = self.json("anatomy", *group, *arguments)["connections"]
        self.assertEqual({connection["verdict"] for connection in connections}, {"complete"})
        return connections

    def assert_pairs_are_equal(self, *arguments):
        def get_sizes(flight):
            # Beyond the initial window, the time spent signing decides which writes share a segment.
            return flight["writes"], flight["segments"] if flight["payload_bytes"] < 13000 else None

        sizes = [list(map(get_sizes, connection["flights"])) for connection in self.list_connections(*arguments)]
        self.assertEqual(sizes[::2], sizes[1::2], arguments)

    def test_the_sizes_of_a_real_algorithm_give_its_bytes_and_segments(self):
        groups = (
            "MLKEM768,kem-1184-1088,X25519MLKEM768,x25519_kem-1184-1088,hqc3,kem-4514-8978,p256_hqc1,p256_kem-2241-4433"
        )
        self.assert_pairs_are_equal("--group", groups, "--cert", "ed25519", "--hello", "tls13,openssl,browser")
        self.assert_pairs_are_equal("--group", groups, "--cert", "ed25519", "--mode", "resume")
        kinds = "mldsa44,sig-1312-2420,mldsa87,sig-2592-4627,ed25519,sig-32-64,rsa2048,sig-270-256"
        for hello in ("tls13", "openssl"):
            self.assert_pairs_are_equal("--cert", kinds, "--hello", hello)
        self.assert_pairs_are_equal("--cert", "slhdsa-sha2-128f,sig-32-17088")
        self.assert_pairs_are_equal(
            "--cert", kinds, "--chain", "2", "--cert-profile", "web", "--scts", "2", "--ocsp-stapling", "on"
        )
        self.assert_pairs_are_equal("--cert", "ed25519", "--client-cert", kinds)

    def test_a_size_beyond_tls_is_refused_with_the_limit(self):
        self.refused("run", "--group", "kem-65001-1", saying="65000")
        self.refused("run", "--group", "kem-40000-1+kem-40001-1", saying="65535")
        self.refused("run", "--group", f"kem-1-{2**64 + 1}", saying="65000")
        self.refused("run", "--cert", "sig-1-65536", saying="65535")
        self.refused("run", "--cert", "sig-9000000-1", "--chain", "2", saying="16777215")

    def test_the_bytes_do_not_compress(self):
        if "-DZLIB" not in self.run_openssl("version -f"):
            self.skipTest("OpenSSL was built without zlib")
        plain, compressed = self.measure_server_bytes(
            "--cert", "sig-9000-9000", "--chain", "3", "--cert-compression", "none,zlib"
        )
        self.assertGreater(compressed, 0.99 * plain)

    def test_a_profile_gives_the_cpu_time(self):
        entry = "group = 'kem-9616-9720'\ncert = 'fndsa512'\nclient = ['2ms', '3ms']\nserver = ['7ms', '1ms']\n"
        (self.folder / "p.toml").write_text(f"[[entry]]\n{entry}")
        settings = [
            "--group",
            "kem-9616-9720",
            "--cert",
            "fndsa512",
            "--client-cpu",
            "p.toml",
            "--server-cpu",
            "p.toml",
        ]
        (row,) = self.measure_cells(*settings)
        self.assertEqual((float(row["client_cpu_ms"]), float(row["server_cpu_ms"])), (5, 8))

    def test_the_provider_module_does_not_offer_them(self):
        provider = f"-provider-path {PROVIDER.parent} -provider pqshake -provider default"
        names = self.run_openssl(f"list {provider} -key-managers -kem-algorithms -signature-algorithms -all-tls-groups")
        self.assertIn("hqc1", names)
        self.assertNotRegex(names, r"synthetic|kem-\d+-|fndsa")


if __name__ == "__main__":
    unittest.main()
