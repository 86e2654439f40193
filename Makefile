# CONTRIBUTING.md says what each target is for.

BIN ?= $(CURDIR)/bin

.PHONY: build example test lint race e2e install-check soak bench bench-matrix dist

build:
	go build -o $(BIN)/ ./cmd/kubectl-whatif

# The example does not fit, and status 1 is that answer.
example: build
	$(BIN)/kubectl-whatif fit --from examples/cluster.yaml -f examples/workload.yaml || test $$? -eq 1

test:
	go test -timeout 30m ./...
	go -C autoscaler test -timeout 30m ./...

lint:
	go -C tools build -o $(BIN)/ tool
	set -e; for module in . autoscaler e2e; do (cd $$module && $(BIN)/golangci-lint run ./... && go vet ./...); done

race:
	go test -race -run Concurrently ./framework ./simulator

e2e:
	go -C e2e test -count=1 -timeout 45m ./...

install-check:
	scripts/check-install.sh

soak:
	go test ./internal/oracle -v -soak -timeout 0

bench:
	go -C autoscaler run ./internal/race

# The limit keeps the 50,000-node rows within a machine of 24 GiB.
bench-matrix:
	GOMEMLIMIT=19GiB go -C autoscaler run ./internal/race -rows '^(matrix|growth)/'

dist:
	scripts/dist.sh
