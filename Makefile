VERSION := $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
FUZZTIME ?= 5m
BENCH ?=

.PHONY: build test lint generate providers bench fuzz dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o tfout ./cmd/tfout

test:
	scripts/test.sh

lint:
	scripts/lint.sh

generate:
	go run ./internal/gendocs

providers:
	scripts/providers.sh

bench:
	TFOUT_TEST_TOOLS=$$(scripts/tools.sh test bench) go test -tags bench -count=1 -timeout 60m -run '^TestBench$(BENCH)' -v ./tests

FUZZ = FuzzRead:outputs FuzzExcerpts:internal/terraform/hcleval FuzzUnit:internal/terraform/terragrunt \
	FuzzSource:internal/config FuzzConfig:internal/config FuzzPattern:internal/load FuzzAddress:internal/ref \
	FuzzExpect:internal/contract FuzzMembers:internal/jsonvalue FuzzSkipper:internal/jsonvalue \
	FuzzName:internal/ref FuzzStars:internal/ref FuzzLoads:internal/format FuzzYAML:internal/format \
	FuzzVariables:internal/config/document FuzzInputs:internal/terraform/hcleval FuzzStack:internal/terraform/terragrunt \
	FuzzMoment:internal/load FuzzBaseline:internal/change FuzzParseBaseline:internal/change FuzzPlan:internal/planfile \
	FuzzRoutes:internal/reach FuzzWords:internal/reach

fuzz:
	for target in $(FUZZ); do \
		go test -run '^$$' -fuzz "$${target%%:*}" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s "./$${target#*:}" || exit; \
	done

dist:
	tools=$$(scripts/tools.sh release) && export TFOUT_VERSION=$(VERSION) && \
		export PATH="$$tools/release/bin:$$tools/go-licenses/bin:$$tools/ansible-2.20/bin:$$PATH" && \
		scripts/package-files.sh && goreleaser release --snapshot --clean && scripts/collection.sh
