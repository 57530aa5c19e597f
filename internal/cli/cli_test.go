package cli

import "testing"

func BenchmarkNewRoot(b *testing.B) {
	for name, args := range map[string][]string{"one command": {"vars"}, "every command": nil} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewRoot(nil, args...)
			}
		})
	}
}
