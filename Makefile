VERSION := $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
FUZZTIME ?= 5m

.PHONY: build test lint generate bench fuzz dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o tfout ./cmd/tfout

test:
	scripts/test.sh

lint:
	scripts/lint.sh

generate:
	go run ./internal/gendocs

bench:
	TFOUT_TEST_TOOLS=$$(scripts/tools.sh test bench) go test -tags bench -count=1 -timeout 60m -run '^TestBench' -v ./tests

fuzz:
	go test -run '^$$' -fuzz FuzzRead -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./outputs
	go test -run '^$$' -fuzz FuzzExcerpts -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./internal/terraform/hcleval
	go test -run '^$$' -fuzz FuzzSource -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./internal/config
	go test -run '^$$' -fuzz FuzzConfig -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./internal/config
	go test -run '^$$' -fuzz FuzzAddress -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./internal/query

dist:
	tools=$$(scripts/tools.sh release) && PATH="$$tools/release/bin:$$tools/ansible-2.20/bin:$$PATH" \
		TFOUT_VERSION=$(VERSION) goreleaser release --snapshot --clean
