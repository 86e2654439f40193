#!/usr/bin/env bash
# Checks that the last commit installs as a user would install it: into an empty
# module outside the checkout, with no replace line.
set -euo pipefail

module=github.com/kube-whatif/whatif
root=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The module path is not published, so git is pointed at a copy of this commit.
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
	git fetch --quiet --unshallow # the adapter requires an earlier commit
fi
git init --quiet --bare --initial-branch=main "$work/whatif.git"
git -C "$root" push --quiet "$work/whatif.git" HEAD:refs/heads/main
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/whatif.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
export GOPRIVATE=$module GIT_ALLOW_PROTOCOL=file:https GOBIN="$work/bin" GOFLAGS=-mod=mod
commit=$(git -C "$root" rev-parse HEAD)

mkdir "$work/library" "$work/autoscaler"
cd "$work/library"
go mod init example.com/library
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```go$/,/^```$/{/^```/!p}' "$root/README.md" >main.go
go get "$module@$commit"
go mod tidy
go list -m all >/dev/null
go run .

cd "$work"
go install "$module/cmd/kubectl-whatif@main"
"$GOBIN/kubectl-whatif" version

cd "$work/autoscaler"
go mod init example.com/autoscaler
printf 'package adapter\n\nimport "%s/autoscaler"\n\nvar New = autoscaler.NewClusterSnapshot\n' "$module" >adapter.go
go get "$module/autoscaler@$commit"
go build ./...
