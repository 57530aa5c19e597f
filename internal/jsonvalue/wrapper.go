package jsonvalue

import "slices"

// This file knows the {"value", "type"} that Terraform stores around a value of no fixed type.

// KeyOrder says how a wrapper is told from a block that has a value and a type of its own.
type KeyOrder int

const (
	// ValueFirst is Terraform's own order. It sorts the keys of every other object, so there "type" would be first.
	ValueFirst KeyOrder = iota + 1
	// EitherOrder is for JSON whose keys were sorted afterwards.
	EitherOrder
)

// Unwrap is Wrapped for a decoded value. It returns any other value as it is.
func Unwrap(value any) any {
	members, _ := value.(map[string]any)
	if len(members) != 2 {
		return value
	}

	if _, isWrapped := Wrapped(Encode(members), EitherOrder); isWrapped {
		return members["value"]
	}
	return value
}

// Wrapped returns what is inside a wrapper. It is false for any other value.
func Wrapped(raw []byte, order KeyOrder) (value []byte, isWrapped bool) {
	var names []string
	var kind []byte
	for name, member := range Members(raw) {
		names = append(names, string(name))
		if string(name) == "type" {
			kind = member
		} else {
			value = member
		}
	}

	switch {
	case slices.Equal(names, []string{"value", "type"}):
		return value, isPrimitiveType(kind) || isCollectionType(kind)
	case slices.Equal(names, []string{"type", "value"}):
		return value, isCollectionType(kind) || order == EitherOrder && isPrimitiveType(kind)
	}
	return nil, false
}

func isPrimitiveType(kind []byte) bool {
	return slices.Contains([]string{`"string"`, `"number"`, `"bool"`}, string(kind))
}

func isCollectionType(kind []byte) bool {
	parts := slices.Collect(Items(kind))
	collections := []string{`"list"`, `"set"`, `"map"`, `"tuple"`, `"object"`}
	return len(parts) == 2 && slices.Contains(collections, string(parts[0]))
}
