---
namespace: tfout
name: state
version: 0.3.0
readme: README.md
description: Terraform and OpenTofu outputs as Ansible variables and inventory, through the tfout binary.
authors: [The tfout authors]
license_file: LICENSE
tags: [terraform, opentofu, inventory, cloud]
repository: https://github.com/tfout/tfout
documentation: https://github.com/tfout/tfout/tree/main/docs
build_ignore: ["*.go", .tfout.sha256, tests]
