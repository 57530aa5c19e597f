package hcleval

import (
	"crypto/md5"  //nolint:gosec // A configuration may name its state by any of Terraform's hashes.
	"crypto/sha1" //nolint:gosec // The same.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"net/url"
	"slices"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

func encodingFunctions(spending *budget) map[string]function.Function {
	return map[string]function.Function{
		"jsonencode": stdlib.JSONEncodeFunc, "jsondecode": spending.guard(jsonDecode(), jsonSize),
		"yamlencode": ctyyaml.YAMLEncodeFunc, "yamldecode": spending.guard(onValue(cty.String, yamlDecode), valuePerByte),
		"csvdecode": spending.guard(stdlib.CSVDecodeFunc, valuePerByte),

		"md5": hashed(md5.New), "sha1": hashed(sha1.New), "sha256": hashed(sha256.New), "sha512": hashed(sha512.New),
		"urlencode": onText(func(text string) (string, error) { return url.QueryEscape(text), nil }),
		"base64encode": onText(func(text string) (string, error) {
			return base64.StdEncoding.EncodeToString([]byte(text)), nil
		}),
		"base64decode": onText(func(text string) (string, error) {
			decoded, err := base64.StdEncoding.DecodeString(text)
			return string(decoded), err
		}),
	}
}

func hashed(newHash func() hash.Hash) function.Function {
	return onText(func(text string) (string, error) {
		sum := newHash()
		sum.Write([]byte(text))
		return hex.EncodeToString(sum.Sum(nil)), nil
	})
}

// yamlDecode asks a parser with limits first, since cty's has none on nesting or on aliases of aliases.
func yamlDecode(text cty.Value) (cty.Value, error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text.AsString()), &document) != nil {
		return cty.NilVal, shownError{errors.New("not valid YAML")}
	}

	remaining := fileio.MaxEvaluated.Bytes / valueCost
	if !fits(&document, &remaining) {
		return cty.NilVal, shownError{fileio.MaxEvaluated.Exceeded()}
	}
	return ctyyaml.YAMLDecodeFunc.Call([]cty.Value{text})
}

// fits counts each node as often as aliases repeat it.
func fits(node *yaml.Node, remaining *int64) bool {
	*remaining--
	if *remaining < 0 || node.Alias != nil && !fits(node.Alias, remaining) {
		return false
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, remaining) })
}

// jsonDecode checks the text first, since cty would follow any number of opening brackets.
func jsonDecode() function.Function {
	return function.New(&function.Spec{
		Params: stdlib.JSONDecodeFunc.Params(),
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !jsonvalue.IsValid([]byte(args[0].AsString())) {
				return cty.NilVal, shownError{errors.New("not valid JSON")}
			}
			return stdlib.JSONDecode(args[0])
		},
	})
}
