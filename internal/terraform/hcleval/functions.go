package hcleval

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// folder is where the functions' relative paths start.
type folder struct {
	path   string
	onDisk func(path string) string
}

// file returns the one to read.
func (f folder) file(path string) string {
	path = fileio.Resolve(f.path, path)
	if f.onDisk == nil {
		return path
	}
	return f.onDisk(path)
}

// functions returns Terraform's, apart from those for networks, clocks and random values. A call to one of those is
// an error, which is better than a result that might differ.
func functions(dir folder, spending *budget) map[string]function.Function {
	table := map[string]function.Function{
		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc, "sensitive": sensitive(), "nonsensitive": nonsensitive(),
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
		"tostring": stdlib.MakeToFunc(cty.String), "tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),

		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,
		"parseint": spending.guard(stdlib.ParseIntFunc, digitsCost),
	}

	maps.Copy(table, textFunctions(spending))
	maps.Copy(table, collectionFunctions(spending))
	maps.Copy(table, encodingFunctions(spending))
	maps.Copy(table, fileFunctions(dir))
	table["templatefile"] = templateFile(dir, spending, maps.Clone(table))
	return table
}

func textFunctions(spending *budget) map[string]function.Function {
	return map[string]function.Function{
		"chomp": stdlib.ChompFunc, "lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc,
		"trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"trimspace": stdlib.TrimSpaceFunc, "substr": stdlib.SubstrFunc, "strrev": stdlib.ReverseFunc,
		"regex": stdlib.RegexFunc, "formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,
		"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix),
		"strcontains": textTest(strings.Contains),

		"format":     spending.guard(stdlib.FormatFunc, formatSize),
		"formatlist": spending.guard(stdlib.FormatListFunc, formatListSize),
		"indent":     spending.guard(stdlib.IndentFunc, indentSize),
		"join":       spending.guard(stdlib.JoinFunc, joinSize),
		"regexall":   spending.guard(stdlib.RegexAllFunc, valuePerByte),
		"replace":    spending.guard(replace(), replaceSize),
		"split":      spending.guard(stdlib.SplitFunc, splitSize),
	}
}

func fileFunctions(dir folder) map[string]function.Function {
	return map[string]function.Function{
		"fileexists": onValue(cty.String, func(path cty.Value) (cty.Value, error) {
			return cty.BoolVal(fileio.Exists(dir.file(path.AsString()))), nil
		}),
		"basename": onText(func(path string) (string, error) { return filepath.Base(path), nil }),
		"dirname":  onText(func(path string) (string, error) { return filepath.Dir(path), nil }),
		"abspath": onText(func(path string) (string, error) {
			if filepath.IsAbs(path) {
				return filepath.ToSlash(filepath.Clean(path)), nil
			}
			absolute, err := filepath.Abs(fileio.Resolve(dir.path, path))
			return filepath.ToSlash(absolute), err
		}),
		"pathexpand": onText(func(path string) (string, error) { return fileio.Resolve("", path), nil }),
		"file": onText(func(path string) (string, error) {
			content, err := fileio.ReadBytes(dir.file(path))
			if err != nil {
				return "", shownError{fault.WithoutPath(err)}
			}
			return string(content), nil
		}),
	}
}

func onText(transform func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := transform(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
}

func onValue(kind cty.Type, compute func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: kind}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[0].IsWhollyKnown() {
				return cty.DynamicVal, nil
			}
			return compute(args[0])
		},
	})
}

// sensitive adds no mark: a secret here is what a state calls one, and the repository's own text is there for all to
// read.
func sensitive() function.Function {
	return onAnyValue(func(value cty.Value) cty.Value { return value })
}

func nonsensitive() function.Function {
	return onAnyValue(func(value cty.Value) cty.Value {
		unmarked, _ := value.UnmarkDeep()
		return unmarked
	})
}

func onAnyValue(compute func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{anyValueOf(cty.DynamicPseudoType)},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args[0]), nil },
	})
}

func textTest(test func(text, part string) bool) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
		},
	})
}

// templateFile gives a template every function but itself, as Terraform does.
func templateFile(dir folder, spending *budget, library map[string]function.Function) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			template, err := parseTemplateFile(dir.file(args[0].AsString()), spending)
			if err != nil {
				return cty.NilVal, shownError{err}
			}
			for name := range needsOf(template, nil).calls {
				if _, exists := library[name]; !exists {
					return cty.DynamicVal, nil
				}
			}

			value, err := spending.evaluate(template, &hcl.EvalContext{Variables: args[1].AsValueMap(), Functions: library})
			if err != nil {
				return cty.NilVal, shownError{err}
			}
			return value, nil
		},
	})
}

func parseTemplateFile(path string, spending *budget) (hclsyntax.Expression, error) {
	source, err := readRegular(path)
	if err != nil {
		return nil, err
	}

	spending.spent += int64(len(source)) * (fileio.MaxEvaluated.Bytes / fileio.MaxParsedHCL.Bytes)
	if spending.exhausted() {
		return nil, fileio.MaxEvaluated.Exceeded()
	}
	if err := checkTemplateDepth(source); err != nil {
		return nil, fmt.Errorf("%s is %w", path, err)
	}

	template, diagnostics := hclsyntax.ParseTemplate(source, path, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, Error(diagnostics)
	}
	return template, nil
}

// replace takes a pattern between slashes as a regular expression.
func replace() function.Function {
	return function.New(&function.Spec{
		Params: stdlib.ReplaceFunc.Params(),
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if pattern := args[1].AsString(); isRegexp(pattern) {
				return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
			}
			return stdlib.Replace(args[0], args[1], args[2])
		},
	})
}

func isRegexp(pattern string) bool {
	return len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/")
}
