# shellcheck shell=bash
# Finds GCC, CMake and Node.js of the required versions, or installs them from conda-forge into build/deps/toolchain.

gcc_version=16 cmake_version=4.4 node_version=26
toolchain=${deps:?}/toolchain

# is_at_least MINIMUM COMMAND...: whether the first version number that COMMAND prints is MINIMUM or later.
is_at_least() {
  local version
  version=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | sed -n 1p) || return 1
  printf '%s\n' "$1" "$version" | sort --version-sort --check=quiet
}

# Sets CXX to the first compiler that is new enough, unless the user has set it.
select_compiler() {
  local compiler
  for compiler in ${CXX:-g++ "g++-$gcc_version"}; do
    if is_at_least "$gcc_version" "$compiler" -dumpfullversion; then
      CXX=$(command -v "$compiler")
      export CXX
      return
    fi
  done
  return 1
}

# Fills missing_tools with names, and missing_tool_specs with their conda-forge packages.
find_missing_tools() {
  [[ ! -d $toolchain/bin || $PATH == "$toolchain/bin:"* ]] || PATH=$toolchain/bin:$PATH
  missing_tools=() missing_tool_specs=()
  if ! select_compiler; then
    if [[ -n ${CXX-} ]]; then
      echo "CXX=$CXX is not GCC $gcc_version or later. Unset CXX, or set it to such a compiler." >&2
      exit 2
    fi
    missing_tools+=("GCC $gcc_version")
    missing_tool_specs+=("gxx_impl_linux-$(uname -m | sed s/x86_64/64/)>=$gcc_version")
  fi
  if ! is_at_least "$cmake_version" cmake --version; then
    missing_tools+=("CMake $cmake_version") missing_tool_specs+=("cmake>=$cmake_version")
  fi
  if ! is_at_least "$node_version" node --version || ! command -v npm >/dev/null; then
    missing_tools+=("Node.js $node_version with npm") missing_tool_specs+=("nodejs>=$node_version")
  fi
}

check_toolchain_is_obtainable() {
  find_missing_tools
  if ((${#missing_tools[@]} == 0)) || conda_client >/dev/null; then return; fi
  {
    echo "The build needs these tools, in these versions or later, and they are missing or too old:"
    printf '  %s\n' "${missing_tools[@]}"
    echo "Put them on PATH. Or install micromamba, and ./dev will fetch them from conda-forge into build/deps:"
    # shellcheck disable=SC2016  # The user's shell expands it.
    echo '  "${SHELL}" <(curl -L micro.mamba.pm/install.sh)'
  } >&2
  exit 2
}

# Only the tools themselves go on PATH: conda's prefix also holds libraries that CMake would prefer to Debian's.
install_toolchain() {
  ((${#missing_tools[@]})) || return 0
  echo "Installing from conda-forge: ${missing_tool_specs[*]}" >&2
  local prefix name
  mkdir -p "$toolchain/bin"
  prefix=$(mktemp -du "$toolchain/conda-XXXX")
  conda_install "$prefix" "${missing_tool_specs[@]}"
  for name in cmake ctest cpack node npm; do
    if [[ -x $prefix/bin/$name ]]; then ln -sf "$prefix/bin/$name" "$toolchain/bin/$name"; fi
  done
  local compiler
  compiler=$prefix/bin/$(uname -m)-conda-linux-gnu-g++
  if [[ -x $compiler ]]; then
    # conda's specs give every program an RPATH into the prefix, whose SQLite and OpenSSL would replace the system's.
    rm -f "$prefix"/lib/gcc/*/*/specs
    # With --sysroot=/ it uses the system's C library and Debian's -dev packages. Sanitizers need its shared runtimes.
    {
      echo '#!/usr/bin/env bash'
      printf '[[ $* != *-fsanitize* ]] || set -- "$@" %q\n' "-Wl,-rpath,$prefix/lib"
      printf 'exec %q --sysroot=/ "$@"\n' "$compiler"
    } >"$toolchain/bin/g++"
    chmod +x "$toolchain/bin/g++"
  fi
  find_missing_tools
  if ((${#missing_tools[@]})); then
    echo "Still missing after the installation in $prefix: ${missing_tools[*]}" >&2
    exit 1
  fi
}
