name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch: # Builds the installers, and publishes them only from a tag.

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.13"]
        include:
          - { os: ubuntu-latest, python: "3.11" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: matrix.python == '3.11'
        name: Lint, test, and self-test the frozen app
        run: .ci/run
      - if: matrix.python != '3.11'
        run: python run.py test

  build:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-15, macos-15-intel]
        include:
          # A Linux bundle needs the glibc that built it, and GitHub retires its older runners.
          - { os: ubuntu-latest, container: "python:3.13-bookworm" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      SIGNS: ${{ secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: github.ref_type == 'tag'
        name: The tag is the version
        run: grep -F "__version__ = \"${GITHUB_REF_NAME#v}\"" core/memsim/__init__.py
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress --yes
          echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - if: runner.os == 'macOS' && env.SIGNS == 'true'
        name: Unlock Apple's credentials
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          password=$(uuidgen)
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security list-keychains -d user -s "$keychain" login.keychain-db
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/certificate.p12"
          security import "$RUNNER_TEMP/certificate.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          rm "$RUNNER_TEMP/certificate.p12"
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" >/dev/null
          echo "MACOS_SIGNING_IDENTITY=$IDENTITY" >>"$GITHUB_ENV"
          if [[ -n $APPLE_ID ]]; then
            xcrun notarytool store-credentials memsim \
              --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM_ID" --password "$APPLE_APP_PASSWORD"
            echo "MACOS_NOTARY_PROFILE=memsim" >>"$GITHUB_ENV"
          fi
      - name: Freeze, self-test and pack
        run: python run.py build
      - if: runner.os == 'Linux'
        name: Self-test the installed .deb
        run: |
          apt-get update
          apt-get install --yes ./dist/*.deb
          QT_QPA_PLATFORM=offscreen memsim-qt --self-test
      - if: runner.os == 'Windows'
        name: Self-test the installed app
        shell: pwsh
        run: |
          Start-Process (Resolve-Path dist/*.exe).Path -ArgumentList /S -Wait
          $app = Start-Process "$env:LOCALAPPDATA/Programs/MemSim/memsim-qt.exe" -ArgumentList '--self-test', report.txt -Wait -PassThru
          Get-Content report.txt
          exit $app.ExitCode
      - if: runner.os == 'macOS'
        name: Self-test the app in the .dmg
        run: |
          hdiutil attach -mountpoint "$RUNNER_TEMP/dmg" dist/*.dmg
          "$RUNNER_TEMP/dmg/MemSim.app/Contents/MacOS/memsim-qt" --self-test
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish the installers with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --title "MemSim ${GITHUB_REF_NAME#v}" -- *
