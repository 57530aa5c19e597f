package terragrunt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// Variable makes file an hcleval.Scope.
func (f *file) Variable(name string, want hcleval.Want) (cty.Value, error) {
	if value, isInstances := f.instance[name]; isInstances {
		return value, nil
	}
	if f.declaredIn != nil && name != "dependency" && name != "feature" {
		return f.declaredIn.Variable(name, want)
	}

	switch name {
	case unitKind, stackKind:
		if f.stack != nil {
			return f.stack.references(name, want), nil
		}
	case "local":
		return part{f, f.tree.Member("locals")}.value(want)
	case "include":
		return f.config.exposed(want)
	case "dependency":
		return hcleval.Object(f.config.labels("dependency"), want, f.config.dependency)
	case "feature":
		return hcleval.Object(f.config.labels("feature"), want, f.config.feature)
	case "values":
		return f.stackValues(want)
	}
	return cty.NilVal, nil
}

// exposed gives each included file by its label, or the only one by itself.
func (c *config) exposed(want hcleval.Want) (cty.Value, error) {
	var labels []string
	for _, included := range c.includes {
		if included.label == "" && len(c.includes) == 1 {
			return c.view([]*file{included}, want)
		}
		labels = append(labels, included.label)
	}

	return hcleval.Object(labels, want, func(label string, want hcleval.Want) (cty.Value, error) {
		return c.view([]*file{c.includeLabelled(label)}, want)
	})
}

// view is what one file may read of others, the strongest first.
func (c *config) view(files []*file, want hcleval.Want) (cty.Value, error) {
	names := []string{"locals", "inputs"}
	for _, f := range files {
		names = append(names, f.tree.Names...)
	}

	return hcleval.Object(slices.Compact(slices.Sorted(slices.Values(names))), want,
		func(name string, want hcleval.Want) (cty.Value, error) {
			switch name {
			case "locals":
				// Locals are not merged, and an autoinclude has none.
				own := files[slices.IndexFunc(files, func(f *file) bool { return f != c.autoinclude })]
				return own.at(name).value(want)
			case "inputs":
				return mergeInputs(files, want)
			case "dependency":
				return hcleval.Object(c.labels(name), want, c.dependency)
			}

			f := files[slices.IndexFunc(files, func(f *file) bool { return f.tree.Member(name) != nil })]
			return part{f, f.tree.Member(name)}.value(want)
		})
}

func mergeInputs(files []*file, want hcleval.Want) (cty.Value, error) {
	for _, f := range files {
		if block := f.at("variables").tree; block != nil {
			return cty.DynamicVal, fmt.Errorf("%s: tfout does not read inputs from a variables block", block.Position())
		}
	}

	merged, err := files[0].at("inputs").value(want)
	if files[0] == files[0].config.autoinclude {
		// It is laid over the result of all the others, and never deeply.
		weaker, weakerErr := mergeInputs(files[1:], want)
		merged, err = mergeValues(weaker, merged, shallowMerge), cmp.Or(err, weakerErr)
	} else {
		for _, f := range files[1:] {
			weaker, weakerErr := f.at("inputs").value(want)
			merged, err = mergeValues(weaker, merged, f.strategy), cmp.Or(err, weakerErr)
		}
	}

	if merged.IsWhollyKnown() {
		return merged, nil
	}
	return merged, err
}

// mergeValues lays one object over another. A deep merge does the same within, and joins lists.
func mergeValues(weaker, stronger cty.Value, strategy string) cty.Value {
	switch {
	case stronger.IsKnown() && stronger.IsNull():
		return weaker
	case !weaker.IsKnown() || !stronger.IsKnown():
		return cty.DynamicVal
	case isList(weaker) && isList(stronger):
		return cty.TupleVal(slices.Concat(hcleval.Elements(weaker), hcleval.Elements(stronger)))
	case !isObject(weaker) || !isObject(stronger):
		return stronger
	}

	members := map[string]cty.Value{}
	maps.Copy(members, hcleval.Members(weaker))
	for name, value := range hcleval.Members(stronger) {
		if earlier, shared := members[name]; shared && strategy == deepMerge {
			value = mergeValues(earlier, value, strategy)
		}
		members[name] = value
	}
	return cty.ObjectVal(members)
}

