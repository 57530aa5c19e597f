package outputs

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// maxDepth is the decoder's own limit too.
const maxDepth = 10_000

// scanner walks JSON as it arrives, holding no more than the value at hand.
type scanner struct {
	window

	source *source
	depth  int
	// checkedUpTo is the offset before which even what is skipped is checked in full.
	checkedUpTo int64
	// piecemealUpTo is the end of a window in which a value was found not to end.
	piecemealUpTo int64
	// name is a copy of the latest member's, since the window may move before its value.
	name []byte
}

func newScanner(r io.Reader) (*scanner, error) {
	s := &scanner{source: &source{Reader: r}, checkedUpTo: alwaysChecked}
	var err error
	s.text, err = fileio.Decode(s.source)
	if err != nil {
		return nil, s.explain(err)
	}

	head, err := fileio.Peek(s.text, sniffLength)
	if err != nil {
		return nil, s.explain(err)
	}
	return s, refuseNonJSON(head)
}

// next passes over white space, and returns the byte after it without taking it.
func (s *scanner) next() (byte, error) {
	for passed := int64(0); ; {
		for at, c := range s.unread() {
			if c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
				s.start += at
				return c, nil
			}
		}

		// The window keeps this error for the next call, since peek drops it.
		passed += int64(len(s.unread()))
		if passed > fileio.MaxOutputs.Bytes {
			s.err = fileio.MaxOutputs.Exceeded()
		}

		s.start = len(s.buffer)
		if err := s.extend(1); err != nil {
			return 0, err
		}
	}
}

// peek returns the first byte of the next value. If there is none, reading that value gives the error.
func (s *scanner) peek() byte {
	c, _ := s.next()
	return c
}

// expect takes one mark of punctuation.
func (s *scanner) expect(mark byte) error {
	c, err := s.next()
	switch {
	case err != nil:
		return err
	case c != mark:
		return s.invalidAt(0)
	}
	s.start++
	return nil
}

// value checks and returns the next value, which is valid until the scanner is next used.
func (s *scanner) value(limit fileio.Limit) ([]byte, error) {
	if _, err := s.next(); err != nil {
		return nil, err
	}

	for {
		unread := s.unread()
		length, err := jsonvalue.CheckedLength(unread)
		numberMayGoOn := length == len(unread) && isNumber(unread)
		switch {
		case err == nil && !numberMayGoOn:
			return s.take(length), nil
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, s.reword(err)
		case int64(len(unread)) > limit.Bytes:
			return nil, limit.Exceeded()
		}

		// Each try starts over, so doubling keeps the work linear.
		if err := s.extend(min(2*len(unread), int(limit.Bytes)+1)); err != nil {
			return nil, err
		}
	}
}

// uncheckedValue is value for a caller that checks what it uses of a list or an object. It need not if isChecked.
func (s *scanner) uncheckedValue(limit fileio.Limit) (value []byte, isChecked bool, err error) {
	if c := s.peek(); c != '{' && c != '[' || s.offset() < s.checkedUpTo {
		value, err = s.value(limit)
		return value, true, err
	}

	var skipper jsonvalue.Skipper
	for length := 0; ; {
		skipped, outcome := skipper.Skip(s.unread()[length:])
		length += skipped
		switch {
		case outcome == jsonvalue.Finished:
			return s.take(length), false, nil
		case outcome == jsonvalue.Damaged:
			return nil, false, s.invalidAt(length)
		case int64(length) > limit.Bytes:
			return nil, false, limit.Exceeded()
		}

		if err := s.extend(min(2*length, int(limit.Bytes)+1)); err != nil {
			return nil, false, err
		}
	}
}

// object calls member, which must consume one value, for each name.
func (s *scanner) object(member func(name string) error) error {
	return s.members(func(name []byte) error { return member(string(name)) })
}

// members is object for what a state has very many of. The name is valid until the next one is read, at any depth.
func (s *scanner) members(member func(name []byte) error) error {
	return s.container('{', '}', func() error {
		quoted, err := s.value(fileio.MaxOutputs)
		switch {
		case err != nil:
			return err
		case quoted[0] != '"':
			return s.invalidAt(-len(quoted))
		}
		s.name = append(s.name[:0], jsonvalue.Unquote(quoted)...)

		if err := s.expect(':'); err != nil {
			return err
		}
		return member(s.name)
	})
}

