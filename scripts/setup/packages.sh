# shellcheck shell=bash
# Installs packages from Debian and conda-forge.

run_as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_index() {
  run_as_root apt-get update -qq
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  update_package_index
  run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the packages named in scripts/packages/KIND*.txt.
install_package_lists() {
  local packages
  mapfile -t packages < <(sed -e 's/ *#.*//' -e '/^$/d' "${root:?}/scripts/packages/$1"*.txt)
  install_packages "${packages[@]}"
}

# Prints the first conda-forge client on PATH.
conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# conda_install PREFIX SPEC...
conda_install() {
  "$(conda_client)" create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# Prints the URI of the Debian mirror that apt uses, or nothing on another distribution.
get_debian_mirror() {
  # shellcheck disable=SC2016  # apt expands the field.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 2>/dev/null | sed -n 1p
}
