package fileio

import (
	"errors"
	"fmt"
	"io"
)

// ErrTooLarge matches every refusal for size.
var ErrTooLarge = errors.New("too large")

// Limit is a named number of bytes.
type Limit struct {
	what  string
	Bytes int64
}

// The limits on size, all counted after decompression. docs/troubleshooting.md lists them.
var (
	MaxState      = Limit{"a state", 2 << 30}
	MaxBuffered   = Limit{"input that must be read whole", 512 << 20}
	MaxOutputs    = Limit{"the outputs, or any one value or API reply", 64 << 20}
	MaxConfigFile = Limit{"a configuration file", 16 << 20}
	MaxDirectory  = Limit{"the Terraform files of one directory", 128 << 20}
	MaxParsedHCL  = Limit{"the HCL that must be parsed", 1 << 20}
	MaxLockInfo   = Limit{"the record of a lock", 1 << 20}
	MaxEvaluated  = Limit{"the values that HCL expressions build", 32 << 20}
)

// MaxNesting is how many lists and maps deep an output may be. Ansible runs out of stack not far beyond it.
const MaxNesting = 100

// Exceeded is the refusal for input past this limit.
func (l Limit) Exceeded() error {
	return fmt.Errorf("%w: the limit for %s is %d MiB", ErrTooLarge, l.what, l.Bytes>>20)
}

// Copy is io.Copy that fails past limit.
func Copy(dst io.Writer, src io.Reader, limit Limit) error {
	n, err := io.Copy(dst, io.LimitReader(src, limit.Bytes+1))
	if err == nil && n > limit.Bytes {
		return limit.Exceeded()
	}
	return err
}

// ReadAll is io.ReadAll that fails past limit.
func ReadAll(r io.Reader, limit Limit) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit.Bytes+1))
	if err == nil && int64(len(data)) > limit.Bytes {
		return nil, limit.Exceeded()
	}
	return data, err
}
