# Builds a release on Linux, checks it there, and then checks it on real machines of the platforms
# for which Linux has only a stand-in. It publishes nothing.
name: release-check

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    container:
      image: debian:12
      # The checks mount folders into roots of their own.
      options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git make python3
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: make release
      - run: tools/cross/build.sh darwin_arm64 --tests && tools/cross/build.sh linux_arm64 --tests
      - run: make release-check
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: release
          retention-days: 1
          path: |
            build/release
            build/release-check/modèle
            build/cross/*/bin/wick_tests*

  native:
    needs: build
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin_arm64, runner: macos-15 }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm }
          - { platform: windows_amd64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go/go.mod
          cache: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: build
      - run: python -m tools.release.check native
      - name: Run the C++ tests of files, threads and kernels
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          tests=(build/cross/${{ matrix.platform }}/bin/wick_tests*)
          chmod +x "${tests[0]}"
          "${tests[0]}" --gtest_brief=1
