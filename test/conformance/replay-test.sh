#!/usr/bin/env bash
# Shows that recorded cases replay, and that a miss still fails there.
#
# Usage: replay-test.sh CONFORMANCE-CUDA CONFORMANCE-REPLAY
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# The last of these is written to miss, and so fails as a test when it is only recorded.
INGOT_TEST_RECORD=$folder "$1" >/dev/null \
  --gtest_filter='Matmul.SumsInF32:Reductions.UnusedLanesTakeNoPart:Tolerance.AMiss*' || true

"$2" "$folder/Matmul.SumsInF32-0" "$folder/Reductions.UnusedLanesTakeNoPart-0"

expect_failure() {
  local message status=0
  message=$("$2" "$3" 2>&1) || status=$?
  echo "$message"
  [[ $status == 1 && $message == *"$1"* ]]
}
expect_failure 'element 0 of @out' "$2" "$folder"/Tolerance.AMiss*
truncate -s 100 "$folder/Matmul.SumsInF32-0"
expect_failure 'not a recorded case' "$2" "$folder/Matmul.SumsInF32-0"
