export CGO_ENABLED := $(if $(filter -race,$(GOFLAGS)),1,0)

BUF  := go tool -modfile=tools/buf/go.mod buf
SQLC := go tool -modfile=tools/sqlc/go.mod sqlc

OASDIFF := go tool -modfile=tools/oasdiff/go.mod oasdiff

GOLANGCI_LINT ?= golangci-lint
PREFIX        ?= $(HOME)/.local
PLATFORMS     ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
SOAK_TIME     ?= 10m
BASELINE      := e2e/promises/testdata

.PHONY: build
build: ## Write bin/ambient, bin/acpctl and bin/runnerd
	go build -o bin/ ./cmd/...

.PHONY: install
install: build ## Copy the programs to PREFIX/bin, which is ~/.local/bin by default
	install -d "$(PREFIX)/bin" && install bin/ambient bin/acpctl bin/runnerd "$(PREFIX)/bin"

.PHONY: dist
dist: ## Write an archive for each of PLATFORMS to dist/
	@tools/dist.sh $(PLATFORMS)

.PHONY: demo
demo: build ## Watch an agent fix a failing test, with a scripted model and no key
	@examples/demo/demo.sh bin

.PHONY: run
run: build ## Start the platform for real use, with ANTHROPIC_API_KEY
	@exec bin/ambient up

.PHONY: test
test: ## Run the tests that need no browser and no cluster
	go test -count=1 -timeout 30m $(TESTFLAGS) ./...

.PHONY: test-console
test-console: ## Use the console in Chromium
	go test -tags browser -count=1 -timeout 20m ./e2e/console $(TESTFLAGS)

.PHONY: test-sdks
test-sdks: node_modules ## Play one scenario in Go, TypeScript and Python
	go test -tags sdks -count=1 $(TESTFLAGS) ./e2e/sdks

.PHONY: test-race
test-race: export GOFLAGS += -race
test-race: export CGO_ENABLED := 1
test-race: ## Run the tests of concurrent code and a short soak under the race detector, which needs a C compiler
	go test -count=1 -timeout 30m $(TESTFLAGS) ./handlers/batch ./handlers/streams ./controlplane/... ./runnerd/... ./sdk/...
	go test -count=1 -timeout 30m $(TESTFLAGS) ./handlers -run 'Subscriber|Stream|Watch|Replica|Race|Concurrent|AtOnce'
	go test -count=1 -tags soak $(TESTFLAGS) ./e2e/soak -run TestSoak -time 1m
	GOFLAGS= $(MAKE) build

.PHONY: test-install
test-install: ## Use the programs from an archive and from make install, as an ordinary user
	go test -tags install -count=1 -timeout 30m $(TESTFLAGS) ./e2e/install

.PHONY: soak
soak: ## Kill processes and cut connections for SOAK_TIME, from SEED, and check that nothing was lost
	go test -tags soak -count=1 -timeout 0 -v $(TESTFLAGS) ./e2e/soak -time $(SOAK_TIME) $(if $(SEED),-seed $(SEED))

.PHONY: breaking
breaking: ## Check that the API still offers all that the baseline did
	$(BUF) breaking schema --against $(BASELINE)/proto.binpb
	$(OASDIFF) breaking --fail-on ERR $(BASELINE)/openapi.json gen/openapi/openapi.json

.PHONY: baseline
baseline: breaking ## At a release, record what later versions must keep offering and opening
	$(BUF) build schema --exclude-source-info -o $(BASELINE)/proto.binpb
	cp gen/openapi/openapi.json $(BASELINE)
	go test -count=1 ./e2e/promises -record

.PHONY: bench
bench: ## Measure the built binaries beside their baselines
	go test ./e2e/bench -run '^$$' -bench . -benchtime 1x -timeout 2h $(TESTFLAGS)

.PHONY: test-cluster
test-cluster: ## Deploy to the cluster in KUBECONFIG, and test there
	go test -tags cluster -count=1 -parallel 3 -timeout 20m -v $(TESTFLAGS) ./e2e/cluster

.PHONY: bench-cluster
bench-cluster: ## Measure a start there beside a bare pod
	go test -tags cluster -run '^$$' -bench . -benchtime 9x ./e2e/cluster

# golangci-lint finds cached results by content but stores absolute paths in them. With one cache for two
# checkouts, the second gets findings in the first one's files, which no exclusion or nolint comment matches.
.PHONY: lint
lint: export GOLANGCI_LINT_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ambient/lint$(CURDIR)
lint: node_modules ## Check the hand-written code and the proto files
	go vet -tags cluster,browser,sdks,soak,install ./...
	$(GOLANGCI_LINT) run
	$(BUF) lint schema
	npm run --silent lint
	ruff check && ruff format --check && cd sdk/python && mypy

.PHONY: generate
generate: generate-api generate-proto generate-queries generate-web ## Rewrite gen/ and docs/reference/ from schema/, queries/ and web/
	go run ./tools/rowgen
	go run ./tools/docgen

.PHONY: generate-api
generate-api:
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	go run ./tools/apigen -scratch "$$scratch" && \
	go tool ogen -loglevel error -config schema/ogen.yaml -clean -package oas -target gen/oas "$$scratch/server.yaml" && \
	go tool ogen -loglevel error -config schema/ogen.yaml -clean -package runneroas -target gen/runneroas "$$scratch/runner.yaml" && \
	mkdir -p gen/client && go tool oapi-codegen -config schema/oapi-codegen.yaml "$$scratch/client.json"

.PHONY: generate-proto
generate-proto:
	$(BUF) generate --clean --template schema/buf.gen.yaml

.PHONY: generate-queries
generate-queries:
	rm -rf gen/db && $(SQLC) generate -f queries/sqlc.yaml

.PHONY: generate-web
generate-web: generate-api node_modules
	npm run --silent generate --workspaces

node_modules: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund && touch $@

.PHONY: help
help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' Makefile
