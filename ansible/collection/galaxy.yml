namespace: tfout
name: state
version: 0.1.0
readme: README.md
description: Terraform and OpenTofu outputs as Ansible variables and inventory, through the tfout binary.
authors: [The tfout authors]
license: [MIT]
tags: [terraform, opentofu, inventory, cloud]
repository: https://github.com/tfout/tfout
build_ignore: ["*.go", .tfout.sha256]
