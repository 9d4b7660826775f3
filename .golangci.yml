version: "2"
linters:
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      # gazelle_binary takes a language written to Gazelle's first API, which points to its second.
      - path: ^(gazelle_ext|tests/gazelle)/
        text: "should be inlined|SA1019: .*bazel-gazelle/v2"
  settings:
    misspell:
      # ELF has RELA sections.
      ignore-rules: [rela]
    staticcheck:
      # ST1005 is off because our errors are whole sentences, often several.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
