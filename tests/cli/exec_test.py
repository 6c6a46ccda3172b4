import contextlib
import fcntl
import json
import signal
import sqlite3
import sys
import time
import unittest

import servers
from servers import shell_text
from support import PQSHAKE, CommandTest, outcomes

HYBRID = "X25519MLKEM768"
SERVER = "openssl s_server -www -accept {port} -cert server.pem -key server.key -groups X25519:P-256"
CLIENT = "openssl s_client -connect {host}:{port} -CAfile server.pem -verify_return_error -groups X25519"


class ExecTest(CommandTest):
    def setUp(self):
        super().setUp()
        servers.certificate(self.folder)

    def measure(self, *settings, server=SERVER, client=CLIENT, samples=2, status=0):
        """The samples. `self.printed` is the JSON, and `self.said` the rest."""
        programs = ["--server", server, "--client", client]
        done = self.pqshake("exec", *programs, "-n", samples, *settings, "-o", "r.sqlite", "--force", "--json", status=status)
        self.printed, self.said = json.loads(done.stdout), done.stderr
        return self.rows("r.sqlite")

    def nginx(self):
        return shell_text(*servers.nginx_command(self.folder, 443))

    def curl(self):
        return shell_text(servers.peer("bin/curl"), "-q", "-sS", "--cacert", "server.pem", "https://{host}/")

    def test_curl_and_nginx_take_two_round_trips_however_slowly_they_start(self):
        rows = self.measure("--rtt", "50ms", "--pcap", "one.pcapng", server=self.nginx(), client=f"sleep 1; {self.curl()}")
        self.assertEqual(outcomes(rows, "status", "exit_status", "negotiated_group", "resumed"), {("ok", "0", HYBRID, "0")})
        self.assertEqual(outcomes(rows, "group", "cert", "client_cpu_ms"), {("", "", "")})
        for row in rows:
            self.assertGreaterEqual(min(float(row["tcp_ms"]), float(row["tls_ms"])), 50)
            self.assertGreaterEqual(float(row["server_ms"]) - float(row["total_ms"]), 24.99)
            self.assertLess(float(row["total_ms"]), 1000)
        self.assertEqual(self.json("inspect", "one.pcapng")["connections"][0]["client_hello"], self.printed["connections"][0]["client_hello"])

    def test_a_server_that_takes_one_client_at_a_time_is_free_for_the_next(self):
        # The black hole swallows the client's last data, and so its FIN, until TCP has backed off for seconds.
        client = f"(head -c 5000 /dev/zero; sleep 3.1) | {CLIENT}"
        rows = self.measure("--path-mtu", "1400", "--timeout", "1s", "--linger", "10s", client=client)
        self.assertEqual([row["status"] for row in rows], ["ok", "ok"])

    def test_explain_and_report_tell_what_the_wire_shows(self):
        rows = self.measure("--rtt", "20ms")
        causes = self.json("explain", "r.sqlite", "--sample", rows[0]["id"])["causes"]
        self.assertAlmostEqual(sum(causes.values()), float(rows[0]["total_ms"]), delta=0.01)
        self.assertGreaterEqual(causes["propagation"], 39.99)
        self.assertIn("ClientHello", self.pqshake("explain", "r.sqlite", "--sample", rows[0]["id"]).stdout)
        self.pqshake("report", "r.sqlite", "-o", "r.html")
        self.assertIn("Table: bytes by layer", (self.folder / "r.html").read_text())

    def test_chromiums_hello_takes_two_segments(self):
        client = shell_text(*servers.chromium_command(self.folder), "https://{host}/")
        rows = self.measure("--linger", "0", "--startup", "90s", server=self.nginx(), client=client, samples=1)
        self.assertEqual(outcomes(rows, "status", "negotiated_group"), {("ok", HYBRID)})
        self.assertEqual(self.printed["connections"][0]["client_hello"]["segments"], 2)

    def test_gos_second_connection_resumes(self):
        go = servers.go_peer(self.folder)
        server = shell_text(PQSHAKE, "serve", "--listen", "0.0.0.0:4433", "--cert", "server.pem+server.key")
        for connection, resumed in (1, "0"), (2, "1"):
            rows = self.measure("--connection", connection, server=server, client=shell_text(go, "client", "{host}:{port}", "server.pem"))
            self.assertEqual(outcomes(rows, "status", "negotiated_group", "resumed"), {("ok", HYBRID, resumed)})

    def test_a_retry_and_tls_1_2_each_add_a_round_trip(self):
        for server, client, retry in (f"{SERVER} -groups P-256", f"{CLIENT}:P-256", "1"), (f"{SERVER} -tls1_2", f"{CLIENT}:P-256", "0"):
            rows = self.measure("--rtt", "30ms", server=server, client=client)
            self.assertEqual(outcomes(rows, "status", "hello_retry"), {("ok", retry)})
            self.assertGreaterEqual(min(float(row["total_ms"]) for row in rows), 90)

    def test_each_cell_has_its_own_path(self):
        rows = self.measure("--ip", "4,6", "--mtu", "1280,1500", "--rtt", "0,20ms", samples=1)
        self.assertEqual(outcomes(rows, "status"), {("ok",)})
        self.assertEqual(len(self.printed["connections"]), 8)
        with contextlib.closing(sqlite3.connect(self.folder / "r.sqlite")) as file:
            anatomy = json.loads(file.execute("SELECT json FROM documents WHERE name = 'anatomy'").fetchone()[0])
        self.assertEqual(len(anatomy["of_cells"]), 4)  # The delay changes no byte.
        self.assertGreaterEqual(min(float(row["total_ms"]) for row in rows if float(row["rtt_ms"]) > 0), 40)

    def test_a_black_hole_is_a_time_out_and_its_icmp_cures_it_every_time(self):
        path = ["--path-mtu", "1280", "--icmp", "on,off", "--timeout", "1s"]
        rows = self.measure(*path, server=self.nginx(), client=self.curl())
        self.assertEqual(outcomes(rows, "icmp", "status"), {("1", "ok"), ("0", "timeout")})
        self.assertTrue(all(int(row["drops_up"]) > 0 for row in rows))

    def test_a_client_that_fails_after_a_good_handshake_is_no_success(self):
        rows = self.measure(client=f"{CLIENT}; printf 'bad \\033[2J page'; exit 7", status=1)
        self.assertEqual(outcomes(rows, "status", "exit_status"), {("failed", "7")})
        self.assertIsNone(self.printed["cells"][0]["p50_ms"])
        self.assertRegex(self.said, "bad .* page")
        self.assertNotIn("\x1b", self.said)

    def test_a_failed_handshake_is_no_success_although_the_client_says_so(self):
        servers.certificate(self.folder, "other")
        demanding = f"{SERVER} -Verify 1 -verify_return_error -CAfile server.pem"
        for why, server, client in (
            ("no common group", SERVER, f"{CLIENT} -groups P-384"),
            ("untrusted server", SERVER, f"{CLIENT} -CAfile other.pem"),
            ("no client certificate", demanding, f"{CLIENT} -ign_eof"),
            ("untrusted client", demanding, f"{CLIENT} -ign_eof -cert other.pem -key other.key"),
        ):
            with self.subTest(why):
                rows = self.measure("--rtt", "10ms", server=server, client=f"{client}; true", status=1)
                self.assertEqual(outcomes(rows, "status", "exit_status"), {("failed", "0")})
        rows = self.measure("--rtt", "10ms", server=demanding, client=f"{CLIENT} -cert server.pem -key server.key")
        self.assertEqual(outcomes(rows, "status"), {("ok",)})

    def test_a_client_that_stays_is_stopped(self):
        rows = self.measure("--linger", "50ms", client=f"{CLIENT} -ign_eof")
        self.assertEqual(outcomes(rows, "status", "exit_status"), {("ok", "")})

    def test_no_child_outlives_the_run_however_it_ends(self):
        def straggler(name):
            """Leaves its session, ignores SIGTERM, and holds a lock for as long as it lives."""
            return f"exec 9>{name}; flock 9; (trap '' TERM; setsid sleep 60 &)"

        def is_free(name):
            with open(self.folder / name, encoding="ascii") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
            return True

        def wait_until(condition):
            for _ in range(3000):
                if condition():
                    return
                time.sleep(0.01)
            self.fail("it never happened")

        server = f"{straggler('server.lock')}; {SERVER}"
        self.measure(server=server, samples=1)
        self.assertTrue(is_free("server.lock"))

        command = [PQSHAKE, "exec", "--server", server, "--client", f"{straggler('client.lock')}; touch started; sleep 60"]
        for ending in signal.SIGINT, signal.SIGKILL:
            with self.subTest(ending), servers.running(command, cwd=self.folder) as process:
                wait_until((self.folder / "started").exists)
                self.assertFalse(is_free("server.lock") or is_free("client.lock"))
                process.send_signal(ending)
                wait_until(lambda: is_free("server.lock") and is_free("client.lock"))
                (self.folder / "started").unlink()

    def test_a_server_that_dies_ends_the_run_and_its_samples_are_kept(self):
        stderr = self.pqshake("exec", "--server", f"{SERVER} -naccept 3", "--client", CLIENT, "-o", "r.sqlite", status=1).stderr
        self.assertIn("the server exited", stderr)
        # An attempt that the host disturbed uses up one of the server's three connections too.
        with contextlib.closing(sqlite3.connect(self.folder / "r.sqlite")) as results:
            self.assertEqual(results.execute("SELECT count(*) FROM attempts WHERE status = 0").fetchone(), (2,))

    def test_programs_that_make_no_handshake_are_refused_with_the_cause(self):
        plain = shell_text(sys.executable, "-c", "import socket; socket.create_connection(('{host}', {port})).send(b'GET /')")
        for server, client, saying in (
            ("no-such-program", CLIENT, "not found"),
            ("sleep 60", CLIENT, "--startup"),
            (f"{SERVER} -accept 127.0.0.1:443", CLIENT, "listen on 0.0.0.0:443"),
            (SERVER, "no-such-program", "status 127"),
            (SERVER, f"{CLIENT} -connect localhost:443", "localhost is not the server's"),
            (SERVER, f"{CLIENT} -connect {{host}}:444", "nothing listens on port 444"),
            (SERVER, plain, "must speak TLS"),
        ):
            with self.subTest(saying):
                startup = "0.2s" if saying == "--startup" else "20s"
                self.refused("exec", "--server", server, "--client", client, "--startup", startup, "-o", "r.sqlite", saying=saying)
                self.assertFalse((self.folder / "r.sqlite").exists())

    def test_wrong_usage(self):
        programs = ["exec", "--server", SERVER, "--client", CLIENT]
        self.refused("exec", "--server", SERVER, saying="--client")
        self.refused(*programs, "--group", "x25519", saying="does not apply")
        self.refused(*programs, "--until", "last-byte", saying="until")
        self.refused(*programs, "--host", "a;b", saying="--host")
        self.refused(*programs, "-o", "server.pem", saying="is also an input")


if __name__ == "__main__":
    unittest.main()
