version: "2"
run:
  build-tags: [cluster, urfave_cli_no_docs]
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      # Files that were written are closed by package store, or checked where they are closed.
      exclude-functions: [(io.Closer).Close, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
