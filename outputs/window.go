package outputs

import (
	"bufio"
	"io"
	"slices"

	"github.com/tfout/tfout/internal/fileio"
)

const windowSize = 64 << 10

// window holds the part of the input that is being looked at. A file is read and not mapped, since an apply rewrites it
// in place.
type window struct {
	text *bufio.Reader
	// buffer has been used up to start.
	buffer []byte
	start  int
	// delivered counts the bytes that have come from text, and err is what came after them.
	delivered int64
	err       error
}

func (w *window) unread() []byte { return w.buffer[w.start:] }

// offset is that of the first unread byte.
func (w *window) offset() int64 { return w.delivered - int64(len(w.unread())) }

// take returns the next bytes, which are valid until the window is next extended.
func (w *window) take(length int) []byte {
	w.start += length
	return w.buffer[w.start-length : w.start : w.start]
}

// extend reads until wanted bytes are unread, or the input ends. It fails only if it has nothing to add.
func (w *window) extend(wanted int) error {
	if w.delivered > fileio.MaxState.Bytes {
		return fileio.MaxState.Exceeded()
	}

	room := w.buffer[:cap(w.buffer)]
	if wanted > len(room) {
		room = make([]byte, max(wanted, windowSize))
	}
	kept := copy(room, w.unread())

	length := kept
	for length < wanted && w.err == nil {
		var added int
		added, w.err = w.text.Read(room[length:])
		length += added
	}
	w.buffer, w.start, w.delivered = room[:length], 0, w.delivered+int64(length-kept)

	if length == kept {
		return w.err
	}
	return nil
}

// ahead returns the unread bytes, and a few that follow them.
func (w *window) ahead() []byte {
	next, _ := w.text.Peek(sniffLength)
	return slices.Concat(w.unread(), next)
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
