# Run through `make dist`, which supplies the version and the files in build/. Nothing is published.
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
    targets: [linux_amd64, linux_arm64]
  # Each further target compiles the standard library and the SDKs afresh, so the tests leave them out.
  - <<: *build
    id: others
    targets: [darwin_amd64, darwin_arm64, windows_amd64]
    skip: '{{ isEnvSet "TFOUT_DIST_QUICK" }}'

archives:
  - allow_different_binary_count: true
    files:
      - CHANGELOG.md
      - LICENSE
      - README.md
      - SECURITY.md
      - docs
      - examples
      - {src: build/THIRD_PARTY_NOTICES.txt, dst: ., strip_parent: true}
      - {src: build/completions/*, dst: completions, strip_parent: true}
      - {src: build/man/*, dst: man, strip_parent: true}
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - ids: [linux]
    formats: [deb, rpm]
    maintainer: The tfout authors
    homepage: https://github.com/tfout/tfout
    description: Hands Terraform and OpenTofu outputs to Ansible and to shells
    license: MIT
    section: admin
    contents:
      - {src: LICENSE, dst: /usr/share/doc/tfout/copyright}
      - {src: build/THIRD_PARTY_NOTICES.txt, dst: /usr/share/doc/tfout/THIRD_PARTY_NOTICES.txt}
      - {src: docs/tfout.schema.json, dst: /usr/share/tfout/tfout.schema.json}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/tfout.bash, dst: /usr/share/bash-completion/completions/tfout}
      - {src: build/completions/tfout.fish, dst: /usr/share/fish/vendor_completions.d/tfout.fish}
      - {src: build/completions/tfout.zsh, dst: /usr/share/zsh/vendor-completions/_tfout, packager: deb}
      - {src: build/completions/tfout.zsh, dst: /usr/share/zsh/site-functions/_tfout, packager: rpm}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
