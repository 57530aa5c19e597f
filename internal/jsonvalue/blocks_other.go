//go:build !amd64

package jsonvalue

func skipBlocks(s *Skipper, blocks []byte) (length int, outcome Outcome) {
	return skipByWords(s, blocks)
}
