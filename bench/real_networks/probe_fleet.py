#!/usr/bin/env python3
"""Times `probe` on 200 nginx servers on loopback, and checks each diagnosis. Arguments select fleets by name."""

import collections
import contextlib
import json
import os
import pathlib
import resource
import socket
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
PQSHAKE = os.environ.get("PQSHAKE", str(ROOT / "build/release/bin/pqshake"))
PEERS = ROOT / "build/deps/peers"
HOST_COUNT = 200
# The kinds of server repeat in this order.
FLEETS = {
    "ports": ["healthy"],
    "virtual-hosts": ["virtual"],
    "mixed": ["healthy"] * 5 + ["classical"] * 2 + ["closed", "silent", "silent"],
}
EXPECTED_DIAGNOSES = {
    "healthy": "healthy",
    "virtual": "healthy",
    "classical": "no-pq",
    "closed": "unreachable",
    "silent": "inconclusive",
}


def write_nginx_configuration(directory: pathlib.Path, server_blocks: list[str]) -> pathlib.Path:
    command = "req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=fleet"
    files = ["-out", f"{directory}/server.pem", "-keyout", f"{directory}/server.key"]
    subprocess.run([PEERS / "bin/openssl", *command.split(), *files], check=True, capture_output=True)
    temporary_paths = " ".join(
        f"{kind}_temp_path {directory};" for kind in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    )
    path = directory / "nginx.conf"
    path.write_text(
        f"""daemon off; master_process off; user root; pid {directory}/nginx.pid; events {{}}
        http {{ access_log off; {temporary_paths} server_names_hash_max_size 4096;
          ssl_certificate {directory}/server.pem; ssl_certificate_key {directory}/server.key;
          {" ".join(server_blocks)} }}"""
    )
    return path


def measure_fleet(name: str, directory: pathlib.Path, stack: contextlib.ExitStack) -> None:
    kinds = [FLEETS[name][index % len(FLEETS[name])] for index in range(HOST_COUNT)]
    listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in kinds]
    ports = [listener.getsockname()[1] for listener in listeners]
    hosts, server_blocks = [], []
    for index, kind in enumerate(kinds):
        if kind != "silent":
            listeners[index].close()
        port = ports[0] if kind == "virtual" else ports[index]
        hosts.append(f"site{index}.test:{port}")
        if kind not in ("closed", "silent"):
            groups = "ssl_ecdh_curve X25519:P-256;" if kind == "classical" else ""
            server_blocks.append(f"server {{ listen 127.0.0.1:{port} ssl; server_name site{index}.test; {groups} }}")
    (directory / "hosts.txt").write_text("\n".join(hosts))
    (directory / "hosts").write_text("".join(f"127.0.0.1 site{index}.test\n" for index in range(HOST_COUNT)))
    configuration = write_nginx_configuration(directory, server_blocks)
    nginx = stack.enter_context(subprocess.Popen([PEERS / "sbin/nginx", "-e", "stderr", "-c", configuration]))
    stack.callback(nginx.terminate)
    while not (directory / "nginx.pid").exists() and nginx.poll() is None:
        time.sleep(0.05)

    mount_hosts = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', str(directory / "hosts")]
    command = [*mount_hosts, PQSHAKE, "probe", "--json", "--hosts-file", str(directory / "hosts.txt")]
    start_time, start_cpu = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    reports = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["hosts"]
    elapsed, cpu = time.monotonic() - start_time, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_cpu
    unexpected = collections.Counter(
        (kind, report["diagnosis"], *report["remarks"])
        for kind, report in zip(kinds, reports, strict=True)
        if report["diagnosis"] != EXPECTED_DIAGNOSES[kind] or report["remarks"]
    )
    connection_count = sum(report["connections"] for report in reports)
    print(
        f"{name}: {elapsed:.1f} s, {cpu:.1f} s of CPU, {connection_count} connections, unexpected: {dict(unexpected)}"
    )


for fleet_name in sys.argv[1:] or FLEETS:
    with tempfile.TemporaryDirectory() as temporary_directory, contextlib.ExitStack() as exit_stack:
        measure_fleet(fleet_name, pathlib.Path(temporary_directory), exit_stack)
