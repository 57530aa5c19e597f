package prefault

import (
	"syscall"
	"unsafe"
)

const (
	// populateWrite is MADV_POPULATE_WRITE. It changes no contents, and a kernel before 5.14 just refuses it.
	populateWrite = 23
	size          = 2560 << 10
	// An allocation this large gets pages of its own, at the end of the heap so far.
	probeSize = 40 << 10
)

var probe *[probeSize]byte

func init() {
	probe = new([probeSize]byte)
	start := uintptr(unsafe.Pointer(probe)) &^ uintptr(syscall.Getpagesize()-1) //nolint:gosec // Only the address is used.

	// On another thread, so that the other packages initialise meanwhile.
	go func() { _, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, size, populateWrite) }()
}
