package outputs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

const maxSkippedWhole = 256 << 10

// scanner walks JSON as it arrives, holding no more than the value at hand.
type scanner struct {
	decoder *jsontext.Decoder
	source  *source
	text    *bufio.Reader
	// limit bounds the value being read, and delivered counts the bytes given to the decoder.
	limit     fileio.Limit
	delivered int64
	refusal   error
}

// source remembers the input's own failure, so that it is not taken for a fault in the state.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.Reader.Read(p)
	if err != nil && err != io.EOF {
		s.err = err
	}
	return n, err
}

func newScanner(r io.Reader) (*scanner, error) {
	s := &scanner{source: &source{Reader: r}, limit: fileio.MaxOutputs}
	var err error
	s.text, err = fileio.Decode(s.source)
	if err != nil {
		return nil, s.explain(err)
	}

	head, err := fileio.Peek(s.text, sniffLength)
	if err != nil {
		return nil, s.explain(err)
	}

	if err := refuseNonJSON(head); err != nil {
		return nil, err
	}
	// Tracking every name would double the cost of skipping resources. Outputs get their own check.
	s.decoder = jsontext.NewDecoder(s, jsontext.AllowDuplicateNames(true))
	return s, nil
}

// Read feeds the decoder, which asks only when the value at hand is incomplete.
func (s *scanner) Read(p []byte) (int, error) {
	switch {
	case s.delivered > fileio.MaxState.Bytes:
		s.refusal = fileio.MaxState.Exceeded()
	case s.delivered-s.offset() > s.limit.Bytes:
		s.refusal = s.limit.Exceeded()
	}

	if s.refusal != nil {
		return 0, s.refusal
	}
	n, err := s.text.Read(p)
	s.delivered += int64(n)
	return n, err
}

func (s *scanner) offset() int64 { return s.decoder.InputOffset() }

func (s *scanner) peek() jsontext.Kind { return s.decoder.PeekKind() }

// value returns the next value, which is valid until the scanner is next used.
func (s *scanner) value(limit fileio.Limit) ([]byte, error) {
	s.limit = limit
	value, err := s.decoder.ReadValue()
	s.limit = fileio.MaxOutputs
	return value, err
}

// object calls member, which must consume one value, for each name.
func (s *scanner) object(member func(name string) error) error {
	return s.container('{', '}', func() error {
		name, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(name.String())
	})
}

// list calls element, which must consume one value, for each element.
func (s *scanner) list(element func() error) error { return s.container('[', ']', element) }

// container takes null for an empty object or list, as Terraform does.
func (s *scanner) container(open, closing jsontext.Kind, item func() error) error {
	token, err := s.decoder.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != open:
		return fmt.Errorf("damaged state: expected %v at byte %d", open, s.offset())
	}

	for s.peek() != closing {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = s.decoder.ReadToken()
	return err
}

// skip passes over the next value, and gives up if check, which it calls now and then, returns an error.
func (s *scanner) skip(check func() error) error {
	// Taking a value whole is quicker than token by token. If it proves large, the decoder stays where it was.
	_, err := s.value(fileio.Limit{Bytes: maxSkippedWhole})
	if err == nil || !errors.Is(s.refusal, fileio.ErrTooLarge) {
		return err
	}
	s.refusal = nil

	const tokensPerCheck = 1024
	depth := s.decoder.StackDepth()
	for count := 1; ; count++ {
		if _, err := s.decoder.ReadToken(); err != nil {
			return err
		}
		if s.decoder.StackDepth() == depth {
			return nil
		}

		if count%tokensPerCheck == 0 {
			if err := check(); err != nil {
				return err
			}
		}
	}
}

func (s *scanner) end() error {
	offset := s.offset()
	_, err := s.decoder.ReadToken()
	if err == nil {
		return fmt.Errorf("damaged state: more data follows its end at byte %d", offset)
	}
	if errors.Is(err, io.EOF) && s.source.err == nil {
		return nil
	}
	return err
}

// explain rewords a decoder's error, whose own text may quote the state.
func (s *scanner) explain(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case s.source.err != nil:
		return s.source.err
	case s.refusal != nil:
		return s.refusal
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fault.Hint(fmt.Errorf("%w after %d bytes", ErrTruncated, s.delivered), restoreHint)
	case !isSyntax:
		return err
	}

	ahead, _ := s.text.Peek(sniffLength)
	if hasConflictMarker(append(bytes.Clone(s.decoder.UnreadBuffer()), ahead...)) {
		return errConflict
	}

	// The decoder gives up at this depth, with an error that has no type of its own.
	const decoderMaxDepth = 10_000
	if strings.Count(string(syntax.JSONPointer), "/") >= decoderMaxDepth-1 {
		return fmt.Errorf("nested too deeply at byte %d", syntax.ByteOffset)
	}
	return fault.Hint(fmt.Errorf("damaged state: invalid JSON at byte %d", syntax.ByteOffset), restoreHint)
}
