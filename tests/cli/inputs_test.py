"""Chains and profiles are known by their content, in whatever form and place the user keeps them."""

import unittest

from chains import make_chain, run_openssl
from scenarios import SHORT, remove_last_samples
from support import CommandTest

PROFILE = "[[entry]]\ngroup = 'x25519'\nclient = ['{}', '1ms']\nserver = ['1ms']\n"


class IdentityTest(CommandTest):
    def test_a_changed_chain_is_refused_by_continue_recheck_and_merge(self):
        chain = make_chain(self.folder)
        self.pqshake("run", *SHORT, "--cert", chain, "-o", "r")
        self.pqshake("run", *SHORT, "--cert", chain, "--shard", "1/2", "-o", "s1")
        remove_last_samples(self.folder / "r")
        before = (self.folder / "r").read_bytes()
        make_chain(self.folder)
        self.refused("run", "--continue", "r", saying="has changed")
        self.refused("run", *SHORT, "--cert", chain, "--continue", "-o", "r", saying="the content of c.pem")
        self.refused("recheck", "r", "--group", "x25519", saying="has changed")
        self.assertEqual((self.folder / "r").read_bytes(), before)
        self.pqshake("run", *SHORT, "--cert", chain, "--shard", "2/2", "-o", "s2")
        self.refused("merge", "s1", "s2", "-o", "m", saying="the content of c.pem")

    def test_a_moved_chain_is_accepted(self):
        old, new = self.folder / "c++ lab", self.folder / "new+name"
        chain = make_chain(old / "certs")
        self.pqshake("run", *SHORT, "--cert", "certs/c.pem+certs/k.pem", "-o", "r", cwd=old)
        self.pqshake("run", *SHORT, "--cert", chain, "--shard", "1/2", "-o", "s1")
        self.pqshake("explain", old / "r", "--cert", chain)
        remove_last_samples(old / "r")
        old.rename(new)
        self.assertFalse(self.json("run", "--continue", new / "r")["partial"])
        self.assertEqual(len(self.json("recheck", new / "r", "--cert", "c.pem")["rechecks"]), 1)

        (new / "certs/c.pem").rename(self.folder / "renamed.pem")
        renamed = f"renamed.pem+{new}/certs/k.pem"
        self.refused("recheck", new / "r", "--group", "x25519", saying="--cert")
        self.assertEqual(len(self.json("recheck", new / "r", "--cert", renamed)["rechecks"]), 1)
        remove_last_samples(new / "r")
        self.assertFalse(self.json("run", "--continue", new / "r", "--cert", renamed)["partial"])
        self.pqshake("run", *SHORT, "--cert", renamed, "--shard", "2/2", "-o", "s2")
        self.assertEqual(self.json("merge", "s1", "s2", "-o", "m")["n"], 20)

    def test_a_changed_profile_is_refused_and_an_absent_one_is_not_needed(self):
        (self.folder / "p.toml").write_text(PROFILE.format("2ms"))
        self.pqshake("run", *SHORT, "--client-cpu", "p.toml", "-o", "r")
        remove_last_samples(self.folder / "r")
        (self.folder / "p.toml").write_text(PROFILE.format("3ms"))
        self.refused("run", "--continue", "r", saying="has changed")
        self.refused("recheck", "r", "--group", "x25519", saying="has changed")
        (self.folder / "p.toml").unlink()
        self.pqshake("run", "--continue", "r")
        self.assertEqual(len({row["client_cpu_ms"] for row in self.rows("r")}), 1)

    def test_two_chains_of_one_name_have_their_own_labels_and_profile_entries(self):
        both = ["--group", "x25519", "--cert", f"{make_chain(self.folder / 'a')},{make_chain(self.folder / 'b', 99)}"]
        self.assertEqual(len(self.json("calibrate", *both, "--mode", "full", "-o", "p.toml")["entries"]), 2)
        cells = self.json("run", *both, "-n", "2", "--server-cpu", "p.toml", "-o", "r")["cells"]
        self.assertEqual([cell["cert"] for cell in cells], ["c.pem#1", "c.pem#2"])
        other = make_chain(self.folder / "c")
        self.refused("run", *SHORT, "--cert", other, "--server-cpu", "p.toml", saying="has no entry")


