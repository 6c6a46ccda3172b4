import tomllib
import unittest

from support import CommandTest

ONE = ["--group", "x25519", "--cert", "ecdsa-p256", "--mode", "full"]


class CalibrateTest(CommandTest):
    def entries(self):
        return tomllib.loads((self.folder / "pi.toml").read_text())["entry"]

    def test_a_profile_has_each_turn_and_a_run_takes_it(self):
        made = self.json("calibrate", "--group", "MLKEM512", "--cert", "ed25519", "-o", "pi.toml")
        turns = {entry["mode"]: (len(entry["client_turns_ms"]), len(entry["server_turns_ms"])) for entry in made["entries"]}
        self.assertEqual(turns, {"full": (2, 2), "resume": (2, 2), "resume-psk": (2, 2), "early-data": (2, 2)})
        self.assertIn("OpenSSL", made["device"]["openssl"])
        self.pqshake("run", "--dry-run", "--group", "MLKEM512", "--cert", "ed25519", "--mode", "full,early-data", "--client-cpu", "pi.toml")

    def test_the_command_that_a_refusal_names_adds_the_missing_entry(self):
        self.pqshake("calibrate", *ONE, "-o", "pi.toml")
        run = ["run", "--dry-run", "--group", "x25519", "--also-offer", "hqc1", "--server-groups", "hqc1", "--server-cpu", "pi.toml"]
        remedy = self.pqshake(*run, status=2).stderr.split("run: pqshake ")[1].split()
        self.pqshake(*remedy, *([] if "--add" in remedy else ["--add", "-o", "pi.toml"]))
        self.pqshake(*run)
        self.assertEqual(sorted(len(entry["server"]) for entry in self.entries()), [2, 3])

    def test_a_plan_completes_the_profile_that_it_names(self):
        self.pqshake("calibrate", *ONE, "-o", "pi.toml")
        (self.folder / "plan.toml").write_text('group = ["x25519", "hqc1"]\nrtt = ["10ms", "50ms"]\nclient_cpu = "pi.toml"')
        self.pqshake("calibrate", "plan.toml", "-o", "pi.toml", "--add")
        self.assertEqual([entry["group"] for entry in self.entries()], ["x25519", "hqc1"])

    def test_no_file_is_lost(self):
        (self.folder / "pi.toml").write_text("mine = 1")
        self.refused("calibrate", *ONE, "-o", "pi.toml", saying="--add")
        self.refused("calibrate", *ONE, "-o", "pi.toml", "--add", saying="pi.toml")
        self.assertEqual((self.folder / "pi.toml").read_text(), "mine = 1")

    def test_two_devices_do_not_mix(self):
        entry = '[[entry]]\ngroup = "hqc1"\nclient = ["1ms"]\nserver = ["1ms"]'
        (self.folder / "pi.toml").write_text(f'[device]\ncpu = "Z80"\n{entry}')
        self.refused("calibrate", *ONE, "-o", "pi.toml", "--add", saying="Z80")


if __name__ == "__main__":
    unittest.main()
