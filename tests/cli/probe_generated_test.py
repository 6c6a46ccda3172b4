"""For 200 random servers, `probe` says `healthy` exactly when real clients always get a post-quantum handshake."""

import collections
import concurrent.futures
import contextlib
import dataclasses
import os
import pathlib
import random
import re
import subprocess
import tempfile
import unittest

import probe_servers as mocks
import servers

SERVER_COUNT, CONCURRENCY = 200, 10
SEED = int(os.environ.get("PQSHAKE_SEED", "1"))

# Each value has a weight. The faults are rare enough for about a third of the servers to be healthy.
GROUPS = {
    "X25519MLKEM768/x25519:P-256": 8,
    "X25519MLKEM768:x25519": 4,
    "X25519MLKEM768": 2,
    "SecP256r1MLKEM768:X25519MLKEM768:P-256": 2,
    "x25519:X25519MLKEM768": 2,
    "x25519/X25519MLKEM768": 1,
    "SecP256r1MLKEM768:x25519": 1,
    "MLKEM1024:x25519": 1,
    "MLKEM1024": 1,
    "x25519:P-256": 1,
}
PREFERENCES = {(): 1, ("-serverpref",): 1}
VERSIONS = {(): 20, ("-tls1_3",): 5, ("-tls1_2",): 1}
CERTIFICATES = {("ecdsa",): 6, ("rsa",): 3, ("ecdsa", "mldsa"): 3, ("rsa", "ecdsa"): 1, ("mldsa",): 1}
CLIENT_AUTHENTICATION = {(): 10, ("-verify", "1"): 3, ("-Verify", "1"): 2}
ALPN = {(): 8, ("-alpn", "http/1.1"): 6, ("-alpn", "postgresql"): 1}
PROXIES = {
    "none": 8,
    "one-record": 2,
    "no-retry": 2,
    "concurrency-limit": 2,
    "two-certificates": 2,
    "misroute": 1,
    "size-limit": 1,
    "flaky": 1,
    "wrong-secret": 1,
    "count-limit": 1,
    "classical-back-end": 1,
    "dead-back-end": 1,
}

# s_client with the groups and signature schemes of a browser.
BROWSER_OPTIONS = ["-groups", "*X25519MLKEM768:*x25519:P-256:P-384"]
BROWSER_OPTIONS += ["-sigalgs", "ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256:rsa_pkcs1_sha256"]


@dataclasses.dataclass
class Scenario:
    server_options: list[str]
    certificates: tuple[str, ...]
    proxy: str
    has_client_certificate: bool


def generate_scenario(generator):
    def choose_value(weights):
        return generator.choices(list(weights), list(weights.values()))[0]

    options = ["-groups", choose_value(GROUPS)]
    for weights in PREFERENCES, VERSIONS, CLIENT_AUTHENTICATION, ALPN:
        options += choose_value(weights)
    return Scenario(options, choose_value(CERTIFICATES), choose_value(PROXIES), generator.random() < 0.25)


def start_scenario(stack, directory, scenario):
    def start_backend(*options, certificates=scenario.certificates):
        server = mocks.start_openssl_server(directory, *scenario.server_options, *options, certificates=certificates)
        return stack.enter_context(server)

    port = start_backend()
    proxy_factories = {
        "none": lambda: contextlib.nullcontext(port),
        "one-record": lambda: mocks.start_misrouting_proxy(port, start_backend(certificates=["other"])),
        "no-retry": lambda: mocks.start_no_retry_proxy(port),
        "concurrency-limit": lambda: mocks.start_concurrency_limit_proxy(port, 3),
        "two-certificates": lambda: mocks.start_round_robin_proxy([port, start_backend(certificates=["rsa"])]),
        "misroute": lambda: mocks.start_misrouting_proxy(port, start_backend(certificates=["other"]), 1200),
        "size-limit": lambda: mocks.start_size_limit_proxy(port, 1200),
        "flaky": lambda: mocks.start_size_limit_proxy(port, 1200, period=3),
        "wrong-secret": lambda: mocks.start_ciphertext_corrupting_proxy(port),
        "count-limit": lambda: mocks.start_count_limit_proxy(port, 30),
        "classical-back-end": lambda: mocks.start_round_robin_proxy([port] * 3 + [start_backend("-groups", "x25519")]),
        "dead-back-end": lambda: mocks.start_round_robin_proxy([port] * 3 + [None]),
    }
    return stack.enter_context(proxy_factories[scenario.proxy]())


