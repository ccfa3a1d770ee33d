# goreleaser release --snapshot --clean builds everything into dist/.
version: 2
project_name: mini-agentic

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish powershell; do go run ./cmd/mini-agentic completion $shell > completions/mini-agentic.$shell; done'

builds:
  - &build
    id: mini-agentic
    main: ./cmd/mini-agentic
    binary: mini-agentic
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *build
    id: mini-agentic-cloud
    main: ./cmd/mini-agentic-cloud
    binary: mini-agentic-cloud

# The names hold no version, so that the installers need only a folder's address.
archives:
  - &archive
    id: mini-agentic
    ids: [mini-agentic]
    name_template: "{{ .Binary }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [LICENSE, README.md, docs/*, completions/*]
  - <<: *archive
    id: mini-agentic-cloud
    ids: [mini-agentic-cloud]
    files: [LICENSE, docs/cloud.md]

nfpms:
  - &package
    id: mini-agentic
    ids: [mini-agentic]
    package_name: mini-agentic
    description: A terminal coding agent for small local models, and hosted ones
    maintainer: The Mini Agentic authors
    license: MIT
    section: devel
    formats: [deb]
    recommends: [bubblewrap]
    contents:
      - {src: /usr/bin/mini-agentic, dst: /usr/bin/miniagentic, type: symlink}
      - {src: completions/mini-agentic.bash, dst: /usr/share/bash-completion/completions/mini-agentic}
      - {src: completions/mini-agentic.zsh, dst: /usr/share/zsh/vendor-completions/_mini-agentic}
      - {src: completions/mini-agentic.fish, dst: /usr/share/fish/vendor_completions.d/mini-agentic.fish}
      - {src: LICENSE, dst: /usr/share/doc/mini-agentic/copyright}
  - <<: *package
    id: mini-agentic-cloud
    ids: [mini-agentic-cloud]
    package_name: mini-agentic-cloud
    description: A self-hosted service that meters online models for Mini Agentic
    recommends: []
    contents:
      - {src: LICENSE, dst: /usr/share/doc/mini-agentic-cloud/copyright}

checksum:
  name_template: checksums.txt

release:
  draft: true
  extra_files:
    - glob: install/install.sh
    - glob: install/install.ps1

changelog:
  disable: true