// feature takes TG_FEATURE's value for a flag, and else its default.
func (c *config) feature(name string, _ hcleval.Want) (cty.Value, error) {
	value, err := c.strongest("feature", name, "default").value(nil)
	env := c.own.unit.query.Env
	if text, isSet := featureOption.lookUp(env, name); isSet && err == nil {
		value, err = convert.Convert(cty.StringVal(text), value.Type())
		if err != nil {
			return cty.DynamicVal, fmt.Errorf("%s gives %s a value that does not have its default's type",
				featureOption.variable(env), name)
		}
	}
	return cty.ObjectVal(map[string]cty.Value{"value": value}), err
}

// stackValues returns what a stack gives the folder of a file, and else the values that lie there. A file that is
// included from another folder does not see the unit's.
func (f *file) stackValues(want hcleval.Want) (cty.Value, error) {
	if listed := f.unit.componentAt(f.Dir()); listed != nil {
		if value, err := listed.block.member("values").value(want); !value.IsNull() {
			return value, err
		}
	}

	path := filepath.Join(f.Dir(), valuesFile)
	if !f.unit.exists(path) {
		return cty.NilVal, nil
	}
	tree, err := f.unit.parse(path)
	if err != nil {
		return cty.DynamicVal, err
	}
	return part{f, tree}.value(want)
}

func (c *config) dependency(name string, want hcleval.Want) (cty.Value, error) {
	if expansion := c.strongest("dependency", name, "expansion").tree; expansion != nil {
		return cty.DynamicVal, fmt.Errorf("%s: tfout does not expand a dependency", expansion.Position())
	}

	return hcleval.Object([]string{"config_path", "outputs"}, want,
		func(member string, want hcleval.Want) (cty.Value, error) {
			path := c.strongest("dependency", name, "config_path")
			if member == "config_path" {
				return path.value(nil)
			}

			outputs, err := c.dependencyOutputs(name, path)
			if err != nil {
				return cty.DynamicVal, fmt.Errorf("%s: dependency %q: %w", c.strongest("dependency", name).tree.Position(), name,
					err)
			}
			if c.strongest("dependency", name, "mock_outputs").tree != nil {
				for wanted := range want {
					if _, exists := outputs[wanted]; !exists {
						return cty.DynamicVal, fmt.Errorf("dependency %q has no output %q, and tfout uses no mock", name, wanted)
					}
				}
			}
			return hcleval.Object(slices.Sorted(maps.Keys(outputs)), want,
				func(output string, _ hcleval.Want) (cty.Value, error) { return decode(outputs[output]) })
		})
}

// dependencyOutputs never gives mock outputs: a location that is made from one is not where a state is.
func (c *config) dependencyOutputs(name string, configPath part) (map[string]Output, error) {
	path, pathErr := configPath.text()
	skips, skipErr := c.strongest("dependency", name, "skip_outputs").text()
	enabled, enabledErr := c.strongest("dependency", name, "enabled").text()
	switch err := cmp.Or(pathErr, skipErr, enabledErr); {
	case err != nil:
		return nil, err
	case path == "":
		return nil, errors.New("it has no config_path")
	case skips == "true" || enabled == "false":
		return nil, errors.New("its outputs are turned off, and tfout uses no mock")
	}

	return c.own.unit.outputsOf(c.resolve(path))
}

// outputsOf takes a unit's folder, or its file.
func (r Repository) outputsOf(path string) (map[string]Output, error) {
	if r.IsDir(path) || !r.exists(path) {
		path = r.defaultConfig(path)
	}

	return r.run.dependencies.get(path, func() (map[string]Output, error) {
		dir := filepath.Dir(path)
		if r.run.dependencyConfigs == nil {
			r.run.dependencyConfigs = map[string]string{}
		}
		r.run.dependencyConfigs[dir] = path
		defer delete(r.run.dependencyConfigs, dir)

		return r.run.Outputs(r.ctx, dir)
	})
}

func decode(output Output) (cty.Value, error) {
	var decoded ctyjson.SimpleJSONValue
	if decoded.UnmarshalJSON(output.Value) != nil {
		return cty.DynamicVal, errors.New("a dependency's output cannot be decoded")
	}

	if output.Sensitive {
		return hcleval.MarkSecret(decoded.Value), nil
	}
	return decoded.Value, nil
}
