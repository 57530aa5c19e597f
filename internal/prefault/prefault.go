// Package prefault shortens start-up on Linux. Import it for its effect.
//
// The SDKs allocate over 1 MB as they initialise, and the kernel would supply that one page fault at a time. This
// package imports almost nothing, so it is initialised before them, and has a second thread fetch those pages.
package prefault