def is_served_post_quantum(command, directory):
    """Whether the client verifies the certificate, negotiates ML-KEM, and gets a response."""
    request = "GET / HTTP/1.0\r\n\r\n"
    process = subprocess.run(
        command, cwd=directory, input=request, capture_output=True, text=True, timeout=60, check=False
    )
    output = process.stdout + process.stderr
    has_ml_kem = re.search(r"^(Negotiated TLS1.3 group:|\* SSL connection using) .*MLKEM", output, re.MULTILINE)
    return bool(has_ml_kem) and "HTTP/1.0 200" in output


def are_real_clients_served(directory, port, scenario):
    s_client = [servers.peer("bin/openssl"), "s_client", "-connect", f"127.0.0.1:{port}", "-brief", "-ign_eof"]
    s_client += ["-alpn", "h2,http/1.1", "-CAfile", "roots.pem", "-verify_return_error"]
    curl = [
        servers.peer("bin/curl"),
        "-q",
        "-sv",
        "--noproxy",
        "*",
        "--cacert",
        "roots.pem",
        f"https://127.0.0.1:{port}/",
    ]
    if scenario.has_client_certificate:
        s_client += ["-cert", "ecdsa.pem", "-key", "ecdsa.key"]
        curl += ["--cert", "ecdsa.pem", "--key", "ecdsa.key"]
    # Four consecutive connections reach every back end, and each client meets both of two.
    return all(
        is_served_post_quantum(command, directory) for command in [s_client, curl, s_client + BROWSER_OPTIONS] * 2
    )


def run_scenario(directory, scenario):
    """Returns the report of `probe`, and whether real clients are served afterwards."""
    options = ["--ca", directory / "roots.pem", "--timeout", "20s"]
    if scenario.has_client_certificate:
        options += ["--client-cert", f"{directory}/ecdsa.pem+{directory}/ecdsa.key"]
    with contextlib.ExitStack() as stack:
        port = start_scenario(stack, directory, scenario)
        return mocks.run_probe(f"127.0.0.1:{port}", *options), are_real_clients_served(directory, port, scenario)


class GeneratedServerTest(unittest.TestCase):
    def test_healthy_exactly_when_real_clients_are_served(self):
        directory = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        mocks.create_certificates(directory)
        generator = random.Random(SEED)
        scenarios = [generate_scenario(generator) for _ in range(SERVER_COUNT)]
        with concurrent.futures.ThreadPoolExecutor(CONCURRENCY) as pool:
            results = list(pool.map(lambda scenario: run_scenario(directory, scenario), scenarios))

        for scenario, (report, is_served) in zip(scenarios, results, strict=True):
            with self.subTest(scenario):
                self.assertEqual(report["diagnosis"] == "healthy", is_served, report["evidence"])
                if scenario.proxy not in ("misroute", "size-limit", "flaky"):
                    self.assertNotRegex(report["diagnosis"], "intolerant|black-hole", report["evidence"])
        diagnosis_counts = collections.Counter(report["diagnosis"] for report, _ in results)
        print(dict(diagnosis_counts), "at most", max(report["connections"] for report, _ in results), "connections")
        self.assertTrue(SERVER_COUNT / 5 < diagnosis_counts["healthy"] < SERVER_COUNT * 4 / 5, diagnosis_counts)


if __name__ == "__main__":
    unittest.main()
