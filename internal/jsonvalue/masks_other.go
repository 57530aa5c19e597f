//go:build !amd64

package jsonvalue

func classify(block *[blockSize]byte, found *masks) { classifyByWords(block, found) }
