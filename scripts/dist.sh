#!/usr/bin/env bash
# Builds release archives, and their checksums, into dist/.
#
#   scripts/dist.sh [OS/ARCH]...
#
# VERSION names the release; the default comes from git. DIST moves the folder.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ $# -eq 0 ]; then
	set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
fi
known=$(go tool dist list)
for target; do
	if ! grep -qxF -- "$target" <<<"$known"; then
		echo "dist.sh: $target is not an OS/ARCH that Go builds for" >&2
		exit 2
	fi
done

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for target; do
	os=${target%/*} arch=${target#*/}
	name=kubectl-whatif_${version}_${os}_${arch}
	mkdir -p "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.release=$version" \
		-o "$work/$name/" ./cmd/kubectl-whatif
	cp LICENSE deploy/clusterrole.yaml "$work/$name/"
	if [ "$os" = windows ]; then
		archive=$name.zip
		(cd "$work/$name" && zip -q "../$archive" -- *)
	else
		archive=$name.tar.gz
		# kubectl asks a program of this name for a plugin's completions.
		ln -s kubectl-whatif "$work/$name/kubectl_complete-whatif"
		(cd "$work/$name" && tar -czf "../$archive" -- *)
	fi
	mv "$work/$archive" "$dist/"
	echo "$dist/$archive"
done

cd "$dist"
shasum -a 256 "kubectl-whatif_${version}_"* >checksums.txt
