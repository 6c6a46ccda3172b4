"""`exec` and `explain` on programs whose waits, later exchanges and errors are known by construction."""

import json
import sys
import unittest

import servers
from chains import make_chain
from servers import shell_text
from support import CommandTest

RTT_MS = 200

# Writes the last record of its certificate flight separately, `pause` seconds after the others.
SPLIT_PEER = """
import socket, ssl, sys, time
role, nodelay, pause = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
is_server = role == "server"
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname = False
context.verify_mode = ssl.CERT_OPTIONAL if is_server else ssl.CERT_NONE
context.load_verify_locations("root.pem")
context.load_cert_chain("c.pem", "k.pem")

def send_flight(connection, data):
    offset = last_offset = 0
    while offset < len(data):
        last_offset, offset = offset, offset + 5 + int.from_bytes(data[offset + 3:offset + 5], "big")
    if len(data) > 600 and last_offset:
        connection.sendall(data[:last_offset])
        time.sleep(pause)
        data = data[last_offset:]
    connection.sendall(data)

def run_handshake(connection):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, nodelay)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = context.wrap_bio(incoming, outgoing, server_side=is_server)
    while True:
        try:
            session.do_handshake()
            break
        except ssl.SSLWantReadError:
            send_flight(connection, outgoing.read())
            data = connection.recv(65536)
            incoming.write(data) if data else incoming.write_eof()
    send_flight(connection, outgoing.read())
    connection.recv(1)

if is_server:
    listener = socket.create_server(("0.0.0.0", 443))
    while True:
        with listener.accept()[0] as connection:
            try:
                run_handshake(connection)
            except OSError:
                pass
run_handshake(socket.create_connection(("pqshake.test", 443)))
"""

# Answers one request: directly, after asking for a certificate, or inside a tunnel.
HTTP_SERVER = """
import socket, ssl, sys
mode = sys.argv[1]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")
context.load_verify_locations("server.pem")
if mode == "authenticate":
    context.verify_mode, context.post_handshake_auth = ssl.CERT_REQUIRED, True
RESPONSE = b"HTTP/1.0 200 OK\\r\\nContent-Length: 3\\r\\n\\r\\nok\\n"

def serve_tunnel(stream):
    stream.sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = context.wrap_bio(incoming, outgoing, server_side=True)
    while data := stream.recv(65536):
        incoming.write(data)
        try:
            if session.read():
                session.write(RESPONSE)
        except ssl.SSLWantReadError:
            pass
        stream.sendall(outgoing.read())

def request_certificate(stream):
    stream.verify_client_post_handshake()
    stream.do_handshake()
    stream.settimeout(0.02)
    while True:
        try:
            stream.recv(1)
        except TimeoutError:
            pass
        try:
            if stream.getpeercert():
                return
        except ValueError:
            pass

listener = socket.create_server(("0.0.0.0", 443))
while True:
    try:
        with context.wrap_socket(listener.accept()[0], server_side=True) as stream:
            stream.recv(4096)
            if mode == "authenticate":
                request_certificate(stream)
            serve_tunnel(stream) if mode == "tunnel" else stream.sendall(RESPONSE)
    except OSError:
        pass
"""

S_SERVER = "openssl s_server -www -accept {port} -cert server.pem -key server.key"
S_CLIENT = "openssl s_client -connect {host}:{port}"


