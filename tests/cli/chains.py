"""Makes certificate chains with the system's openssl."""

import subprocess

EC_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


def run_openssl(directory, *arguments):
    return subprocess.run(["openssl", *arguments], cwd=directory, check=True, capture_output=True).stdout


def make_chain(directory, name_count=1):
    """Writes c.pem (a leaf and its issuer), k.pem, and root.pem. Returns `c.pem+k.pem` with absolute paths."""
    directory.mkdir(parents=True, exist_ok=True)
    names = ",".join(["DNS:localhost"] + [f"DNS:name{index}.example.test" for index in range(1, name_count)])
    issue = ["req", "-x509", *EC_KEY, "-subj"]
    run_openssl(directory, *issue, "/CN=root", "-keyout", "root.key", "-out", "root.pem")
    by_root = ["-CA", "root.pem", "-CAkey", "root.key"]
    run_openssl(directory, *issue, "/CN=issuer", *by_root, "-keyout", "issuer.key", "-out", "issuer.pem")
    by_issuer = ["-CA", "issuer.pem", "-CAkey", "issuer.key", "-addext", f"subjectAltName={names}"]
    run_openssl(directory, *issue, "/CN=localhost", *by_issuer, "-keyout", "k.pem", "-out", "leaf.pem")
    (directory / "c.pem").write_text((directory / "leaf.pem").read_text() + (directory / "issuer.pem").read_text())
    return f"{directory}/c.pem+{directory}/k.pem"
