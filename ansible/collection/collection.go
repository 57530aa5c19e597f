// Package collection holds the Ansible collection tfout.state, for embedding in a binary.
package collection

import (
	"embed"
	"io/fs"
)

//go:embed galaxy.yml LICENSE README.md meta/runtime.yml plugins/*/*.py
var files embed.FS

// Files returns the collection's source tree.
func Files() fs.FS { return files }
