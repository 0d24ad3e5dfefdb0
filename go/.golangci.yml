version: "2"
linters:
  default: standard
  enable: [errorlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
