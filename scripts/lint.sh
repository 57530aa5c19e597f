#!/usr/bin/env bash
# Lints all Go and Python, tests included, and type-checks the Python source.
set -euo pipefail
cd "$(dirname "$0")/.."

bin=$(scripts/tools.sh lint)/lint/bin
"$bin/golangci-lint" run ./...
go mod tidy -diff
"$bin/ruff" check .
"$bin/ruff" format --check .
(cd ansible/collection && "$bin/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache --package plugins)
(cd internal/install && "$bin/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache ./*.py)
