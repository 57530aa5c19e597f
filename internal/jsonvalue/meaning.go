package jsonvalue

import "maps"

// Meaning returns text that is equal for two values that differ only in layout, and in how they say that a member is
// not set. Providers turn null into {}, [] or "" on their next read.
func Meaning(raw []byte) []byte {
	value, _ := Decode(raw)
	return Encode(withoutBlanks(value))
}

// withoutBlanks returns nil for a value that is itself blank.
func withoutBlanks(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = withoutBlanks(member)
		}
		maps.DeleteFunc(value, func(_ string, member any) bool { return member == nil })
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, element := range value {
			value[i] = withoutBlanks(element)
		}
		if len(value) == 0 {
			return nil
		}
	case string:
		if value == "" {
			return nil
		}
	}
	return value
}
