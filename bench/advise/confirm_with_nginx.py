#!/usr/bin/env python3
"""Times `advise` on three chains, and measures its best mitigation and its recommendation again with nginx and curl.

The post-quantum chain that nginx serves comes from stock OpenSSL, not from pqshake's clone.
Usage: confirm_with_nginx.py PQSHAKE PEERS_BIN_DIRECTORY
"""

import dataclasses
import json
import pathlib
import subprocess
import sys
import tempfile
import time
from typing import Any

PQSHAKE, PEERS = (pathlib.Path(argument).resolve() for argument in sys.argv[1:3])
SAMPLE_COUNT = 7
MAX_ERROR_SHARE = 0.10
NGINX_CONFIGURATION = """daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {}
http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .; keepalive_timeout 0;
  server { listen 443 ssl; ssl_certificate %s; ssl_certificate_key leaf.key; ssl_session_cache shared:SSL:1m;
           return 200; } }
"""


@dataclasses.dataclass(frozen=True)
class Case:
    key_type: str
    name_count: int
    sends_root: bool
    rekey: str
    path_flags: tuple[str, ...]


CASES = (
    Case("rsa:2048", 3, True, "mldsa44", ("--rtt", "60ms")),
    Case("ed25519", 100, False, "mldsa65", ("--rtt", "100ms", "--rate", "20Mbit")),
    Case("rsa:3072", 1, True, "mldsa87", ("--rtt", "200ms", "--rate", "2Mbit")),
)


def run_command(directory: pathlib.Path, *arguments: object) -> str:
    return subprocess.run(list(map(str, arguments)), cwd=directory, check=True, capture_output=True, text=True).stdout


def write_chain(directory: pathlib.Path, key_type: str, case: Case) -> None:
    """Writes root.pem, leaf.key, chain.pem, and short.pem, which lacks the last certificate of the chain."""
    directory.mkdir()
    names = ",".join(["DNS:pqshake.test"] + [f"DNS:host{index}.example.org" for index in range(1, case.name_count)])
    signer: list[str] = []
    for name in ("root", "issuer", "leaf"):
        extensions = ["-addext", f"subjectAltName={names}"] if name == "leaf" else []
        request = ["req", "-x509", "-noenc", "-newkey", key_type, "-subj", f"/CN={name}", *signer, *extensions]
        run_command(directory, PEERS / "openssl", *request, "-keyout", f"{name}.key", "-out", f"{name}.pem")
        signer = ["-CA", f"{name}.pem", "-CAkey", f"{name}.key"]
    sent = [(directory / f"{name}.pem").read_text() for name in ("leaf", "issuer", "root")[: 2 + case.sends_root]]
    (directory / "chain.pem").write_text("".join(sent))
    (directory / "short.pem").write_text("".join(sent[:-1]))


def measure_nginx(directory: pathlib.Path, case: Case, command: str) -> float:
    """Returns the median of curl's second connection, with what the `run` line `command` changes."""
    words = command.split()
    flags = dict(zip(words[2::2], words[3::2], strict=True))
    if flags["--rekey"] != case.rekey or {"--cert-compression", "--merkle-cert"} & flags.keys():
        raise SystemExit(f"this nginx cannot repeat: {command}")
    is_shortened = flags.get("--chain") == ("2" if case.sends_root else "leaf")
    (directory / "nginx.conf").write_text(NGINX_CONFIGURATION % ("short.pem" if is_shortened else "chain.pem"))
    session_flag = "--sessionid" if flags.get("--mode") == "resume" else "--no-sessionid"
    output = run_command(
        directory,
        *(PQSHAKE, "exec", *case.path_flags, "--initcwnd", flags.get("--initcwnd", 10), "--connection", 2),
        *("-n", SAMPLE_COUNT, "-o", "exec.sqlite", "--force", "--json"),
        *("--server", f"{PEERS}/../sbin/nginx -e stderr -p . -c nginx.conf"),
        *("--client", f"{PEERS}/curl -sS --cacert root.pem {session_flag} https://{{host}}/ https://{{host}}/"),
    )
    return float(json.loads(output)["cells"][0]["p50_ms"])


def confirm_case(directory: pathlib.Path, case: Case) -> bool:
    write_chain(directory / "today", case.key_type, case)
    write_chain(directory / "rekeyed", f"ML-DSA-{case.rekey[-2:]}", case)
    start = time.monotonic()
    flags = ("--cert", "today/chain.pem", "--rekey", case.rekey, *case.path_flags, "--json")
    advice: dict[str, Any] = json.loads(run_command(directory, PQSHAKE, "advise", *flags))
    print(f"{case}: advise took {time.monotonic() - start:.1f} s")
    base_ms = measure_nginx(directory / "rekeyed", case, advice["scenarios"][-1]["command"])
    is_confirmed = True
    for mitigation in advice["mitigations"]:
        if mitigation["name"] in (advice["mitigations"][0]["name"], advice["recommendation"]):
            expected_ms = mitigation["gain"]["p50_ms"]["value"]
            measured_ms = base_ms - measure_nginx(directory / "rekeyed", case, mitigation["command"])
            error_share = expected_ms / measured_ms - 1
            print(f"  {mitigation['name']}: advise {expected_ms:.1f} ms, nginx {measured_ms:.1f}, {error_share:+.1%}")
            is_confirmed &= abs(error_share) <= MAX_ERROR_SHARE
    return is_confirmed


def main() -> int:
    verdicts = []
    for case in CASES:
        with tempfile.TemporaryDirectory() as directory:
            verdicts.append(confirm_case(pathlib.Path(directory), case))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
