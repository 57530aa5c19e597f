//go:build unix

package cli

import "syscall"

// replaceProcess returns only on failure. With tfout gone, there is nothing to forward signals through.
func replaceProcess(program string, args, environment []string) error {
	return syscall.Exec(program, args, environment) //nolint:gosec // Running the user's command is the point.
}
