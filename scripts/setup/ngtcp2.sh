# shellcheck shell=bash disable=SC2034  # sources.sh reads the ngtcp2_* variables by name.
# Builds the QUIC library ngtcp2 and its OpenSSL helper into build/deps/ngtcp2, unless the system's are usable.

ngtcp2_version=1.22.1
ngtcp2_url=https://github.com/ngtcp2/ngtcp2/releases/download/v$ngtcp2_version/ngtcp2-$ngtcp2_version.tar.xz
ngtcp2_sha256=dfd2c68bd64b89847c611425b9487105c46e8447b5c21e6aeb00642c8fbe2ca8
# 1.22, or 1.25 and later: 1.23 and 1.24 hang without an error on a ClientHello over 16,384 bytes.
ngtcp2_version_pattern='1\.(22|2[5-9]|[3-9][0-9]|[0-9]{3})\.[0-9]+'
ngtcp2_debian_source=(ngtcp2 trixie-backports testing unstable experimental)

# compile_ngtcp2 CMAKE_OPTION...
compile_ngtcp2() {
  configure_static_library -DENABLE_LIB_ONLY=ON -DENABLE_SHARED_LIB=OFF -DBUILD_TESTING=OFF "$@"
  cmake --build build --target install
  cp COPYING prefix/LICENSE
}

is_system_ngtcp2_usable() {
  [[ $(pkg-config --modversion libngtcp2_crypto_ossl 2>/dev/null) =~ ^$ngtcp2_version_pattern$ &&
    -e $(pkg-config --variable=libdir libngtcp2_crypto_ossl)/libngtcp2_crypto_ossl.a ]]
}

install_ngtcp2() {
  local openssl_prefix configuration stamp=${deps:?}/ngtcp2/configuration.txt
  openssl_prefix=$(get_openssl_prefix)
  # The system's helper is compiled against the system's OpenSSL.
  if [[ -z $openssl_prefix && ! -e $stamp ]] && is_system_ngtcp2_usable; then return; fi
  configuration="$ngtcp2_version $(grep -hs 'define OPENSSL_VERSION_MAJOR' \
    "${openssl_prefix:-/usr}/include/openssl/opensslv.h" || true)"
  if [[ -e $stamp && $(<"$stamp") == "$configuration" ]]; then return; fi
  build_from_source ngtcp2 "$deps/ngtcp2" compile_ngtcp2 -DOPENSSL_ROOT_DIR="$openssl_prefix"
  echo "$configuration" >"$stamp"
}
