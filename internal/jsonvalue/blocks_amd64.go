package jsonvalue

import "golang.org/x/sys/cpu"

func skipBlocks(s *Skipper, blocks []byte) (length int, outcome Outcome) {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ {
		return skipByVectors(s, blocks)
	}
	return skipByWords(s, blocks)
}

// skipByVectors does what skipByWords does, step for step.
//
//go:noescape
func skipByVectors(s *Skipper, blocks []byte) (length int, outcome Outcome)
