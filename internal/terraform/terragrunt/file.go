package terragrunt

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// unit is the evaluation of one unit's files.
type unit struct {
	Repository
	// dir is absolute, and shownDir is the same folder as the user wrote it.
	dir, shownDir string
	configPath    string
	// workingDirs are the folders that Terraform has run in.
	workingDirs []string

	evaluator hcleval.Evaluator
	configs   map[string]*config
	// unreadConfigs counts the expressions whose read_terragrunt_config was needed, and reached no file.
	unreadConfigs int
	// secretVariables names the env_vars that hold a dependency's secret.
	secretVariables []string
	// missingCredentials has the failures of settings and variables that only signing in needs, by name.
	missingCredentials map[string]error
	// ignoresRole is set while the role itself is computed.
	ignoresRole bool
	// lockErr is the failure of a setting that only the lock needs.
	lockErr error
}

func (r Repository) newUnit(dir string) *unit {
	u := &unit{
		Repository: r, dir: r.absolute(dir), shownDir: dir,
		configs: map[string]*config{}, missingCredentials: map[string]error{},
	}
	u.configPath = r.configOf(u.dir)

	if r.run.dataFiles == nil {
		r.run.dataFiles = hcleval.DataFiles{}
	}
	u.evaluator.OnDisk, u.evaluator.DataFiles = r.onDisk, r.run.dataFiles
	return u
}

// config is a file and those that it includes: a unit's own, or one that read_terragrunt_config reads.
type config struct {
	own      *file
	includes []*file
	// autoinclude, if set, beats them all.
	autoinclude *file
}

// file is one file as a config sees it. The same file gives other values in another unit.
type file struct {
	unit   *unit
	config *config
	path   string
	tree   *hcleval.Tree
	// label and strategy are those of the include block that brought the file in.
	label, strategy string

	// stack is set for a stack's own file.
	stack *stack
	// declaredIn is set for code that takes its locals and values from a stack's file.
	declaredIn *file
	// instance is set for one instance of an expanded block.
	instance instanceVariables
}

// The merge strategies. The first is the default.
const (
	shallowMerge = "shallow"
	noMerge      = "no_merge"
	deepMerge    = "deep"
)

func (u *unit) ownConfig() (*config, error) { return u.load(u.configPath) }

func (u *unit) load(path string) (*config, error) {
	if loaded := u.configs[path]; loaded != nil {
		return loaded, nil
	}
	tree, err := u.parse(path)
	if err != nil {
		return nil, err
	}

	c := &config{}
	c.own = &file{unit: u, config: c, path: path, tree: tree}
	u.configs[path] = c
	err = c.addIncludes()
	if err == nil && (path == u.configPath || path == u.defaultConfig(c.dir())) {
		c.autoinclude, err = c.findAutoinclude(autoincludeFile)
	}
	if err != nil {
		delete(u.configs, path)
		return nil, err
	}
	return c, nil
}

func (c *config) addIncludes() error {
	blocks := c.own.tree.Blocks("include", "path")
	if written := c.own.tree.Member("include"); written != nil && len(blocks) == 0 {
		return fmt.Errorf("%s: include must be a block", written.Position())
	}

	for _, block := range blocks {
		if err := c.addInclude(block.Label, block.Body); err != nil {
			return err
		}
	}
	return nil
}

func (c *config) addInclude(label string, block *hcleval.Tree) error {
	path, pathErr := part{c.own, block}.member("path").text()
	strategy, strategyErr := part{c.own, block}.member("merge_strategy").text()
	if err := cmp.Or(pathErr, strategyErr); err != nil {
		return err
	}
	if !slices.Contains([]string{"", shallowMerge, noMerge, deepMerge}, strategy) {
		return fmt.Errorf("%s: merge_strategy must be shallow, deep or no_merge", block.Position())
	}

	path = c.resolve(path)
	tree, err := c.own.unit.parse(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", block.Position(), err)
	case tree.Member("include") != nil:
		return fmt.Errorf("%s: %s has an include of its own, which Terragrunt does not allow", block.Position(), path)
	}

	c.includes = append(c.includes,
		&file{unit: c.own.unit, config: c, path: path, tree: tree, label: label, strategy: strategy})
	return nil
}

// includeLabelled returns nil if there is none. Terragrunt merges two that share a label, which then names the later.
func (c *config) includeLabelled(label string) *file {
	for _, included := range slices.Backward(c.includes) {
		if included.label == label {
			return included
		}
	}
	return nil
}

