package terragrunt

import (
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// source is where Terragrunt copies code from, as in ROOT//SUBDIR?ref=v1. It copies all of root, and works in subdir.
type source struct{ root, subdir string }

// parseSource applies TG_SOURCE_MAP, and drops the query.
func parseSource(address string, env environ.Env) source {
	address, _, _ = strings.Cut(address, "?")
	start := 0
	if at := strings.Index(address, "://"); at >= 0 {
		start = at + len("://")
	}

	rest, subdir, _ := strings.Cut(address[start:], "//")
	root := address[:start] + rest
	if mapped, isMapped := sourceMapOption.lookUp(env, root); isMapped {
		root = mapped
	}
	return source{strings.TrimPrefix(root, "file://"), subdir}
}

func (s source) isPath() bool { return strings.HasPrefix(s.root, ".") || filepath.IsAbs(s.root) }

// from returns the folder that the source is if it is on this disk, where a relative one starts at dir.
func (s source) from(dir string) string {
	if filepath.IsAbs(s.root) {
		return filepath.Join(s.root, s.subdir)
	}
	return filepath.Join(dir, s.root, s.subdir)
}

// startOfSource returns the folder that a block's relative source starts in, given the file that has the block. That is
// the generated folder, unless the block asks for the one that the file was copied from.
func (r Repository) startOfSource(block part, path string) (string, error) {
	isFromCatalog, err := block.member("update_source_with_cas").text()
	if isFromCatalog == "true" {
		path = r.onDisk(path)
	}
	return filepath.Dir(path), err
}

// moduleDir is empty if the unit has no module.
func (c *config) moduleDir() (string, error) {
	module, err := c.module()
	if err != nil || module.root == "" {
		return "", err
	}

	start, err := c.own.unit.startOfSource(c.own.at("terraform"), c.own.path)
	if err == nil && !c.own.unit.IsDir(module.from(start)) {
		err = errModuleElsewhere
	}
	return module.from(start), err
}

// module returns the source of a unit's Terraform code. It is empty if the code is only in the unit's own folder.
func (c *config) module() (source, error) {
	env := c.own.unit.query.Env
	address, err := c.strongestText(part.text, "terraform", "source")
	written := parseSource(address, env)
	if sourceOption.value(env) == "" {
		return written, err
	}

	// For a dependency, and with `run --all`, the variable gives the root, and each unit keeps its own subdir.
	given := parseSource(sourceOption.value(env), env)
	_, isDependency := c.own.unit.run.dependencyConfigs[c.dir()]
	files, _ := hcleval.FilesIn(given.from(c.dir()))
	switch {
	case isDependency && written.root == "":
		return written, err
	case isDependency:
		given.subdir = written.subdir
	case len(files) == 0:
		given.subdir = filepath.Join(given.subdir, written.subdir)
	}
	return given, nil
}
