package hcleval

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Where Terraform's function differs from cty's of the same name, it is written here.
func collectionFunctions(spending *budget) map[string]function.Function {
	return map[string]function.Function{
		"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
		"reverse": stdlib.ReverseListFunc, "slice": stdlib.SliceFunc, "sort": stdlib.SortFunc,
		"values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,

		"distinct":   spending.guard(stdlib.DistinctFunc, pairsCost),
		"setproduct": spending.guard(stdlib.SetProductFunc, productSize),

		"coalesce": coalesce(), "index": index(), "lookup": lookup(),
		"length": onValue(cty.DynamicPseudoType, length), "one": onValue(cty.List(cty.DynamicPseudoType), one),
		"sum": onValue(cty.List(cty.Number), sum),
		"alltrue": onValue(cty.List(cty.Bool), func(list cty.Value) (cty.Value, error) {
			isNotTrue := func(element cty.Value) bool { return !cty.True.RawEquals(element) }
			return cty.BoolVal(!slices.ContainsFunc(list.AsValueSlice(), isNotTrue)), nil
		}),
		"anytrue": onValue(cty.List(cty.Bool), func(list cty.Value) (cty.Value, error) {
			return cty.BoolVal(slices.ContainsFunc(list.AsValueSlice(), cty.True.RawEquals)), nil
		}),
	}
}

// coalesce skips empty strings too.
func coalesce() function.Function {
	return function.New(&function.Spec{
		VarParam: stdlib.CoalesceFunc.VarParam(),
		Type:     stdlib.CoalesceFunc.ReturnTypeForValues,
		Impl: func(args []cty.Value, kind cty.Type) (cty.Value, error) {
			for _, arg := range args {
				value, err := convert.Convert(arg, kind)
				if err != nil || !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
					return value, err
				}
			}
			return cty.NilVal, shownError{errors.New("every argument is null or empty")}
		},
	})
}

// lookup needs no default, and takes null for one. A secret beside the member that it finds does not make that one a
// secret.
func lookup() function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Type: cty.DynamicPseudoType, AllowMarked: true}, {Type: cty.String}},
		VarParam: new(anyValueOf(cty.DynamicPseudoType)),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			value, exists := Members(args[0])[args[1].AsString()]
			switch {
			case exists:
				return value, nil
			case len(args) < 3:
				return cty.NilVal, shownError{errors.New("the map has no such key")}
			case args[0].Type().IsMapType():
				return convert.Convert(args[2], args[0].Type().ElementType())
			}
			return args[2], nil
		},
	})
}

func index() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType}, {Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.Number),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for i, element := range args[0].AsValueSlice() {
				switch isEqual := element.Equals(args[1]); {
				case !isEqual.IsKnown():
					return cty.UnknownVal(cty.Number), nil
				case isEqual.True():
					return cty.NumberIntVal(int64(i)), nil
				}
			}
			return cty.NilVal, shownError{errors.New("the list has no such element")}
		},
	})
}

func length(value cty.Value) (cty.Value, error) {
	if value.Type() == cty.String {
		return stdlib.Strlen(value)
	}
	return value.Length(), nil
}

func one(list cty.Value) (cty.Value, error) {
	switch list.LengthInt() {
	case 0:
		return cty.NullVal(list.Type().ElementType()), nil
	case 1:
		return list.AsValueSlice()[0], nil
	}
	return cty.NilVal, shownError{errors.New("the list has several elements")}
}

func sum(list cty.Value) (cty.Value, error) {
	if list.LengthInt() == 0 {
		return cty.NilVal, shownError{errors.New("the list is empty")}
	}

	total := cty.Zero
	for _, number := range list.AsValueSlice() {
		total = total.Add(number)
	}
	return total, nil
}
