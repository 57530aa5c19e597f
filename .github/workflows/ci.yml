name: ci
on:
  pull_request:
  push:
    branches: [main]
  # New vulnerabilities are published whether or not the code changes.
  schedule:
    - cron: "0 6 * * 1"
permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # The tests make user, mount and network namespaces.
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y bzip2
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/tfout
            ~/.cache/go-build
            /go/pkg/mod
          key: ci-${{ hashFiles('scripts/tools.sh', 'go.sum') }}
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  short:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26"}
      - run: go test -short ./...

  vulnerabilities:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true}
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...
