version: "2"
linters:
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005 is off because our errors are whole sentences, often several.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
