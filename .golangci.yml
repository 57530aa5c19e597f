version: "2"

run:
  build-tags: [bench]

linters:
  enable: [bodyclose, errorlint, gosec, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    gosec:
      # Reading the files and running the programs that the user names is what tfout is for.
      excludes: [G304, G703]
    misspell:
      ignore-rules: [instanse, nmae]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec, bodyclose]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
