#!/usr/bin/env bash
# Vets the Go module for each platform of a release, with cgo off and no library.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A workspace supplies purego, and leaves go.mod and go.sum as they are.
purego=$(tools/purego_source.sh)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK=$work/go.work GOPROXY=off CGO_ENABLED=0
go() { tools/with_go.sh --no-library go "$@"; }
go work init "$PWD/go"
go work edit -replace "github.com/ebitengine/purego=$purego"

vet() {
  echo "go vet for $*"
  GOOS=$1 GOARCH=$2 go vet -C go "${@:3}" ./...
}
vet linux amd64
vet linux amd64 -tags wick_musl
vet linux arm64
vet darwin arm64
vet windows amd64
