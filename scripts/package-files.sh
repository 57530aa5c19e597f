#!/usr/bin/env bash
# Writes into build/ what the packages carry beside the binary: notices, completions and man pages. `make dist` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf build
mkdir -p build/{completions,man,licences}

for shell in bash fish zsh; do
  go run ./cmd/tfout completion $shell >build/completions/tfout.$shell
done
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) go run ./internal/gendocs -man build/man
gzip -9n build/man/*

# go-licenses fails on a licence that is unknown or forbids this use. Each system links a few modules of its own.
for system in linux darwin windows; do
  GOOS=$system go-licenses save ./cmd/tfout --ignore "$(go list -m)" --save_path build/$system --logtostderr=false \
    --log_file /dev/null --stderrthreshold ERROR
  cp -rf build/$system/. build/licences
  rm -rf build/$system
done
mkdir build/licences/go
cp "$(go env GOROOT)/LICENSE" build/licences/go

(
  echo "tfout is built with Go and these modules. The source of each, those under the Mozilla Public License included,"
  echo "is used unchanged, and \`go mod download MODULE@VERSION\` fetches it. Their licences and notices follow."
  echo
  for system in linux darwin windows; do
    GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}{{end}}{{end}}' ./cmd/tfout
  done | sort -u

  cd build/licences
  find . -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) ! -name '*.go' | sort |
    while read -r file; do
      printf '\n\n======== %s\n\n' "${file#./}"
      cat "$file"
    done
) >build/THIRD_PARTY_NOTICES.txt
rm -rf build/licences
