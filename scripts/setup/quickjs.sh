# shellcheck shell=bash disable=SC2034  # sources.sh reads the quickjs_* variables by name.
# Builds the JavaScript engine QuickJS-NG, which renders figures without a browser, into build/deps/quickjs.

quickjs_version=0.18.0
quickjs_url=https://github.com/quickjs-ng/quickjs/tarball/v$quickjs_version
quickjs_sha256=6e6f84e3ead8592e1694a67a0993c809204889e67d1ed59a0beda2591f7f6c9b
quickjs_version_pattern='(0\.(1[5-9]|[2-9][0-9])|[1-9]\.[0-9]+)\.[0-9]+'
quickjs_debian_source=(quickjs-ng trixie-backports testing unstable)

# compile_quickjs CMAKE_OPTION...
compile_quickjs() {
  configure_static_library "$@"
  cmake --build build --target qjs
  install -D -m 644 -t prefix/lib build/libqjs.a
  install -D -m 644 -t prefix/include quickjs.h
  cp LICENSE prefix
}

install_quickjs() {
  [[ -e ${deps:?}/quickjs/lib/libqjs.a ]] || build_from_source quickjs "$deps/quickjs" compile_quickjs
}
