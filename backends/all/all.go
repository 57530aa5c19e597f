// Package all lists the built-in backends. Importing it links every SDK; a program that needs fewer can list its
// own drivers instead.
package all

import (
	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/azurerm"
	"github.com/tfout/tfout/backends/local"
	"github.com/tfout/tfout/backends/s3"
)

// Drivers returns every built-in driver.
func Drivers() backends.Drivers {
	return backends.Drivers{
		local.Driver(),
		s3.Driver(),
		azurerm.Driver(),
	}
}
