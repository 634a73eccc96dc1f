#!/bin/bash
# Usage: check-each.sh TEST FOLDER
#
# Splits TEST into FOLDER and compiles each .ingot file there, with the flags on
# its "# FLAGS:" line. The file's own CHECK lines must match the diagnostics and
# the IR, and it must fail if and only if they expect an error. A file whose name
# starts with "_" is only there to be imported, as are those beside this script.
set -euo pipefail

rm -rf "$2"
split-file "$1" "$2"
cp "$(dirname "$0")"/_*.ingot "$2"
cd "$2"

for case in [!_]*.ingot; do
  echo "$case"
  read -ra flags <<<"$(sed -n 's/^# FLAGS: //p' "$case")"
  status=0
  ingot ir "$case" --after frontend "${flags[@]}" >"$case.out" 2>&1 || status=$?
  # An excerpt may hold a comment, which must not match itself.
  grep -v '^# CHECK' "$case.out" | FileCheck --strict-whitespace "$case"
  expected=0
  if grep -q '^# CHECK.*error:' "$case"; then expected=1; fi
  test "$status" = "$expected"
done
