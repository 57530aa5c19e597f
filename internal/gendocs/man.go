package main

import (
	"github.com/spf13/cobra/doc"

	"github.com/tfout/tfout/internal/cli"
	"github.com/tfout/tfout/internal/version"
)

// writeManPages dates the pages by SOURCE_DATE_EPOCH, if that is set.
func writeManPages(folder string) error {
	root := cli.NewRoot(nil)
	root.DisableAutoGenTag = true
	// The pages are made from Markdown, which would join the lines of this text and take its asterisks for emphasis.
	root.Long = "```\n" + root.Long + "\n```"

	return doc.GenManTree(root, &doc.GenManHeader{Source: "tfout " + version.Number, Manual: "tfout manual"}, folder)
}
