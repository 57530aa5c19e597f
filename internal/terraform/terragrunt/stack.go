package terragrunt

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file reads a stack's file, which lists the units and further stacks that Terragrunt generates.

const (
	stackFile  = "terragrunt.stack.hcl"
	valuesFile = "terragrunt.values.hcl"
	// stackDir is where `terragrunt stack generate` puts them.
	stackDir = ".terragrunt-stack"

	generateHint = "run `terragrunt stack generate` in the stack's folder"
)

// The kinds of component, as their blocks and variables are named.
const (
	unitKind  = "unit"
	stackKind = "stack"
)

type stack struct {
	dir        string
	components []*component
	byDir      map[string]*component
	// isOnTheWay has the components' folders and those that lead to them, and subfolders their names by parent.
	isOnTheWay map[string]bool
	subfolders map[string][]string
	// err says why there may be more components.
	err error
}

// component is a unit or a stack that a stack lists.
type component struct {
	kind, label string
	// key tells apart the instances of an expanded block.
	key   string
	block part
	// dir is where it is generated.
	dir string
	// source is the folder that is copied there. It is empty if that is not on this disk.
	source string
	// err says why its files cannot be had.
	err error
}

// original returns the path in the source that a generated one is copied from, or "" if there is no source to read.
func (c *component) original(path string) string {
	if c == nil || c.source == "" {
		return ""
	}
	return filepath.Join(c.source, strings.TrimPrefix(path, c.dir))
}

// componentHolding returns nil if there is none, and for a nil stack.
func (s *stack) componentHolding(path string) *component {
	if s == nil {
		return nil
	}
	for dir := range upwardsFrom(path) {
		if found := s.byDir[dir]; found != nil || dir == s.dir {
			return found
		}
	}
	return nil
}

// stackIn returns nil for a folder that has no stack.
func (r Repository) stackIn(dir string) *stack {
	if known, isKnown := r.run.stacks[dir]; isKnown {
		return known
	}

	// Reading the stack looks up paths below dir, and so asks for it again.
	s := &stack{dir: dir}
	if r.run.stacks == nil {
		r.run.stacks = map[string]*stack{}
	}
	r.run.stacks[dir] = s

	path := filepath.Join(dir, stackFile)
	switch listed := r.componentAt(dir); {
	case listed != nil && listed.kind == stackKind && listed.err != nil:
		s.err = listed.err
	case !r.exists(path):
		r.run.stacks[dir] = nil
	case !r.isTemplate(path):
		s.err = r.readStack(s)
	}
	return r.run.stacks[dir]
}

// readStack goes on after a block that fails, and returns the first failure.
func (r Repository) readStack(s *stack) error {
	blocks, firstErr := r.stackBlocks(s)
	s.byDir, s.isOnTheWay, s.subfolders = map[string]*component{}, map[string]bool{}, map[string][]string{}
	for _, written := range blocks {
		instances, err := expand(written)
		firstErr = cmp.Or(firstErr, err)

		for _, instance := range instances {
			firstErr = cmp.Or(firstErr, r.addComponent(s, instance))
		}
	}
	return firstErr
}