class FormatsTest(CommandTest):
    def setUp(self):
        super().setUp()
        make_chain(self.folder)
        self.leaf, self.issuer, self.root = ((self.folder / f"{n}.pem").read_text() for n in ("leaf", "issuer", "root"))

    def describe_chain(self, files):
        summary = self.json("run", "--group", "x25519", "-n", "1", "--cert", files, "-o", "r", "--force")
        return next(value for key, value in summary["sessions"][0]["environment"].items() if "chain" in key)

    def test_every_usual_form_gives_the_same_chain(self):
        run_openssl(self.folder, "crl2pkcs7", "-nocrl", "-certfile", "c.pem", "-out", "c.p7b")
        run_openssl(self.folder, "pkcs7", "-in", "c.p7b", "-outform", "DER", "-out", "c.p7c")
        run_openssl(self.folder, "pkey", "-in", "k.pem", "-outform", "DER", "-out", "k.der")
        export = ["pkcs12", "-export", "-in", "c.pem", "-inkey", "k.pem"]
        run_openssl(self.folder, *export, "-passout", "pass:", "-out", "c.p12")
        run_openssl(self.folder, *export, "-passout", "pass:x", "-out", "locked.p12")
        der = [run_openssl(self.folder, "x509", "-in", name, "-outform", "DER") for name in ("leaf.pem", "issuer.pem")]
        trusted = run_openssl(self.folder, "x509", "-in", "issuer.pem", "-addtrust", "serverAuth", "-trustout")
        contents = {
            "c.der": b"".join(der),
            "trusted.pem": self.leaf.encode() + trusted,
            "doubled.pem": (self.leaf + self.issuer + self.root + self.root + self.issuer).encode(),
            "mac.pem": (self.leaf + self.issuer).replace("\n", "\r").encode(),
            "joined.pem": (self.leaf.rstrip() + self.issuer).encode(),
            "windows.pem": b"\xef\xbb\xbf" + (self.leaf + self.issuer).replace("\n", " \r\n\r\n").encode(),
            "text.pem": run_openssl(self.folder, "x509", "-in", "leaf.pem", "-text") + self.issuer.encode(),
        }
        for name, content in contents.items():
            (self.folder / name).write_bytes(content)
        expected = self.describe_chain("c.pem+k.pem")
        self.assertEqual(expected.count("bytes"), 2)
        for files in ("c.p12", "c.p7c+k.der", "c.p7b+k.pem", *(f"{name}+k.pem" for name in contents)):
            with self.subTest(files):
                self.assertEqual(self.describe_chain(files), expected)
        self.refused("run", "--cert", "locked.p12", saying="openssl pkcs12 -in")

    def test_a_damaged_block_is_named(self):
        line_number = self.leaf.count("\n") + 1
        lines = self.issuer.splitlines(keepends=True)
        for damaged in (
            self.issuer[1:],
            self.issuer.replace("BEGIN", "BEGN"),
            self.issuer.replace("BEGIN CERTIFICATE", "BEGIN CERTIFICAT"),
            "".join(lines[1:]),
            "".join(lines[:-1]),
            "".join(lines[:2] + lines[3:]),
        ):
            (self.folder / "bad.pem").write_text(self.leaf + damaged)
            for arguments in (["--cert", "bad.pem+k.pem"], ["--target", "localhost:1", "--ca", "bad.pem"]):
                message = self.pqshake("run", *arguments, status=2).stderr
                self.assertRegex(message, rf"bad.pem.*line ({line_number}|{line_number + 1})\b")


if __name__ == "__main__":
    unittest.main()
