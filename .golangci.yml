version: "2"

run:
  build-tags: [bench]

linters:
  enable: [bodyclose, depguard, errorlint, forbidigo, gosec, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    # The layers of docs/contributing.md. An import must pass every rule whose files match. Within a rule the
    # longest prefix decides, and $ ends an exact name.
    depguard:
      rules:
        base:
          files: ["**/internal/{fault,environ,jsonvalue,fileio,deadline,version,note,workers}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
          deny:
            - pkg: github.com/tfout/tfout
        ref:
          files: ["**/internal/ref/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/jsonvalue
          deny:
            - pkg: github.com/tfout/tfout
        settings:
          files: ["**/internal/settings/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/environ
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/fileio
          deny:
            - pkg: github.com/tfout/tfout
        contracts:
          files: ["**/backends/*.go", "**/outputs/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/environ
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/fileio
            - github.com/tfout/tfout/internal/deadline
            - github.com/tfout/tfout/internal/version
            - github.com/tfout/tfout/internal/workers
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/internal/settings
          deny:
            - pkg: github.com/tfout/tfout
        ansible:
          files: ["**/ansible/*.go", "**/ansible/collection/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/environ
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/fileio
            - github.com/tfout/tfout/internal/deadline
            - github.com/tfout/tfout/internal/version
            - github.com/tfout/tfout/internal/workers
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/outputs
          deny:
            - pkg: github.com/tfout/tfout
        knowledge:
          files: ["**/backends/*/*.go", "**/internal/{connect,terraform}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/environ
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/fileio
            - github.com/tfout/tfout/internal/deadline
            - github.com/tfout/tfout/internal/version
            - github.com/tfout/tfout/internal/workers
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/internal/settings
            - github.com/tfout/tfout/backends
            - github.com/tfout/tfout/internal/connect
            - github.com/tfout/tfout/internal/terraform
          deny:
            - pkg: github.com/tfout/tfout
        drivers:
          files: ["**/backends/*/*.go", "!**/backends/all/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/terraform/hcleval
          deny:
            - pkg: github.com/tfout/tfout/backends/
            - pkg: github.com/tfout/tfout/internal/terraform
        connect:
          files: ["**/internal/connect/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout/backends/
            - pkg: github.com/tfout/tfout/internal/terraform
        terraform:
          files: ["**/internal/terraform/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout/backends/
            - pkg: github.com/tfout/tfout/internal/connect/
            - pkg: github.com/tfout/tfout/internal/terraform/encryption
            - pkg: github.com/tfout/tfout/internal/terraform/terragrunt
        load:
          files: ["**/internal/load/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/environ
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/fileio
            - github.com/tfout/tfout/internal/deadline
            - github.com/tfout/tfout/internal/version
            - github.com/tfout/tfout/internal/workers
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/backends$
            - github.com/tfout/tfout/outputs
            - github.com/tfout/tfout/internal/note
            - github.com/tfout/tfout/internal/estate
            - github.com/tfout/tfout/internal/connect$
            - github.com/tfout/tfout/internal/terraform
          deny:
            - pkg: github.com/tfout/tfout
        estate:
          files: ["**/internal/estate/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/outputs
            - github.com/tfout/tfout/backends$
          deny:
            - pkg: github.com/tfout/tfout
        secrets:
          files: ["**/internal/secrets/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/outputs
            - github.com/tfout/tfout/internal/note
            - github.com/tfout/tfout/internal/estate
            - github.com/tfout/tfout/internal/secrets
          deny:
            - pkg: github.com/tfout/tfout
        query:
          files: ["**/internal/{query,contract,rival,change,planfile}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfout/tfout/internal/fault
            - github.com/tfout/tfout/internal/jsonvalue
            - github.com/tfout/tfout/internal/ref
            - github.com/tfout/tfout/outputs
            - github.com/tfout/tfout/internal/fileio
            - github.com/tfout/tfout/internal/note
            - github.com/tfout/tfout/internal/estate
            - github.com/tfout/tfout/internal/secrets
            - github.com/tfout/tfout/internal/query
            - github.com/tfout/tfout/internal/planfile
          deny:
            - pkg: github.com/tfout/tfout
        features:
          files: ["**/internal/{config,inventory,reach,format,install,sshagent,scaffold}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout$
            - pkg: github.com/tfout/tfout/backends/
            - pkg: github.com/tfout/tfout/internal/app
            - pkg: github.com/tfout/tfout/internal/cli
            - pkg: github.com/tfout/tfout/internal/plugin
            - pkg: github.com/tfout/tfout/internal/gendocs
            - pkg: github.com/tfout/tfout/internal/inventory
            - pkg: github.com/tfout/tfout/internal/format
            - pkg: github.com/tfout/tfout/internal/install
            - pkg: github.com/tfout/tfout/internal/sshagent
        features-apart-from-config:
          files: ["**/internal/{inventory,reach,format,install,sshagent,scaffold}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout/internal/config$
        app:
          files: ["**/internal/app/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout$
            - pkg: github.com/tfout/tfout/internal/cli
            - pkg: github.com/tfout/tfout/internal/plugin
            - pkg: github.com/tfout/tfout/internal/gendocs
        front-ends:
          files: ["**/tfout.go", "**/internal/plugin/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout$
            - pkg: github.com/tfout/tfout/internal/cli
            - pkg: github.com/tfout/tfout/internal/plugin
            - pkg: github.com/tfout/tfout/internal/gendocs
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout$
            - pkg: github.com/tfout/tfout/internal/gendocs
        testkit:
          files: ["$all", "!$test", "!**/internal/testkit/**"]
          list-mode: lax
          deny:
            - pkg: github.com/tfout/tfout/internal/testkit
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|ExpandEnv)$
          msg: take an environ.Env from the caller
    gosec:
      # Reading the files and running the programs that the user names is what tfout is for.
      excludes: [G304, G703]
    lll:
      line-length: 120
      tab-width: 1
    misspell:
      ignore-rules: [instanse, nmae]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go|internal/testkit/
        linters: [gosec, bodyclose, forbidigo]
      - path: internal/environ/
        linters: [forbidigo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
