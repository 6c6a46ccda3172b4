"""The built program on hosts that differ from a developer's: containers, tunnel modules, an older C++ runtime."""

import os
import pathlib
import subprocess
import unittest

from servers import PROVIDER, peer
from support import PQSHAKE, CommandTest, needs_plain_build

SHORT_RUN = ["run", "--group", "x25519", "--rtt", "4ms", "-n", "20", "-o", "r"]
NOBODY = 65534
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can drop capabilities and change a directory's owner")


def read_output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60, **options).stdout


class HostsTest(CommandTest):
    def run_wrapped(self, wrapper, *arguments, status=0):
        command = [*wrapper, PQSHAKE, *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def assert_all_samples_ok(self):
        self.assertEqual([row["status"] for row in self.rows("r")], ["ok"] * 20)

    @needs_plain_build
    def test_runs_when_new_namespaces_have_fallback_devices(self):
        shim = pathlib.Path(PQSHAKE).parents[1] / "lib/libfallback_devices.so"
        for count in (1, 12):
            self.pqshake(*SHORT_RUN, "--force", env=os.environ | {"LD_PRELOAD": shim, "DEVICE_COUNT": str(count)})
            self.assert_all_samples_ok()

    @needs_root
    @needs_plain_build
    def test_root_without_sys_admin_writes_in_another_users_directory(self):
        os.chown(self.folder, NOBODY, NOBODY)
        wrapper = ["setpriv", "--bounding-set=-sys_admin,-net_admin"]
        self.run_wrapped(wrapper, "doctor")
        self.run_wrapped(wrapper, *SHORT_RUN)
        self.assert_all_samples_ok()
        self.assertEqual([path.name for path in self.folder.iterdir()], ["r"])

    @needs_root
    @needs_plain_build
    def test_doctor_and_run_name_the_capability_that_root_lacks(self):
        os.chown(self.folder, NOBODY, NOBODY)
        self.folder.chmod(0o755)
        wrapper = ["setpriv", "--bounding-set=-sys_admin,-net_admin,-setuid"]
        self.assertIn("CAP_SETUID", self.run_wrapped(wrapper, "doctor", status=1))
        self.assertIn("CAP_SETUID", self.run_wrapped(wrapper, *SHORT_RUN, status=2))

    @needs_root
    @needs_plain_build
    def test_root_without_any_capability_runs_in_its_own_directory(self):
        self.run_wrapped(["setpriv", "--bounding-set=-all"], *SHORT_RUN)
        self.assert_all_samples_ok()

    def test_a_cpu_quota_is_read_and_recorded(self):
        script = 'mount -t tmpfs tmpfs /sys/fs/cgroup && echo 50000 100000 >/sys/fs/cgroup/cpu.max && exec "$@"'
        if "0::" not in pathlib.Path("/proc/self/cgroup").read_text():
            self.skipTest("this host has no cgroup v2")
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
        self.assertIn("0.5 cores", self.run_wrapped(wrapper, "doctor"))
        self.assertIn('"cpu_quota": "0.5"', self.run_wrapped(wrapper, *SHORT_RUN, "--json"))
        self.assert_all_samples_ok()

    @needs_plain_build
    def test_no_shared_cxx_runtime_is_needed(self):
        for binary in (PQSHAKE, PROVIDER):
            self.assertNotRegex(read_output("ldd", binary), r"libstdc\+\+|libgcc_s|not found")

    def test_no_library_comes_from_the_current_directory(self):
        for name in ("default", "default.so", "libsqlite3.so.0", "libc.so.6", "libssl.so.3", "libssl.so.4"):
            (self.folder / name).write_text("not a library")
        self.pqshake(*SHORT_RUN)
        self.assert_all_samples_ok()

    def test_the_provider_exports_only_its_entry_point(self):
        symbols = read_output("nm", "--dynamic", "--defined-only", "--format=just-symbols", PROVIDER)
        self.assertEqual(symbols.split(), ["OSSL_provider_init"])

    @needs_plain_build
    def test_the_provider_loads_into_another_build_of_openssl(self):
        options = ["-provider-path", PROVIDER.parent, "-provider", "default", "-provider", "pqshake"]
        self.assertIn("x25519_hqc3", read_output(peer("bin/openssl"), "list", *options, "-tls-groups"))


if __name__ == "__main__":
    unittest.main()
