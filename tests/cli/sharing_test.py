"""What people pass on holds no host name, directory, command, comment or query."""

import subprocess
import unittest

import servers
from chains import make_chain
from scenarios import execute_sql
from support import PQSHAKE, CommandTest

PLAN = """# marker-comment
group = ["x25519", "X25519MLKEM768"]  # marker-comment
cert = "{chain}"
samples = 10
anatomy = true
recheck = true
"""


class SharingTest(CommandTest):
    def run_on_marked_host(self, *arguments, directory=None):
        script = 'hostname marker-host && exec "$@"'
        command = ["unshare", "--map-root-user", "--uts", "sh", "-c", script, "sh", PQSHAKE, *map(str, arguments)]
        result = subprocess.run(command, cwd=directory or self.folder, capture_output=True, text=True, timeout=120)
        self.assertEqual(result.returncode, 0, result.stderr)

    def collect_shared_output(self, results, *flags):
        commands = [["report", "-o", "-"], ["export"], ["export", "--rechecks"]]
        commands += [["summary", "--format", name] for name in ("latex", "markdown")]
        return "".join(self.pqshake(*command, results, *flags).stdout for command in commands)

    def assert_only_shown_on_request(self, results, *markers):
        self.assertNotRegex(self.collect_shared_output(results), "marker-[a-z]+|" + str(self.folder))
        private = self.collect_shared_output(results, "--include-private")
        for marker in markers:
            self.assertIn(marker, private)

    def test_run(self):
        directory = self.folder / "marker-directory, c++"
        plan = directory / "plan.toml"
        plan_text = PLAN.format(chain=make_chain(directory))
        plan.write_text(plan_text)
        self.run_on_marked_host("run", plan, f"-o{directory}/r")
        self.assert_only_shown_on_request(directory / "r", "marker-host", "marker-comment", "marker-directory")

    def test_flags_that_name_files(self):
        directory = self.folder / "marker-directory"
        settings = ["--group", "x25519", "--cert", make_chain(directory), "--mode", "full"]
        self.run_on_marked_host("calibrate", *settings, "-o", directory / "p.toml")
        profile = "--client-cpu=marker-directory/p.toml"
        self.run_on_marked_host("run", *settings, profile, "--provider", servers.PROVIDER, "-n", "5", "-o", "r")
        self.assert_only_shown_on_request("r", "marker-host", "marker-directory")
        self.assertNotIn(str(servers.PROVIDER.parent), self.collect_shared_output("r"))

    def test_exec(self):
        make_chain(self.folder)
        server = "openssl s_server -www -accept {port} -cert leaf.pem -key k.pem # marker-command"
        client = "API_TOKEN=marker-secret openssl s_client -connect {host}:{port}"
        client += "; : 'https://u:marker-secret@h/?marker-secret'"
        self.run_on_marked_host(
            "exec", "--server", server, "--client", client, "--host", "marker-name.test", "-n", 2, "-o", "r"
        )
        self.assert_only_shown_on_request("r", "marker-host", "marker-command", "marker-name")
        self.assertNotIn(b"marker-secret", (self.folder / "r").read_bytes())

    def test_target(self):
        with servers.serve(self.folder, "--sni", "marker-name.example") as server:
            url = f"https://localhost:{server['port']}/marker-path?token=marker-secret"
            settings = ["--ca", self.folder / server["ca"], "--sni", "marker-name.example", "-n", 5]
            self.run_on_marked_host("run", "--target", url, *settings, "-o", "r")
        self.assert_only_shown_on_request("r", "marker-host", "marker-name")
        self.assertNotIn(b"marker-secret", (self.folder / "r").read_bytes())
        self.assertEqual(execute_sql(self.folder / "r", "SELECT DISTINCT host FROM samples"), [("marker-host",)])


if __name__ == "__main__":
    unittest.main()
