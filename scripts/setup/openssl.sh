# shellcheck shell=bash disable=SC2034  # sources.sh reads the openssl_* variables by name.
# Builds OpenSSL into build/deps/openssl where the system's is older than 3.5. It is built from source because
# conda-forge's has no certificate compression.

openssl_version=4.0.3
openssl_url=https://github.com/openssl/openssl/releases/download/openssl-$openssl_version/openssl-$openssl_version.tar.gz
openssl_sha256=325b5c806167c13b40b1ffeadfe0248197c00eccc4cf123ec1e28d2d2fd216d9
openssl_version_pattern='4\.[0-9.]+'
openssl_debian_source=(openssl experimental unstable)

compile_openssl() {
  # OpenSSL's makefiles do not quote paths, so the checkout's path, which may hold spaces, stays out of them.
  # shellcheck disable=SC2016  # The dynamic linker expands $ORIGIN.
  ./Configure --prefix=/usr/local --libdir=lib --openssldir=/etc/ssl '-Wl,-rpath,\$$ORIGIN/../lib' \
    enable-zlib enable-zstd enable-brotli no-tests no-docs no-legacy
  make -s -j"$(nproc)" build_generated
  make -s -j"$(nproc)" apps/openssl
  mkdir -p prefix/{bin,lib,include/openssl}
  cp apps/openssl prefix/bin
  cp -P libcrypto.so* libssl.so* prefix/lib
  cp include/openssl/*.h prefix/include/openssl
}

install_openssl() {
  if [[ -n ${OPENSSL_ROOT_DIR-} ]] || pkg-config --atleast-version=3.5 openssl; then return; fi
  if is_at_least "${openssl_version%.*}" "${deps:?}/openssl/bin/openssl" version; then return; fi
  install_package_lists openssl
  build_from_source openssl "$deps/openssl" compile_openssl
}

# Prints the prefix of the OpenSSL that the build uses, or nothing for the system's.
get_openssl_prefix() {
  if [[ -n ${OPENSSL_ROOT_DIR-} ]]; then
    echo "$OPENSSL_ROOT_DIR"
  elif [[ -d $deps/openssl ]]; then
    echo "$deps/openssl"
  fi
}
