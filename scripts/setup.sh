# shellcheck shell=bash
# Set-up shared by ./dev, .ci/run and the other scripts. The caller sets $root to the checkout.

deps=${root:?}/build/deps

# shellcheck source=scripts/setup/packages.sh
source "$root/scripts/setup/packages.sh"
# shellcheck source=scripts/setup/toolchain.sh
source "$root/scripts/setup/toolchain.sh"
# shellcheck source=scripts/setup/sources.sh
source "$root/scripts/setup/sources.sh"
# shellcheck source=scripts/setup/openssl.sh
source "$root/scripts/setup/openssl.sh"
# shellcheck source=scripts/setup/ngtcp2.sh
source "$root/scripts/setup/ngtcp2.sh"
# shellcheck source=scripts/setup/quickjs.sh
source "$root/scripts/setup/quickjs.sh"

install_build_dependencies() {
  # First, so that a host that cannot build is told before anything is installed.
  check_toolchain_is_obtainable
  install_package_lists build
  install_toolchain
  install_openssl
  install_ngtcp2
  install_quickjs
}

# Each scripts/test-setup/*.sh fetches what one part of the suite needs beyond Debian's packages.
install_test_dependencies() {
  install_package_lists test
  local script
  for script in "$root"/scripts/test-setup/*.sh; do
    # shellcheck source=/dev/null
    if [[ -e $script ]]; then source "$script"; fi
  done
}
