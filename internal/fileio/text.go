// Package fileio reads and writes files within limits, and undoes what editors and archivers do to them.
package fileio

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfout/tfout/internal/fault"
)

const (
	bufferSize = 32 << 10
	// A repository has thousands of small files, and a large buffer for each costs more than reading it.
	smallBufferSize = 512
	gzipMagic       = "\x1f\x8b"
)

// Decode returns r's text as UTF-8, unzipped if need be. A byte-order mark may name UTF-16.
func Decode(r io.Reader) (*bufio.Reader, error) { return decode(r, bufferSize) }

func decode(r io.Reader, bufferSize int) (*bufio.Reader, error) {
	stored := bufio.NewReaderSize(r, bufferSize)
	head, err := Peek(stored, len(gzipMagic))
	if err != nil {
		return nil, err
	}

	var plain io.Reader = stored
	switch {
	case isGzip(head):
		plain, err = gzip.NewReader(stored)
		if err != nil {
			return nil, err
		}
	case len(head) > 0 && head[0] < utf8.RuneSelf:
		// There is no mark, and passing a large state through the transformer would copy it twice for nothing.
		return stored, nil
	}
	return bufio.NewReaderSize(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)), bufferSize), nil
}

// Unzip returns a reader of data, decompressed if it is gzipped.
func Unzip(data []byte) (io.ReadCloser, error) {
	if !isGzip(data) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return gzip.NewReader(bytes.NewReader(data))
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte(gzipMagic)) }

// Peek returns up to n bytes. Unlike bufio's, it does not count a short input as an error.
func Peek(r *bufio.Reader, n int) ([]byte, error) {
	head, err := r.Peek(n)
	if err == io.EOF {
		err = nil
	}
	return head, err
}

// ReadText returns a configuration or credential file as UTF-8 with LF line ends.
func ReadText(path string) ([]byte, error) {
	data, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fault.Argument(path), fault.WithoutPath(err))
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	text, err := decode(file, smallBufferSize)
	if err != nil {
		return nil, err
	}
	return ReadAll(text, MaxConfigFile)
}

// ReadBytes returns a file exactly as it is.
func ReadBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, MaxConfigFile)
}
