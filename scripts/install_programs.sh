#!/usr/bin/env bash
# Install the programs that the tests drive: from Debian two browsers, Spark's Java and PostgreSQL,
# and from conda-forge MySQL.
# Print a pytest -k expression that leaves out the tests of any that is still missing.
# With --all, a missing one is an error. With --mariadb, install only Debian's MariaDB.
set -euo pipefail

programs="${CUTLINE_PROGRAMS:-$HOME/.cache/cutline}"

has() {
  case "$1" in
    default-jre-headless) java -version ;;
    postgresql) command -v initdb || compgen -G "/usr/lib/postgresql/*/bin/initdb" ;;
    mysql-server) test -x "$programs/mysqld/bin/mysqld" || mysqld --version | grep -v MariaDB ;;
    *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

without() {
  case "$1" in
    chromium) echo "not report" ;;
    firefox-esr) echo "not firefox" ;;
    default-jre-headless) echo "not spark and not performance.md" ;;
    postgresql) echo "not postgres" ;;
    mysql-server) echo "not mysql" ;;
  esac
}

missing() {
  for package in chromium firefox-esr default-jre-headless postgresql; do
    has "$package" || echo "$package"
  done
}

from_debian() {
  local sudo
  sudo="$([ "$(id -u)" = 0 ] || echo sudo)"
  $sudo apt-get update -qq &&
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
} >&2

if [ "${1:-}" = --mariadb ]; then
  has mariadb-install-db || from_debian mariadb-server-core mariadb-client-core
  exit
fi

if [ -n "$(missing)" ] && command -v apt-get >/dev/null; then
  # shellcheck disable=SC2046 # One word a package.
  from_debian $(missing) || echo "apt-get could not install them all." >&2
fi

if ! has mysql-server && command -v micromamba >/dev/null; then
  micromamba create -qy -p "$programs/mysqld" -c conda-forge mysql-server >&2 ||
    echo "micromamba could not install MySQL." >&2
fi

wanted=""
for package in $(missing; has mysql-server || echo mysql-server); do
  if [ "${1:-}" = --all ]; then
    echo "$package is missing, and every test must run. Install it." >&2
    exit 1
  fi
  echo "$package is missing, so its tests are left out." >&2
  wanted="${wanted:+$wanted and }$(without "$package")"
done
echo "$wanted"
