// Package all lists the built-in backends. Importing it links every SDK; a program that needs fewer can list its
// own drivers instead.
package all

import (
	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/azurerm"
	"github.com/tfout/tfout/backends/consul"
	"github.com/tfout/tfout/backends/gcs"
	"github.com/tfout/tfout/backends/http"
	"github.com/tfout/tfout/backends/kubernetes"
	"github.com/tfout/tfout/backends/local"
	"github.com/tfout/tfout/backends/pg"
	"github.com/tfout/tfout/backends/remote"
	"github.com/tfout/tfout/backends/s3"
)

// Drivers returns every built-in driver.
func Drivers() backends.Drivers {
	return backends.Drivers{
		local.Driver(),
		s3.Driver(),
		azurerm.Driver(),
		gcs.Driver(),
		remote.Driver(), remote.CloudDriver(),
		pg.Driver(),
		consul.Driver(),
		kubernetes.Driver(),
		// After azurerm, which takes the https URLs of blobs.
		http.Driver(),
	}
}
