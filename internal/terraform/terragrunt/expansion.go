package terragrunt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// maxInstances keeps one line from asking for any amount of memory.
const maxInstances = 10_000

// expand returns the instances of a stack's block: itself, or one for each element of its expansion.
func expand(written component) (instances []*component, err error) {
	expansion := written.block.member("expansion")
	if expansion.tree == nil {
		return []*component{&written}, nil
	}

	variablesOf := forEachVariables
	if expansion.member("count").tree != nil {
		variablesOf = countVariables
	}
	byKey, err := variablesOf(expansion)

	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		scope := *written.block.file
		scope.declaredIn = cmp.Or(scope.declaredIn, written.block.file)
		scope.instance = byKey[key]

		instance := written
		instance.key, instance.block.file = key, &scope
		instances = append(instances, &instance)
	}
	return instances, err
}

// instanceVariables holds `each` or `count`.
type instanceVariables map[string]cty.Value

func countVariables(expansion part) (map[string]instanceVariables, error) {
	text, err := expansion.member("count").text()
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 || count > maxInstances {
		return nil, fmt.Errorf("%s: count must be a whole number from 0 to %d", expansion.tree.Position(), maxInstances)
	}

	byKey := map[string]instanceVariables{}
	for i := range count {
		index := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(i))})
		byKey[strconv.Itoa(i)] = instanceVariables{"count": index}
	}
	return byKey, nil
}

func forEachVariables(expansion part) (map[string]instanceVariables, error) {
	collection, err := expansion.member("for_each").value(nil)
	switch {
	case err != nil:
		return nil, err
	case hcleval.HoldsSecret(collection):
		return nil, hcleval.WouldShowSecret("for_each at " + expansion.tree.Position())
	case collection.IsNull() || !isObject(collection) && !collection.Type().IsSetType():
		return nil, fmt.Errorf("%s: an expansion needs a count, or a set or a map in for_each", expansion.tree.Position())
	}

	byKey := map[string]instanceVariables{}
	for elements := collection.ElementIterator(); elements.Next(); {
		key, value := elements.Element()
		text := fmt.Sprint(hcleval.Plain(key))
		each := cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(text), "value": value})
		byKey[text] = instanceVariables{"each": each}
	}
	return byKey, nil
}
