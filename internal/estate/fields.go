package estate

import "github.com/tfout/tfout/internal/jsonvalue"

// Fields is what paths are evaluated on: some of a resource's attributes, or an object in an output. Find, Texts and
// Text see only what is public.
type Fields struct {
	whole, public map[string]any
	marks         *Marks
}

// NewFields takes a decoded object, and its marks if it has any.
func NewFields(object map[string]any, marks *Marks) Fields {
	public, _ := marks.Public(object).(map[string]any)
	return Fields{object, public, marks}
}

// Whole returns the fields with nothing hidden. What it gives must not be shown without its marks being heeded.
func (f Fields) Whole() Fields { return Fields{whole: f.whole, public: f.whole} }

// Object returns the fields as one decoded object.
func (f Fields) Object() map[string]any { return f.public }

// MarksAt returns the marks of the first path that leads to a secret, or through one.
func (f Fields) MarksAt(paths ...jsonvalue.Path) *Marks {
	for _, path := range paths {
		if marks := f.marks.At(path); marks != nil {
			return marks
		}
	}
	return nil
}

// Find returns every value that any of the paths reaches, nulls included.
func (f Fields) Find(paths ...jsonvalue.Path) (found []any) {
	for _, path := range paths {
		found = path.AppendFound(found, f.public)
	}
	return found
}

// Texts returns every scalar at or under the paths that is not blank.
func (f Fields) Texts(paths ...jsonvalue.Path) []string {
	// Room for the usual few, so that they need no allocation.
	found := make([]any, 0, 4)
	for _, path := range paths {
		found = path.AppendFound(found, f.public)
	}
	return jsonvalue.Leaves(found...)
}

// Text returns the first of Texts, or "".
func (f Fields) Text(paths ...jsonvalue.Path) string {
	for _, path := range paths {
		if texts := f.Texts(path); len(texts) > 0 {
			return texts[0]
		}
	}
	return ""
}

// MarkedText is Text, except that a later path never stands in for a secret. It returns that, with its marks.
func (f Fields) MarkedText(paths ...jsonvalue.Path) (string, *Marks) {
	for _, path := range paths {
		if text := f.Text(path); text != "" {
			return text, nil
		}
		if marks := f.marks.At(path); marks != nil {
			return f.Whole().Text(path), marks
		}
	}
	return "", nil
}
