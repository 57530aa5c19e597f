package estate

import (
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
)

func BenchmarkTexts(b *testing.B) {
	fields, path := NewFields(map[string]any{"id": "i-1"}, nil), jsonvalue.KeyPath("id")
	for b.Loop() {
		fields.Texts(path)
	}
}
