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

# More at once than there are cores, since the tests of real applies and of locks mostly wait.
flags=(-count=1 -timeout 40m -parallel $(($(getconf _NPROCESSORS_ONLN) + 2)))
# The race detector needs a C compiler.
if [ "$(go env CGO_ENABLED)" = 1 ]; then
  flags+=(-race)
fi

events=$(mktemp)
trap 'rm -f "$events"' EXIT
echo "building and running the tests; a dot is one that passed. With empty caches, the first dots take some minutes."
status=0
go tool gotestsum --format dots --hide-summary skipped --jsonfile "$events" -- "${flags[@]}" ./... || status=$?

count() { grep -c "\"Action\":\"$1\",\"Package\":\"[^\"]*\",\"Test\"" "$events" || true; }
if [ "$(count skip)" -gt 0 ]; then
  echo "skipped, for want of:"
  sed -n 's/^.*_test\.go:[0-9]*: needs \(.*\)\\n".*$/  \1/p' "$events" | sort | uniq -c
fi
echo "$(count pass) passed, $(count fail) failed, $(count skip) skipped"
exit $status
