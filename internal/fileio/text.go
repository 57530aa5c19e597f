// Package fileio reads and writes files within limits, and undoes what editors and archivers do to them.
package fileio

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfout/tfout/internal/fault"
)

const bufferSize = 32 << 10

// Decode returns r's text as UTF-8.
func Decode(r io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(r, bufferSize)
	head, err := Peek(text, 3)
	if err == nil && isGzip(head) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(text); err == nil {
			text = bufio.NewReaderSize(unzipped, bufferSize)
			head, err = Peek(text, 3)
		}
	}
	if err != nil {
		return nil, err
	}
	fromUTF16 := func(order unicode.Endianness) *bufio.Reader {
		return bufio.NewReaderSize(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(text), bufferSize)
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, err = text.Discard(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), len(head) > 1 && head[0] != 0 && head[1] == 0:
		text = fromUTF16(unicode.LittleEndian)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), len(head) > 1 && head[0] == 0 && head[1] != 0:
		text = fromUTF16(unicode.BigEndian)
	}
	return text, err
}

// Unzip returns a reader of data, decompressed if it is gzipped.
func Unzip(data []byte) (io.ReadCloser, error) {
	if !isGzip(data) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return gzip.NewReader(bytes.NewReader(data))
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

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
		return nil, fmt.Errorf("%s: %w", path, fault.WithoutPath(err))
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := Decode(file)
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