// stackBlocks returns the unit and stack blocks of a stack's file, of those that it includes, and of its autoinclude.
func (r Repository) stackBlocks(s *stack) (blocks []component, err error) {
	path := filepath.Join(s.dir, stackFile)
	tree, err := r.parse(path)
	if err != nil {
		return nil, err
	}
	c := &config{}
	c.own = &file{unit: r.newUnit(s.dir), config: c, path: path, tree: tree, stack: s}

	files := []*file{c.own}
	for _, include := range tree.Blocks("include", "path") {
		name, err := part{c.own, include.Body}.member("path").text()
		if err != nil {
			return nil, err
		}
		included, err := r.parse(c.resolve(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", include.Body.Position(), err)
		}
		files = append(files, &file{unit: c.own.unit, config: c, path: path, tree: included, declaredIn: c.own})
	}

	var unknown error
	for _, f := range files {
		blocks = append(blocks, blocksOf(f)...)
		unknown = cmp.Or(unknown, stackFileNames.check(f.at()))
	}

	added, err := c.findAutoinclude(stackAutoincludeFile)
	if added == nil {
		return blocks, cmp.Or(err, unknown)
	}
	blocks = slices.DeleteFunc(blocks, func(b component) bool { return added.at(b.kind, b.label).tree != nil })
	return append(blocks, blocksOf(added)...), cmp.Or(unknown, stackFileNames.check(added.at()))
}

func blocksOf(f *file) (blocks []component) {
	for _, kind := range []string{unitKind, stackKind} {
		for _, block := range f.tree.Blocks(kind, "source") {
			blocks = append(blocks, component{kind: kind, label: block.Label, block: part{f, block.Body}})
		}
	}
	return blocks
}

func (r Repository) addComponent(s *stack, c *component) error {
	enabled, err := c.block.member("enabled").text()
	if err != nil || enabled == "false" {
		return err
	}
	c.dir, err = s.folderFor(c)
	if err != nil {
		return err
	}
	c.source, c.err = r.sourceOf(s, c)

	for dir := c.dir; dir != s.dir; dir = filepath.Dir(dir) {
		if s.isOnTheWay[dir] {
			break
		}
		s.isOnTheWay[dir] = true
		s.subfolders[filepath.Dir(dir)] = append(s.subfolders[filepath.Dir(dir)], filepath.Base(dir))
	}
	s.components = append(s.components, c)
	s.byDir[c.dir] = c
	return nil
}

func (s *stack) folderFor(c *component) (string, error) {
	path, pathErr := c.block.member("path").text()
	isBeside, besideErr := c.block.member("no_dot_terragrunt_stack").text()
	if err := cmp.Or(pathErr, besideErr); err != nil {
		return "", err
	}

	dir := filepath.Join(s.dir, stackDir, path)
	if isBeside == "true" {
		dir = filepath.Join(s.dir, path)
	}
	switch {
	case !filepath.IsLocal(path):
		return "", fmt.Errorf("%s: %s %q needs a path within the stack", c.block.tree.Position(), c.kind, c.label)
	case s.byDir[dir] != nil:
		return "", fmt.Errorf("%s: %s %q has the path of another", c.block.tree.Position(), c.kind, c.label)
	}
	return dir, nil
}

// sourceOf is empty for a remote source. What Terragrunt downloaded then stands for it.
func (r Repository) sourceOf(s *stack, c *component) (string, error) {
	address, err := c.block.member("source").text()
	if err != nil {
		return "", err
	}
	written := parseSource(address, r.query.Env)
	start, err := r.startOfSource(c.block, filepath.Join(s.dir, stackFile))
	if err != nil {
		return "", err
	}

	name := fmt.Sprintf("%s: %s %q", c.block.tree.Position(), c.kind, c.label)
	dir := r.onDisk(written.from(start))
	switch {
	case address != "" && fileio.IsDir(dir) && r.isCopyOf(s, dir):
		return "", fmt.Errorf("%s has itself as its source", name)
	case address != "" && fileio.IsDir(dir):
		return dir, nil
	case written.isPath():
		return "", fmt.Errorf("%s: its source, %s, is not a folder", name, dir)
	case !fileio.IsDir(c.dir):
		return "", fault.Hint(fmt.Errorf("%s has a remote source, and has not been generated", name), generateHint)
	}
	return "", nil
}

// isCopyOf is true if a stack, or one that it is nested in, was generated from source. That would have no end.
func (r Repository) isCopyOf(s *stack, source string) bool {
	for dir := range upwardsFrom(s.dir) {
		if listed := r.componentAt(dir); listed != nil && listed.source == source {
			return true
		}
	}
	return source == s.dir
}

// references is the `unit` or the `stack` variable of a stack's file, which gives each component's path.
func (s *stack) references(kind string, want hcleval.Want) cty.Value {
	members, expanded := map[string]cty.Value{}, map[string]map[string]cty.Value{}
	for _, c := range s.components {
		if c.kind != kind || !want.Includes(c.label) {
			continue
		}

		reference := cty.ObjectVal(map[string]cty.Value{"path": cty.StringVal(filepath.ToSlash(c.dir))})
		switch {
		case c.block.file.instance == nil:
			members[c.label] = reference
		case expanded[c.label] == nil:
			expanded[c.label] = map[string]cty.Value{c.key: reference}
		default:
			expanded[c.label][c.key] = reference
		}
	}

	for label, instances := range expanded {
		members[label] = cty.ObjectVal(instances)
	}
	return cty.ObjectVal(members)
}
