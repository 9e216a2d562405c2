#!/bin/sh
# A feature's verification for ctxd's own repository: `scripts/verify-feature.sh F01` runs tests/features/F01.test.ts
# against a fresh build. Pin that test when you queue the feature:
#   ctxd add "..." --id F01 --verify "scripts/verify-feature.sh F01" --pin tests/features/F01.test.ts
set -eu
cd "$(dirname "$0")/.."

id=${1:-${CTXD_FEATURE_ID:-}}
if [ -z "$id" ]; then
  echo "Name a feature, as in: scripts/verify-feature.sh F01" >&2
  exit 2
fi
test="tests/features/$id.test.ts"
if [ ! -f "$test" ]; then
  echo "$id has no test. Write $test first." >&2
  exit 1
fi
exec npm test -- "$test"
