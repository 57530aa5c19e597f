package hcleval

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// functions returns those of OpenTofu's functions that build names and read secrets. A call to any other is an
// error, which is better than a result that might differ.
func functions(dir string, spending *budget) map[string]function.Function {
	return map[string]function.Function{
		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"chomp": stdlib.ChompFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc,
		"element":  stdlib.ElementFunc, "format": spending.guard(stdlib.FormatFunc, formatSize),
		"join": spending.guard(stdlib.JoinFunc, joinSize), "jsondecode": spending.guard(jsonDecode(), jsonSize),
		"jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc, "lookup": stdlib.LookupFunc, "lower": stdlib.LowerFunc,
		"merge": stdlib.MergeFunc, "regex": stdlib.RegexFunc, "split": spending.guard(stdlib.SplitFunc, splitSize),
		"substr": stdlib.SubstrFunc,
		"title":  stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimspace":  stdlib.TrimSpaceFunc,
		"trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
		"tostring": stdlib.MakeToFunc(cty.String),
		"coalesce": coalesce(),
		"replace":  spending.guard(replace(), replaceSize),
		"basename": onText(func(path string) (string, error) { return filepath.Base(path), nil }),
		"dirname":  onText(func(path string) (string, error) { return filepath.Dir(path), nil }),
		"abspath": onText(func(path string) (string, error) {
			if filepath.IsAbs(path) {
				return filepath.ToSlash(filepath.Clean(path)), nil
			}
			absolute, err := filepath.Abs(fileio.Resolve(dir, path))
			return filepath.ToSlash(absolute), err
		}),
		"pathexpand": onText(func(path string) (string, error) { return fileio.Resolve("", path), nil }),
		"file": onText(func(path string) (string, error) {
			content, err := fileio.ReadBytes(fileio.Resolve(dir, path))
			return string(content), err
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

// coalesce skips empty strings too, which cty's own does not.
func coalesce() function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.String, AllowNull: true},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsNull() && arg.AsString() != "" {
					return arg, nil
				}
			}
			return cty.NilVal, errors.New("every argument is null or empty")
		},
	})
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

// jsonDecode checks the text first, since cty would follow any number of opening brackets.
func jsonDecode() function.Function {
	return function.New(&function.Spec{
		Params: stdlib.JSONDecodeFunc.Params(),
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !jsonvalue.IsValid([]byte(args[0].AsString())) {
				return cty.NilVal, errors.New("not valid JSON")
			}
			return stdlib.JSONDecode(args[0])
		},
	})
}
