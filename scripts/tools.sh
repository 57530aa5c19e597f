#!/usr/bin/env bash
# Installs the pinned programs that the tests and linters need, and prints the folder that holds them.
# Usage: tools.sh [test] [bench] [lint] [release] [providers]. Exits 3 when no conda-style installer is on PATH.
set -euo pipefail

root=${TFOUT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tfout/tools}
if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "tools.sh: none of micromamba, mamba and conda is on PATH" >&2
  exit 3
fi
mkdir -p "$root"
export npm_config_update_notifier=false npm_config_audit=false npm_config_fund=false CONDA_NOTIFY_OUTDATED_CONDA=false

# once NAME PINS COMMAND... runs COMMAND unless NAME was last installed with the same pins.
once() {
  local name=$1 pins=$2
  shift 2
  [ "$(cat "$root/$name.pins" 2>/dev/null)" = "$pins" ] && return
  echo "installing $name: $pins" >&2
  rm -rf "${root:?}/$name" "$root/$name.pins"
  "$@" >&2
  echo "$pins" >"$root/$name.pins"
}

conda_env() {
  local name=$1
  shift
  once "$name" "$*" "$installer" create --yes --quiet --prefix "$root/$name" --override-channels --channel conda-forge "$@"
}

# Debian's unstable suite has a new ansible-core months before conda-forge does. It is unpacked, not installed, and
# runs on the Python of ansible-2.20.
unpack_newest_ansible() {
  local dir=$root/ansible-newest mirror codename site
  "$root/ansible-2.20/bin/python3" -m venv --system-site-packages --without-pip "$dir"
  mkdir -p "$dir/apt/lists/partial" "$dir/apt/cache"

  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # These are apt's placeholders.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $codename" | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$dir/apt/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$dir/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$dir/apt/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$dir/apt/cache"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$dir/apt" && "${apt[@]}" download ansible-core && dpkg -x ansible-core_*.deb files)

  site=$("$dir/bin/python3" -c 'import site; print(site.getsitepackages()[0])')
  mv "$dir"/apt/files/usr/lib/python3/dist-packages/* "$site"
  sed -i "1c#!$dir/bin/python3" "$dir"/apt/files/usr/bin/*
  mv "$dir"/apt/files/usr/bin/* "$dir/bin"
  rm -rf "$dir/apt"
}

install_test_tools() {
  conda_env terraform terraform=1.15.5 opentofu=1.11.5 terragrunt=1.0.6 terraform-provider-tls=4.3.0
  conda_env minio minio-server=2025.01.20.14.49.07 minio-client=2025.08.13.08.35.41
  conda_env node nodejs=22
  once azurite azurite@3.37.0 env PATH="$root/node/bin:$PATH" npm install --silent --prefix "$root/azurite" azurite@3.37.0
  conda_env ansible-2.16.3 ansible-core=2.16.3 python=3.12
  conda_env ansible-2.17 ansible-core=2.17.6 python=3.12
  conda_env shells bash=5.2.37 zsh=5.9 fish=4.6.0 powershell=7.5.4 openssh=10.2p1 docker-compose=5.1.4
  conda_env moto moto=5.1.22 flask flask-cors python=3.13
  conda_env stores postgresql=18.6 consul=1.7.3 kubernetes-server=1.34.3 etcd=3.4.16
  conda_env vault vault=2.0.1
  once gcs fake-gcs-server@v1.56.1 env GOBIN="$root/gcs/bin" go install github.com/fsouza/fake-gcs-server@v1.56.1
  # ansible-test would fetch its checkers with pip.
  conda_env sanity ansible-core=2.20.3 ansible-lint=26.3.0 pycodestyle=2.14.0 pylint=4.0.7 yamllint=1.38.0 \
    voluptuous=0.16.0 python=3.13
  install_release_tools
  if grep -qs '^ID=debian' /etc/os-release; then
    once ansible-newest "unstable in $(date +%Y-%m), on $(cat "$root/ansible-2.20.pins")" unpack_newest_ansible
  fi
}

install_release_tools() {
  conda_env ansible-2.20 ansible-core=2.20.3 python=3.13
  conda_env release goreleaser=2.11.2 actionlint=1.7.12
  once go-licenses v2.0.1 env GOBIN="$root/go-licenses/bin" go install github.com/google/go-licenses/v2@v2.0.1
}

# The providers whose sensitive attributes are in internal/secrets/providers.txt.
install_providers_tools() {
  local pins=(aws=6.46.0 azuread=3.8.0 azurerm=4.74.0 cloudflare=2.8.0 digitalocean=1.20.0 github=5.45.0
    gitlab=16.4.1 google=7.33.0 helm=3.1.2 kubernetes=3.1.0 oci=8.3.0 openstack=1.31.0 postgresql=1.26.0
    rancher2=13.1.4 random=3.9.0 tls=4.3.0 vault=5.9.0)
  conda_env providers opentofu=1.11.5 "${pins[@]/#/terraform-provider-}"
}

# The commit of 0.2.0, which the benchmark compares with.
last_release=15b4a80

build_last_release() {
  local source=$root/earlier/source
  mkdir -p "$source"
  git archive "$last_release" | tar -x -C "$source"
  CGO_ENABLED=0 go build -C "$source" -trimpath -ldflags='-s -w' -o "$root/earlier/tfout" ./cmd/tfout
  rm -rf "$source"
}

install_bench_tools() {
  once tfstate-lookup v1.12.1 env GOBIN="$root/tfstate-lookup/bin" \
    go install github.com/fujiwara/tfstate-lookup/cmd/tfstate-lookup@v1.12.1
  [ -n "${TFOUT_TEST_EARLIER:-}" ] || once earlier "$last_release" build_last_release
}

install_lint_tools() {
  conda_env lint golangci-lint=2.12.2 ruff=0.15.9 mypy=1.19.1 python=3.13
}

for group in "$@"; do
  "install_${group}_tools"
done
echo "$root"
