# shellcheck shell=bash
# Installs the linters and type checkers for Python and JavaScript into build/deps, when scripts/lint needs them.

python_linters=${deps:?}/python-linters
javascript_linters=$deps/javascript-linters

install_python_linters() {
  if [[ ! -x $python_linters/bin/mypy ]]; then
    if ! conda_client >/dev/null; then
      echo "Ruff and mypy come from conda-forge: put micromamba, mamba or conda on PATH." >&2
      return 1
    fi
    conda_install "$python_linters" ruff mypy
  fi
}

install_javascript_linters() {
  mkdir -p "$javascript_linters"
  cp "${root:?}"/scripts/linters/{eslint.config.js,package.json} "$javascript_linters"
  if ! cmp -s {"$root/scripts/linters","$javascript_linters/node_modules"}/package-lock.json; then
    cp "$root/scripts/linters/package-lock.json" "$javascript_linters"
    npm ci --prefix "$javascript_linters" --engine-strict --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
    cp "$javascript_linters/package-lock.json" "$javascript_linters/node_modules"
  fi
}
