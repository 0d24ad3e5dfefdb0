version: "2"
linters:
  default: standard
  enable: [errorlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [golines]
  settings:
    golines:
      max-len: 100
      tab-len: 4
      shorten-comments: true
