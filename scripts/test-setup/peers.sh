# shellcheck shell=bash
# Other TLS stacks for the tests to talk to: nginx and curl on OpenSSL 3.5 or later, and Go. Debian 12's are too old
# for ML-KEM, so they come from conda-forge. Without a client for it, the tests that need them are skipped.

if [[ ! -x ${deps:?}/peers/bin/nginx || ! -x $deps/peers/bin/curl || ! -x $deps/peers/bin/go ]]; then
  if conda_client >/dev/null; then
    conda_install "$deps/peers" nginx curl 'go-nocgo>=1.24' 'openssl>=3.5,<4' ||
      echo "Could not install nginx, curl and Go from conda-forge: tests that need them will be skipped." >&2
  else
    echo "No micromamba, mamba or conda here: tests that need nginx, curl or Go will be skipped." >&2
  fi
fi

# Caddy is a QUIC server on quic-go. conda-forge's nginx and curl have no HTTP/3.
if [[ ! -x $deps/caddy/bin/caddy ]] && conda_client >/dev/null; then
  conda_install "$deps/caddy" 'caddy>=2.10' ||
    echo "Could not install Caddy from conda-forge: tests that need it will be skipped." >&2
fi
