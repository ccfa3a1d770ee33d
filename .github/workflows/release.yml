name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  GITHUB_TOKEN: ${{ github.token }}

jobs:
  archives:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Check that the tag is the program's version
        run: test "$(go run ./cmd/mini-agentic --version)" = "mini-agentic ${GITHUB_REF_NAME#v}"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean

  dmg:
    needs: archives
    runs-on: macos-latest
    env:
      GH_REPO: ${{ github.repository }}
    steps:
      - name: Put a universal binary in a disk image
        run: |
          gh release download "$GITHUB_REF_NAME" --pattern 'mini-agentic_darwin_*' --pattern checksums.txt
          mkdir image amd64
          tar -xzf mini-agentic_darwin_arm64.tar.gz -C image
          tar -xzf mini-agentic_darwin_amd64.tar.gz -C amd64
          lipo -create image/mini-agentic amd64/mini-agentic -output universal
          codesign --force --sign - universal
          mv universal image/mini-agentic
          ln -s mini-agentic image/miniagentic
          image/mini-agentic --version
          hdiutil create -volname "Mini Agentic" -srcfolder image -format UDZO mini-agentic.dmg
          shasum -a 256 mini-agentic.dmg >> checksums.txt
          gh release upload "$GITHUB_REF_NAME" mini-agentic.dmg checksums.txt --clobber
