PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
TAGS := urfave_cli_no_docs
# See internal/pipe/closed.go.
ENTRY = $(if $(filter linux/amd64 linux/arm64,$(shell go env GOOS)/$(shell go env GOARCH)),-E mrtools_entry)
SHELL := bash
.SHELLFLAGS := -e -o pipefail -c

.PHONY: build demo test test-portable test-arm64 test-race test-install test-cluster lint bench install dist clean

build:
	CGO_ENABLED=0 go build -trimpath -tags $(TAGS) -ldflags '-s -w $(ENTRY) -X mrtools/internal/cli.Version=$(VERSION)' -o $(or $(BIN),bin)/ ./cmd/...

demo: build
	@PATH="$$PWD/bin:$$PATH" scripts/demo.sh "$${FILE-}"

# The tests run binaries that Go's test cache knows nothing of.
test:
	go test -count=1 -tags $(TAGS) ./...

# Without the assembly, as on processors other than x86 and arm64, and with bounds checks on the unsafe reads.
test-portable:
	go test -count=1 -tags purego,bounds,$(TAGS) -short ./...

# Emulation is slow, above all in starting a process: so the packages that compute, and some scripts of the real binaries.
# Under qemu the signal for a mapped file that shrinks comes with no address, so Go takes it for a nil pointer.
ARM64_PACKAGES := ./internal/{codec,decimal,expr,extsort,format,input,key,memory,parquet,partition,pipeline,record,regex,schema,source} ./internal/aggregate/... ./internal/collect
test-arm64:
	scripts/test-arm64.sh -count=1 -tags $(TAGS) -short -skip FileThatShrinks $(ARM64_PACKAGES)
	scripts/test-arm64.sh -count=1 -tags $(TAGS) -run '^TestScripts$$' ./cmd ./cmd/mr{join,map,sort}

test-install:
	scripts/test-install.sh

test-race:
	go test -count=1 -tags $(TAGS) -race -short -timeout 40m ./...

test-cluster:
	scripts/cluster/test.sh

# golangci-lint's usual cache mixes up checkouts, and then misses their nolint comments.
lint:
	go vet -tags cluster,$(TAGS) ./...
	GOOS=darwin GOARCH=arm64 go vet -tags $(TAGS) ./...
	GOLANGCI_LINT_CACHE="$$PWD/build/lint" golangci-lint run ./...
	shellcheck -x .ci/run $$(find scripts -name '*.sh')

bench: build
	scripts/bench/run.sh $(BENCH)

install: build
	scripts/install.sh bin '$(DESTDIR)$(PREFIX)'

dist:
	scripts/dist.sh '$(VERSION)'

clean:
	rm -rf bin build dist
