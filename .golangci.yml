version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      - path: learn/gen/ # The assembler is made to be imported with a dot, so that a kernel reads as assembly.
        text: dot.imports
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
