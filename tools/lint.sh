#!/usr/bin/env bash
# Runs every static check. With --fix, it only formats.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh lint

sources() {
  { set +x; } 2>/dev/null
  git ls-files --cached --others --exclude-standard -- "$@" ':!*/generated/*' |
    while read -r file; do [[ ! -f $file ]] || echo "$file"; done
}

if [[ ${1:-} == --fix ]]; then
  sources '*.cpp' '*.hpp' '*.cu' '*.c' '*.h' | xargs clang-format-22 -i
  tools/with_pytorch.sh ruff check --quiet --select I --fix
  tools/with_pytorch.sh ruff format --quiet
  (cd go && ../tools/with_go.sh --pinned golangci-lint fmt)
  exit
fi

set -x
sources '*.cpp' '*.hpp' '*.cu' '*.c' '*.h' | xargs clang-format-22 --dry-run --Werror
sources '*.sh' .ci/run | xargs shellcheck
"$(tools/conda_prefix.sh actionlint actionlint)/bin/actionlint"
python3 -m tools.opgen --check
python3 -m tools.layering
python3 -m tools.local_names
tools/with_pytorch.sh ruff format --check
tools/with_pytorch.sh ruff check
tools/with_pytorch.sh mypy
unformatted=$(tools/with_go.sh --pinned gofmt -l go tests/go)
[[ -z $unformatted ]]
(cd go && ../tools/with_go.sh --pinned go vet ./...)
(cd go && ../tools/with_go.sh --pinned golangci-lint run)
# Debian's own Python has Clang's bindings.
/usr/bin/python3 -m tools.api
python3 -m tools.tidy build
