#!/usr/bin/env bash
# Runs every test that this machine can, and lists those that it skipped. With CI=true a skip is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname -s)" = Linux ]; then
  # Status 3 means no installer. Any other failure is a broken install, which must not pass as a skip.
  TFOUT_TEST_TOOLS=$(scripts/tools.sh test) || [ $? -eq 3 ]
  export TFOUT_TEST_TOOLS
else
  echo "skipped: everything in tests/, which needs Linux"
fi
if [ "${CI:-}" = true ]; then
  export TFOUT_TEST_REQUIRE=1
fi

flags=(-count=1 -timeout 30m -v)
# The race detector needs a C compiler.
if [ "$(go env CGO_ENABLED)" = 1 ]; then
  flags+=(-race)
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
go test "${flags[@]}" ./... >"$log" 2>&1 || status=$?

if [ $status -eq 0 ]; then
  grep '^ok ' "$log"
else
  grep -vE '^(=== |\? | *--- (PASS|SKIP))' "$log"
fi
count() { grep -cE "^ *--- $1" "$log" || true; }
if [ "$(count SKIP)" -gt 0 ]; then
  echo "skipped, for want of:"
  sed -n 's/^.*_test\.go:[0-9]*: needs /  /p' "$log" | sort | uniq -c
fi
echo "$(count PASS) passed, $(count FAIL) failed, $(count SKIP) skipped"
exit $status