func (c *config) dir() string { return c.own.Dir() }

func (c *config) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir(), path)
}

// merged returns the files that have a say, the strongest first.
func (c *config) merged() []*file {
	var files []*file
	if c.autoinclude != nil {
		files = append(files, c.autoinclude)
	}

	files = append(files, c.own)
	for _, included := range slices.Backward(c.includes) {
		if included.strategy != noMerge {
			files = append(files, included)
		}
	}
	return files
}

// at returns what a file has written out at a path.
func (f *file) at(path ...string) part {
	tree := f.tree
	for _, name := range path {
		tree = tree.Member(name)
	}
	return part{f, tree}
}

// strongest returns what the strongest file that writes this path has there.
func (c *config) strongest(path ...string) part {
	for _, f := range c.merged() {
		if found := f.at(path...); found.tree != nil {
			return found
		}
	}
	return part{file: c.own}
}

// strongestText is strongest for an attribute that counts as absent if it is empty or null.
func (c *config) strongestText(read func(part) (string, error), path ...string) (string, error) {
	for _, f := range c.merged() {
		text, err := read(f.at(path...))
		if text != "" || err != nil {
			return text, err
		}
	}
	return "", nil
}

// labels lists those of one type of block, in every file that has a say. They come in the order that Terragrunt
// uses the blocks: the weakest file's first.
func (c *config) labels(path ...string) (labels []string) {
	isListed := map[string]bool{}
	for _, f := range slices.Backward(c.merged()) {
		blocks := f.at(path...).tree
		if !blocks.HasMembers() {
			continue
		}

		for _, label := range blocks.Names {
			if !isListed[label] {
				labels = append(labels, label)
				isListed[label] = true
			}
		}
	}
	return labels
}

// Dir makes file an hcleval.Scope.
func (f *file) Dir() string { return filepath.Dir(f.path) }

// part is a part of a file, not yet evaluated. Its tree is nil if the file does not have it.
type part struct {
	file *file
	tree *hcleval.Tree
}

func (p part) member(name string) part { return part{p.file, p.tree.Select(name)} }

func (p part) value(want hcleval.Want) (cty.Value, error) {
	return p.file.unit.evaluator.Value(p.tree, p.file, want)
}

// names lists the members, without evaluating those that are written out.
func (p part) names() ([]string, error) {
	if p.tree.HasMembers() {
		return p.tree.Names, nil
	}

	value, err := p.value(nil)
	switch {
	case !value.IsKnown():
		return nil, err
	case value.IsNull():
		return nil, nil
	case !isObject(value):
		return nil, fmt.Errorf("%s: expected an object", p.tree.Position())
	}
	return slices.Sorted(maps.Keys(hcleval.Members(value))), nil
}

// text is empty for null, and "true" for true. It refuses a secret, since messages show paths and names.
func (p part) text() (string, error) {
	if value, err := p.value(nil); err == nil && hcleval.HoldsSecret(value) {
		return "", hcleval.WouldShowSecret("the value at " + p.tree.Position())
	}
	return p.secretText()
}

// secretText is text for what is never shown.
func (p part) secretText() (string, error) {
	value, err := p.value(nil)
	if err != nil || value.IsNull() {
		return "", err
	}

	value, _ = value.Unmark()
	value, err = convert.Convert(value, cty.String)
	if err != nil {
		return "", fmt.Errorf("%s: expected text", p.tree.Position())
	}
	return value.AsString(), nil
}

// texts is text for a list.
func (p part) texts() (texts []string, err error) {
	elements, err := p.elements()
	for _, element := range elements {
		if hcleval.HoldsSecret(element) {
			return nil, hcleval.WouldShowSecret("the list at " + p.tree.Position())
		}
		texts = append(texts, fmt.Sprint(hcleval.Plain(element)))
	}
	return texts, err
}

// elements is empty for null.
func (p part) elements() ([]cty.Value, error) {
	value, err := p.value(nil)
	switch {
	case err != nil || value.IsNull():
		return nil, err
	case !isList(value) && !value.Type().IsSetType():
		return nil, fmt.Errorf("%s: expected a list", p.tree.Position())
	}
	return hcleval.Elements(value), nil
}

func isObject(value cty.Value) bool {
	return value.IsKnown() && !value.IsNull() && (value.Type().IsObjectType() || value.Type().IsMapType())
}

func isList(value cty.Value) bool {
	return value.IsKnown() && !value.IsNull() && (value.Type().IsTupleType() || value.Type().IsListType())
}
