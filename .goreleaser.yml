# Run through `make dist`, which supplies the version. Nothing is published.
version: 2
project_name: tfout

snapshot:
  version_template: "{{ .Env.TFOUT_VERSION }}"

builds:
  - &build
    id: linux
    main: ./cmd/tfout
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64]
    hooks:
      post: ansible-galaxy collection build ansible/collection --force --output-path dist
  # Each further target compiles the standard library and the SDKs afresh, so the tests leave them out.
  - <<: *build
    id: others
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    hooks: {}
    skip: '{{ isEnvSet "TFOUT_DIST_QUICK" }}'

archives:
  - allow_different_binary_count: true
    files: [LICENSE, README.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/tfout-state-*.tar.gz

changelog:
  disable: true
