"""Every command that writes a file, through a failed write, a kill, a link, a stream and each of its own inputs."""

import contextlib
import os
import resource
import shutil
import sqlite3
import stat
import subprocess
import unittest

import servers
from chains import make_chain, run_openssl
from scenarios import SHORT, remove_last_samples, start_command, wait_until
from support import PQSHAKE, CommandTest, needs_plain_build

OLD = b"precious\n"
SQLITE, PCAPNG = b"SQLite format 3", b"\n\r\r\n"
CHAIN = ["--cert", "c.pem+k.pem"]
EXEC = ["exec", "-n", "2", "--client", "openssl s_client -connect {host}:{port} -CAfile root.pem"]
EXEC += ["--server", "openssl s_server -www -accept {port} -cert leaf.pem -key k.pem"]

# The arguments up to the output's path, how the output starts, and the command's inputs.
COMMANDS = {
    "run": (["run", "plan.toml", *CHAIN, "-o"], SQLITE, ["plan.toml", "c.pem", "k.pem"]),
    "run with a profile": (["run", *SHORT, "--client-cpu", "p.toml", "-o"], SQLITE, ["p.toml"]),
    "merge": (["merge", "s1", "s2", "-o"], SQLITE, ["s1", "s2"]),
    "report": (["report", "r", "-o"], b"<!doctype html>", ["r", "c.pem"]),
    "export": (["export", "r", "--sample", "1", "--pcap"], PCAPNG, ["r"]),
    "anatomy": (["anatomy", "--group", "x25519", *CHAIN, "--pcap"], PCAPNG, ["c.pem", "k.pem"]),
    "calibrate": (["calibrate", "plan.toml", *CHAIN, "-o"], b"# Processor", ["plan.toml", "c.pem"]),
    "exec": ([*EXEC, "-o"], SQLITE, ["root.pem", "leaf.pem"]),
    "exec --pcap": ([*EXEC, "-o", "/dev/null", "--pcap"], PCAPNG, ["root.pem"]),
}


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class OutputFilesTest(CommandTest):
    def setUp(self):
        super().setUp()
        make_chain(self.folder)
        (self.folder / "plan.toml").write_text('group = "x25519"\nsamples = 10\n')
        (self.folder / "p.toml").write_text("[[entry]]\ngroup = 'x25519'\nclient = ['1ms']\nserver = ['1ms']\n")
        self.pqshake("run", *SHORT, *CHAIN, "-o", "r")
        for number in (1, 2):
            self.pqshake("run", *SHORT, "--shard", f"{number}/2", "-o", f"s{number}")
        self.output = self.folder / "out"
        self.output.write_bytes(OLD)

    def read_directory(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def test_a_failed_write_keeps_the_old_content(self):
        before = self.read_directory()
        for name, (arguments, _, _) in COMMANDS.items():
            with self.subTest(name):
                result = self.pqshake(*arguments, "out", "--force", status=1, preexec_fn=limit_file_size(100))
                self.assertIn("File too large", result.stderr)
                self.assertEqual(self.read_directory(), before)
        self.pqshake("serve", "--listen", "0", "-o", "out", "--force", status=1, preexec_fn=limit_file_size(100))
        self.assertEqual(self.read_directory(), before)

    def test_a_run_that_fails_or_is_killed_later_replaces_nothing(self):
        endless = ["run", "--group", "x25519", "-n", "1000000", "-o", "out", "--force"]
        self.assertIn("out.new", self.pqshake(*endless, status=1, preexec_fn=limit_file_size(300_000)).stderr)
        with start_command(self.folder, *endless):
            wait_until(lambda: self.json("summary", "out-2.new")["n"] > 0)
        self.assertEqual(self.output.read_bytes(), OLD)

    def test_a_replacement_that_is_completed_later_says_how_to_install_it(self):
        remove_last_samples(shutil.copy(self.folder / "r", self.folder / "r.new"))
        self.assertIn("--continue r.new", self.pqshake("run", "--continue", "r").stderr)
        self.assertIn("mv r.new r", self.pqshake("run", "--continue", "r.new").stderr)

    @needs_plain_build
    @unittest.skipUnless(shutil.which("strace"), "strace is absent")
    def test_a_kill_just_before_the_rename_keeps_the_old_content(self):
        kill = ["strace", "-o", "/dev/null", "-e", "inject=rename,renameat:signal=KILL", PQSHAKE]
        commands = [arguments for arguments, _, _ in COMMANDS.values()] + [["serve", "--listen", "0", "-o"]]
        for arguments in commands:
            with self.subTest(arguments):
                command = [*kill, *arguments, "out", "--force"]
                result = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=120, check=False)
                self.assertEqual((result.returncode, self.output.read_bytes()), (-9, OLD), result.stderr)

    @needs_plain_build
    @unittest.skipUnless(shutil.which("strace"), "strace is absent")
    def test_a_killed_merge_leaves_no_partial_results(self):
        for sync_count in range(1, 12):
            kill = ["strace", "-o", "/dev/null", "-e", f"inject=fsync,fdatasync:signal=KILL:when={sync_count}"]
            command = [*kill, PQSHAKE, "merge", "s1", "s2", "-o", "m"]
            if subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode == 0:
                break
            self.assertFalse((self.folder / "m").exists())
        self.assertGreater(sync_count, 3)

    def test_a_link_is_followed_and_the_mode_kept(self):
        (self.folder / "link").symlink_to("out")
        for name, (arguments, start, _) in COMMANDS.items():
            with self.subTest(name):
                self.output.write_bytes(OLD)
                self.output.chmod(0o600)
                self.refused(*arguments, "link", saying="--force")
                self.pqshake(*arguments, "link", "--force")
                self.assertTrue((self.folder / "link").is_symlink())
                self.assertTrue(self.output.read_bytes().startswith(start))
                self.assertEqual(stat.S_IMODE(self.output.stat().st_mode), 0o600)
        self.output.unlink()
        with servers.serve(self.folder, "-o", "link"):
            self.assertIn("BEGIN CERTIFICATE", self.output.read_text())

    def test_standard_output_is_a_stream(self):
        before = self.read_directory().keys()
        for name, (arguments, start, _) in COMMANDS.items():
            for path in ("-", "/dev/stdout"):
                with self.subTest(name, path=path), self.output.open("wb") as stream:
                    self.pqshake(*arguments, path, stdout=stream)
                    self.assertTrue(self.output.read_bytes().startswith(start))
                    if start == SQLITE:
                        self.assertFalse(self.json("summary", "out")["partial"])
        self.assertEqual(self.read_directory().keys(), before)

    def test_an_input_or_a_private_key_is_never_replaced(self):
        run_openssl(self.folder, "pkey", "-in", "root.key", "-outform", "DER", "-out", "other.der")
        export = ["pkcs12", "-export", "-in", "c.pem", "-inkey", "k.pem", "-passout", "pass:x"]
        run_openssl(self.folder, *export, "-out", "other.p12")
        os.link(self.folder / "plan.toml", self.folder / "hard-link")
        before = self.read_directory()
        commands = [(arguments, inputs) for arguments, _, inputs in COMMANDS.values()]
        commands += [(["run", "--target", "localhost:1", "--ca", "root.pem", "-o"], ["root.pem"])]
        commands += [(["serve", "--listen", "0", "--cert", "ed25519,c.pem+k.pem", "-o"], ["c.pem", "k.pem"])]
        commands += [(["run", "plan.toml", "-o"], ["hard-link"])]
        for arguments, inputs in commands:
            for path in inputs:
                self.refused(*arguments, f"./{path}", "--force", saying="is also an input")
            for path in ("root.key", "other.der", "other.p12"):
                self.refused(*arguments, path, "--force", saying="private key")
        self.assertEqual(self.read_directory(), before)

    def test_files_named_like_journals_are_kept(self):
        for suffix in ("-wal", "-journal"):
            (self.folder / f"x{suffix}").write_bytes(OLD)
        self.refused("run", *SHORT, "-o", "x", saying="x-journal")
        self.pqshake("report", "r", "-o", "x")
        self.assertEqual([(self.folder / name).read_bytes() for name in ("x-wal", "x-journal")], [OLD, OLD])

    def test_calibrate_add_keeps_the_users_text_and_mode(self):
        text = "# my notes\n[device]\nowner = 'lab'  # kept\n" + (self.folder / "p.toml").read_text()
        self.output.write_text(text)
        self.output.chmod(0o600)
        add = ["calibrate", "--add", "-o", "out", "--group", "hqc1", "--cert", "ed25519", "--mode", "full"]
        self.pqshake(*add, status=1, preexec_fn=limit_file_size(100))
        self.assertEqual(self.output.read_text(), text)
        self.assertEqual(len(self.json(*add)["entries"]), 2)
        self.assertTrue(self.output.read_text().startswith(text))
        self.assertEqual(stat.S_IMODE(self.output.stat().st_mode), 0o600)

    def test_a_reader_that_never_finishes_costs_a_run_nothing(self):
        for name in ("fresh", "out"):
            arguments = ["run", "--group", "x25519", "--rtt", "20ms", "-n", "4000", "-o", name, "--force"]
            growing = self.folder / (name if name == "fresh" else "out.new")
            with start_command(self.folder, *arguments) as run:
                wait_until(lambda path=growing: self.json("summary", path)["n"] > 0)
                with contextlib.closing(sqlite3.connect(growing)) as reader:
                    cursor = reader.execute("SELECT * FROM attempts")
                    cursor.fetchone()
                    run.communicate(timeout=60)
                    self.assertEqual((run.returncode, self.json("summary", name)["n"]), (0, 4000))

        remove_last_samples(self.folder / "fresh", 3000)
        with subprocess.Popen([PQSHAKE, "export", "fresh"], cwd=self.folder, stdout=subprocess.PIPE) as export:
            export.stdout.readline()
            self.assertEqual(self.json("run", "--continue", "fresh")["n"], 4000)
            self.assertEqual(len(export.stdout.readlines()), 3000)

    def test_a_run_locks_no_byte_that_holds_data(self):
        with start_command(self.folder, "run", "--group", "x25519", "-n", "1000000", "-o", "locked"):
            inode = (self.folder / "locked").stat().st_ino
            with open("/proc/locks") as locks:
                starts = [int(line.split()[-2]) for line in locks if f":{inode} " in line]
        self.assertIn(min(starts), range(1 << 30, (1 << 30) + 1024))


if __name__ == "__main__":
    unittest.main()
