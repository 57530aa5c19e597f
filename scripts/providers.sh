#!/usr/bin/env bash
# Rewrites internal/secrets/providers.txt from the schemas of the providers that tools.sh pins.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(scripts/tools.sh providers)/providers
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The packages put their programs in several layouts, so each is linked into the one that -plugin-dir takes.
versions=() required=
while read -r program; do
  IFS=_ read -r name version _ <<<"${program##*/terraform-provider-}"
  versions+=("$name=${version#v}")

  source=providers.test/pinned/$name
  folder=$work/plugins/$source/${version#v}/$(go env GOOS)_$(go env GOARCH)
  mkdir -p "$folder"
  ln -s "$program" "$folder"
  required+="$name = { source = \"$source\" }"$'\n'
done < <(find "$tools/bin" "$tools/plugins" -type f -name 'terraform-provider-*')
printf 'terraform {\nrequired_providers {\n%s}\n}\n' "$required" >"$work/main.tf"

tofu=("$tools/bin/tofu" -chdir="$work")
"${tofu[@]}" init -plugin-dir "$work/plugins" >/dev/null
"${tofu[@]}" providers schema -json | go run ./internal/secrets/genschema "${versions[@]}" >"$work/providers.txt"
mv "$work/providers.txt" internal/secrets/providers.txt
