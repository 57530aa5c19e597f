// Package limit holds the sizes past which tfout refuses input. docs/errors.md lists them.
package limit

import (
	"errors"
	"fmt"
	"io"
)

// ErrExceeded matches every refusal for size.
var ErrExceeded = errors.New("too large")

// Size is a named number of bytes.
type Size struct {
	what  string
	Bytes int64
}

// The limits on size, all counted after decompression.
var (
	State      = Size{"a state", 2 << 30}
	Buffered   = Size{"input that must be read whole", 512 << 20}
	Outputs    = Size{"the outputs, or any one value or API reply", 64 << 20}
	ConfigFile = Size{"a configuration file", 16 << 20}
	Directory  = Size{"the Terraform files of one directory", 128 << 20}
	ParsedHCL  = Size{"the HCL that must be parsed", 1 << 20}
	Evaluated  = Size{"the values that HCL expressions build", 32 << 20}
)

// Nesting is how many lists and maps deep an output may be. Ansible runs out of stack not far beyond it.
const Nesting = 100

// Exceeded is the refusal for input past this size.
func (s Size) Exceeded() error {
	return fmt.Errorf("%w: the limit for %s is %d MiB", ErrExceeded, s.what, s.Bytes>>20)
}

// Copy is io.Copy that fails past size.
func Copy(dst io.Writer, src io.Reader, size Size) error {
	n, err := io.Copy(dst, io.LimitReader(src, size.Bytes+1))
	if err == nil && n > size.Bytes {
		return size.Exceeded()
	}
	return err
}

// ReadAll is io.ReadAll that fails past size.
func ReadAll(r io.Reader, size Size) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, size.Bytes+1))
	if err == nil && int64(len(data)) > size.Bytes {
		return nil, size.Exceeded()
	}
	return data, err
}
