version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      - path: learn/gen/ # The assembler is made to be imported with a dot, so that a kernel reads as assembly.
        text: dot.imports
      - path: pipeline/spec/ # A study key's description is in its struct tag, which cannot be broken.
        linters: [lll]
        source: '`key:".*"`$'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
