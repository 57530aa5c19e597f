package terragrunt

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file gathers the Terraform code that a unit runs, as far as it can hold a backend or encryption.

// code is what Terragrunt would put in a unit's working folder.
type code struct {
	config *config
	// files has the configuration, by name.
	files map[string]hcleval.File
	// moduleErr says why the module's files are not among them.
	moduleErr error
	// usesRemoteState is true if remote_state's settings reach the backend.
	usesRemoteState bool
}

// assembleCode lays the unit's own files over its module's, and the generated ones over both.
func (c *config) assembleCode(remote remoteState) (*code, error) {
	assembled := &code{config: c, files: map[string]hcleval.File{}}
	assembled.moduleErr = assembled.copyModule()
	if err := assembled.copyFrom(c.dir()); err != nil {
		return nil, err
	}

	blocks, err := c.generateBlocks()
	if err != nil && remote.backend == "" {
		return nil, err
	}
	var unlikely []part
	for _, block := range blocks {
		if !assembled.mayMatter(block) {
			unlikely = append(unlikely, block)
		} else if err := assembled.generate(block); err != nil {
			return nil, err
		}
	}

	if err := assembled.addRemoteState(remote); err != nil {
		return nil, err
	}
	if assembled.backendType() != "" {
		return assembled, nil
	}
	return assembled, assembled.searchFurther(unlikely)
}

// searchFurther rules out every other place for a backend, before the state is taken to be local.
func (c *code) searchFurther(blocks []part) error {
	var firstErr error
	for _, block := range blocks {
		firstErr = cmp.Or(firstErr, c.generate(block))
	}

	switch {
	case c.backendType() != "":
		return nil
	case firstErr == nil && c.moduleErr != nil:
		return fmt.Errorf("the unit names no backend, and its module may have one: %w", c.moduleErr)
	}
	return firstErr
}

var errModuleElsewhere = errors.New("the module is not on this disk")

func (c *code) copyModule() error {
	module, err := c.config.module()
	if err != nil || module.root == "" {
		return err
	}

	if dir := module.from(c.config.dir()); fileio.IsDir(dir) {
		return c.copyFrom(dir)
	}
	return errModuleElsewhere
}

func (c *code) copyFrom(dir string) error {
	files, err := hcleval.FilesIn(dir)
	if err != nil {
		return err
	}
	excluded, err := c.config.strongest("terraform", "exclude_from_copy").texts()
	if err != nil {
		return err
	}

	for name, file := range files {
		if !matchesAny(excluded, name) {
			c.files[name] = file
		}
	}
	return nil
}

// matchesAny is for the name of a file that is not in a subfolder.
func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := filepath.Match(strings.TrimPrefix(filepath.ToSlash(filepath.Clean(glob)), "**/"), name)
		return matches
	})
}

// backend is nil if there is none.
func (c *code) backend() (*hcleval.Block, error) {
	tofu, _ := hcleval.Assemble("", c.files, nil)
	return tofu.Backend()
}

// backendType is empty if there is no backend. What cannot be parsed counts as one, so that its error is seen.
func (c *code) backendType() string {
	block, err := c.backend()
	switch {
	case err != nil:
		return "unknown"
	case block == nil:
		return ""
	}
	return block.Type
}