class ExecCausesTest(CommandTest):
    def setUp(self):
        super().setUp()
        servers.certificate(self.folder)
        (self.folder / "peer.py").write_text(SPLIT_PEER)
        (self.folder / "http_server.py").write_text(HTTP_SERVER)

    def run_exec(self, server, client, *flags, status=0):
        programs = ["--server", server, "--client", client]
        return self.pqshake("exec", *programs, "-n", 1, "-o", "r.sqlite", "--force", *flags, status=status)

    def measure_causes(self, *flags, server=(1, 0), client=(1, 0)):
        """`server` and `client` are each a value of TCP_NODELAY and a pause in seconds."""
        commands = [
            shell_text(sys.executable, "peer.py", *words) for words in (("server", *server), ("client", *client))
        ]
        self.run_exec(*commands, "--rtt", f"{RTT_MS}ms", *flags)
        (row,) = self.rows("r.sqlite")
        causes = self.json("explain", "r.sqlite", "--sample", row["id"])["causes"]
        self.assertAlmostEqual(sum(causes.values()), float(row["total_ms"]), delta=0.01)
        return {key: causes.get(key, 0) for key in ("delayed_ack_or_nagle", "window_stall", "client_cpu", "server_cpu")}

    def test_nagle_is_neither_cpu_nor_window_stall(self):
        make_chain(self.folder)
        for side in "server", "client":
            with self.subTest(side):
                causes = self.measure_causes(**{side: (0, 0)})
                self.assertGreater(causes["delayed_ack_or_nagle"], RTT_MS / 2)
                self.assertEqual(causes["window_stall"], 0)

    def test_full_window_is_a_stall_with_nagle_on(self):
        make_chain(self.folder, name_count=120)
        causes = self.measure_causes("--initcwnd", 2, server=(0, 0), client=(0, 0))
        self.assertGreater(causes["window_stall"], RTT_MS / 2)

    def test_pause_that_outlasts_the_ack_is_cpu(self):
        make_chain(self.folder)
        causes = self.measure_causes(server=(0, 0.4), client=(0, 0.4))
        self.assertGreaterEqual(min(causes["server_cpu"], causes["client_cpu"]), 399)
        self.assertEqual((causes["delayed_ack_or_nagle"], causes["window_stall"]), (0, 0))

    def test_pause_before_a_held_write_is_cpu(self):
        make_chain(self.folder)
        causes = self.measure_causes(client=(0, 0.05))
        self.assertGreaterEqual(causes["client_cpu"], 49)
        self.assertGreater(causes["delayed_ack_or_nagle"], 0)

    def collect_remarks(self, server, client):
        remarks = json.loads(self.run_exec(server, client, "--rtt", "20ms", "--json").stdout)["remarks"]
        return {remark["code"]: remark for remark in remarks}

    def make_curl_command(self, *flags):
        return shell_text(servers.peer("bin/curl"), "-q", "-sS", "--cacert", "server.pem", *flags, "https://{host}/")

    def test_request_and_response_get_no_remark(self):
        nginx = shell_text(*servers.nginx_command(self.folder, 443, "http2 on;"))
        self.assertEqual(self.collect_remarks(nginx, self.make_curl_command()), {})
        request = "printf 'GET / HTTP/1.0\\r\\n\\r\\n'"
        self.assertEqual(self.collect_remarks(S_SERVER, f"(sleep 0.2; {request}) | {S_CLIENT} -ign_eof"), {})

    def test_tunnel_gets_a_remark(self):
        server = shell_text(sys.executable, "http_server.py", "tunnel")
        client = self.make_curl_command("--proxy", "https://{host}:443", "--proxy-cacert", "server.pem")
        remarks = self.collect_remarks(server, client)
        self.assertEqual(list(remarks), ["tunneled-handshake"])
        self.assertEqual(remarks["tunneled-handshake"]["round_trips"], 3)
        self.assertGreaterEqual(remarks["tunneled-handshake"]["end_ms"], 100)
        self.assertIn("More TLS followed", self.run_exec(server, client).stdout)

    def test_late_client_certificate_gets_a_remark(self):
        server = shell_text(sys.executable, "http_server.py", "authenticate")
        client = self.make_curl_command("--cert", "server.pem", "--key", "server.key")
        self.assertEqual(list(self.collect_remarks(server, client)), ["post-handshake-authentication"])

    def test_renegotiation_gets_a_remark(self):
        server = f"{S_SERVER.replace('-www', '')} -tls1_2 -client_renegotiation"
        self.assertEqual(list(self.collect_remarks(server, f"(echo R; sleep 1) | {S_CLIENT}")), ["renegotiation"])

    def test_further_connections_get_a_remark(self):
        remarks = self.collect_remarks(S_SERVER, "; ".join([S_CLIENT] * 3))
        self.assertEqual(remarks["further-connections"]["later_connections"], 2)

    def test_close_notify_of_a_server_without_tickets_is_no_rejection(self):
        server = f"{S_SERVER} -CAfile server.pem -Verify 1 -verify_return_error -num_tickets 0"
        client = f"sleep 0.5 | {S_CLIENT} -cert server.pem -key server.key"
        self.run_exec(server, client, "--rtt", "20ms")
        self.assertEqual(self.rows("r.sqlite")[0]["status"], "ok")
        self.run_exec(server, f"sleep 0.5 | {S_CLIENT}; true", "--rtt", "20ms", status=1)
        self.assertIn("certificate with an alert", self.rows("r.sqlite")[0]["reason"])

    def test_failure_keeps_its_cause_and_shares_no_name(self):
        client = shell_text(servers.peer("bin/curl"), "-q", "--cacert", "server.pem", "https://{host}/marker-path")
        result = self.run_exec(S_SERVER, client, "--host", "marker-name.test", status=1)
        self.assertRegex(result.stderr, r"\| curl: \(60\) .*marker-name")
        self.assertNotIn("More details", result.stderr)
        self.assertIn("curl error 60", self.rows("r.sqlite")[0]["reason"])
        self.assertNotIn("marker", self.pqshake("export", "r.sqlite").stdout)


if __name__ == "__main__":
    unittest.main()