// list calls element, which must consume one value, for each element.
func (s *scanner) list(element func() error) error { return s.container('[', ']', element) }

// container takes null for an empty object or list, as Terraform does.
func (s *scanner) container(opening, closing byte, item func() error) error {
	if s.peek() != opening {
		value, err := s.value(fileio.MaxOutputs)
		if err != nil || string(value) == "null" {
			return err
		}
		return fmt.Errorf("damaged state: expected %c at byte %d", opening, s.offset()-int64(len(value)))
	}
	if s.depth == maxDepth {
		return tooDeepAt(s.offset())
	}

	s.start++
	s.depth++
	for isFirst := true; s.peek() != closing; isFirst = false {
		if !isFirst {
			if err := s.expect(','); err != nil {
				return err
			}
		}
		if err := item(); err != nil {
			return err
		}
	}
	s.start++
	s.depth--
	return nil
}

// skip passes over the next value, and gives up if check, which it calls now and then, returns an error.
func (s *scanner) skip(check func() error) error {
	switch c := s.peek(); {
	case c != '{' && c != '[':
		_, err := s.value(fileio.MaxOutputs)
		return err
	case s.offset() < s.checkedUpTo:
		return s.skipChecking(check)
	}

	var skipper jsonvalue.Skipper
	for {
		length, outcome := skipper.Skip(s.unread())
		s.start += length
		switch outcome {
		case jsonvalue.Finished:
			return nil
		case jsonvalue.Damaged:
			return s.invalidAt(0)
		}

		if err := check(); err != nil {
			return err
		}
		if err := s.extend(1); err != nil {
			return err
		}
	}
}

// skipChecking takes a list or an object whole if it ends within the window, and otherwise a member at a time.
func (s *scanner) skipChecking(check func() error) error {
	// Trying again at each level of a deep value would check the rest of the window each time.
	if s.offset() >= s.piecemealUpTo {
		length, err := jsonvalue.CheckedLength(s.unread())
		// Near the window's end, a small value is more likely than a large one.
		if errors.Is(err, io.ErrUnexpectedEOF) && len(s.unread()) < windowSize/4 && s.extend(len(s.unread())+1) == nil {
			length, err = jsonvalue.CheckedLength(s.unread())
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			s.start += length
			return s.reword(err)
		}
		s.piecemealUpTo = s.delivered
	}

	skipPart := func() error {
		if err := s.skip(check); err != nil {
			return err
		}
		return check()
	}
	if s.peek() == '[' {
		return s.list(skipPart)
	}
	return s.members(func([]byte) error { return skipPart() })
}

func (s *scanner) end() error {
	offset := s.offset()
	_, err := s.next()
	switch {
	case errors.Is(err, io.EOF) && s.source.err == nil:
		return nil
	case err != nil:
		return err
	case hasConflictMarker(s.ahead()):
		return errConflict
	}
	return fmt.Errorf("damaged state: more data follows its end at byte %d", offset)
}

// reword takes the decoder's error about the unread bytes, whose own text may quote the state.
func (s *scanner) reword(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !isSyntax:
		return err
	// This error has no type of its own.
	case strings.Count(string(syntax.JSONPointer), "/") >= maxDepth-1:
		return tooDeepAt(s.offset() + syntax.ByteOffset)
	}
	return s.invalidAt(int(syntax.ByteOffset))
}

// invalidAt takes a distance from the first unread byte.
func (s *scanner) invalidAt(distance int) error {
	if hasConflictMarker(s.ahead()) {
		return errConflict
	}
	return fault.Hint(fmt.Errorf("damaged state: invalid JSON at byte %d", s.offset()+int64(distance)), restoreHint)
}

func tooDeepAt(offset int64) error { return fmt.Errorf("nested too deeply at byte %d", offset) }

// explain tells a failure of the input from an input that ends too soon.
func (s *scanner) explain(err error) error {
	switch {
	case s.source.err != nil:
		return s.source.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fault.Hint(fmt.Errorf("%w after %d bytes", ErrTruncated, s.delivered), restoreHint)
	}
	return err
}
