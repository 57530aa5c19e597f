package jsonvalue

import "golang.org/x/sys/cpu"

func classify(block *[blockSize]byte, found *masks) {
	if cpu.X86.HasAVX2 {
		classifyByVectors(block, found)
		return
	}
	classifyByWords(block, found)
}

//go:noescape
func classifyByVectors(block *[blockSize]byte, found *masks)
