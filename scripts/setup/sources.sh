# shellcheck shell=bash
# Downloads the source of a library and builds it into build/deps.
#
# A library NAME is described by these variables:
#   NAME_version, NAME_url, NAME_sha256  the pinned upstream release
#   NAME_version_pattern                 the upstream versions that may replace it
#   NAME_debian_source                   Debian's source package, then the suites to search

# download_debian_source PINNED_VERSION VERSION_PATTERN OUTPUT_FILE PACKAGE SUITE...
# Saves the upstream archive of PINNED_VERSION, or else of the newest matching version that the mirror serves. apt
# verifies it against Debian's signed index. Its state is in a temporary directory, so the system's does not change.
download_debian_source() (
  local pinned_version=$1 version_pattern=$2 output_file=$3 package=$4 mirror work_directory suite version versions
  command -v apt-get >/dev/null || exit 1
  mirror=$(get_debian_mirror)
  if [[ -z $mirror ]]; then
    update_package_index && mirror=$(get_debian_mirror)
    [[ -n $mirror ]] || exit 1
  fi
  work_directory=$(mktemp -d)
  trap 'rm -rf "$work_directory"' EXIT
  cd "$work_directory" && mkdir -p lists/partial cache || exit 1
  for suite in "${@:5}"; do
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >sources.list
  local options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update >/dev/null 2>&1
  versions=$(apt-cache "${options[@]}" showsrc --only-source "$package" | sed -n 's/^Version: //p' |
    grep -E "^($version_pattern)-" | sort --version-sort --reverse --unique)
  for version in $(grep -F "$pinned_version-" <<<"$versions") $versions; do
    if apt-get "${options[@]}" source --download-only --only-source "$package=$version" >/dev/null 2>&1; then
      mv "${package}_${version%-*}".orig.tar.?z "$output_file"
      exit
    fi
  done
  exit 1
)

# download_source NAME OUTPUT_FILE: the pinned release or, if that is unavailable, Debian's copy of a matching one.
# PQSHAKE_NAME_URL and PQSHAKE_NAME_SHA256 replace the pinned release, and then there is no fallback.
download_source() {
  local -n version=$1_version url=$1_url sha256=$1_sha256 pattern=$1_version_pattern debian_source=$1_debian_source
  local url_variable=PQSHAKE_${1^^}_URL sha256_variable=PQSHAKE_${1^^}_SHA256
  local selected_url=${!url_variable:-$url} expected_sha256=${!sha256_variable:-$sha256}
  if curl --fail --location --silent --connect-timeout 20 --output "$2" "$selected_url"; then
    if sha256sum --check --status <<<"$expected_sha256  $2"; then return; fi
    echo "$selected_url does not have the SHA-256 $expected_sha256, so it is not used." >&2
  fi
  if [[ -n ${!url_variable-} ]] || ! download_debian_source "$version" "$pattern" "$2" "${debian_source[@]}"; then
    echo "Cannot get $1 from $selected_url. Set $url_variable to a copy of it (file:// works)," \
      "and $sha256_variable if the copy is another archive." >&2
    return 1
  fi
}

# build_from_source NAME PREFIX COMMAND...
# Runs COMMAND in the unpacked source of NAME. COMMAND installs into ./prefix, which then replaces PREFIX.
build_from_source() {
  local name=$1 prefix=$2 work_directory=$2-source
  install_package_lists source
  rm -rf "$work_directory"
  mkdir -p "$work_directory"
  download_source "$name" "$work_directory/source.tar"
  echo "Building $name (once)" >&2
  tar -xf "$work_directory/source.tar" -C "$work_directory" --strip-components=1
  # In the background, because `set -e` has no effect inside a condition.
  (
    cd "$work_directory" || exit
    "${@:3}"
  ) >"$work_directory/build.log" 2>&1 &
  if ! wait $!; then
    echo "$name did not build: see $work_directory/build.log" >&2
    return 1
  fi
  rm -rf "$prefix"
  mv "$work_directory/prefix" "$prefix"
  rm -rf "$work_directory"
}

# configure_static_library CMAKE_OPTION...: configures the current directory's CMake project into ./build.
configure_static_library() {
  cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_PREFIX="$PWD/prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@"
}
