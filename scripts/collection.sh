#!/usr/bin/env bash
# Builds the collection's tarball, with the Linux binaries that goreleaser left in dist/. `make dist` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Galaxy takes 20 MB at most.
limit=${TFOUT_COLLECTION_LIMIT:-19500000}

rm -rf build/collection
cp -r ansible/collection build/collection
cp build/THIRD_PARTY_NOTICES.txt build/collection
mkdir build/collection/bin
for architecture in amd64 arm64; do
  cp dist/linux_linux_${architecture}_*/tfout build/collection/bin/tfout-linux-$architecture
done
ansible-galaxy collection build build/collection --force --output-path dist

cd dist
tarball=$(echo tfout-state-*.tar.gz)
size=$(wc -c <"$tarball")
if [ "$size" -gt "$limit" ]; then
  rm "$tarball"
  echo "$tarball has $size bytes, and the limit is $limit" >&2
  exit 1
fi
sha256sum "$tarball" >>checksums.txt
