//go:build linux

package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// azureCloud has a proxy that sends every blob host to Azurite, and every other host to the mock.
type azureCloud struct {
	*server
	proxy, blobs *server
}

func newAzureCloud(t testing.TB) azureCloud {
	cloud := azureCloud{server: testkit.NewAzure(t), blobs: serve(t, "https", forwardTo("https://"+azurite(t)))}
	cloud.proxy = tunnel(t, func(host string) string {
		if strings.Contains(host, ".blob.") {
			return cloud.blobs.Address
		}
		return cloud.Address
	})
	return cloud
}

// inCustomCloud rewrites settings for Terraform and OpenTofu, which have none for the blob host.
func (b *box) inCustomCloud(settings object) *box {
	cloud := newAzureCloud(b.t)
	delete(settings, "blob_endpoint")
	settings["metadata_host"], settings["use_cli"], settings["resource_group_name"] = cloud.Address, false, "rg"
	return b.with("HTTPS_PROXY=" + cloud.proxy.URL)
}

// afterAzLogin gives a box the cloud, and an az command that logs its arguments to az.log.
func (b *box) afterAzLogin(cloud azureCloud) *box {
	b.write("az-bin/az", fmt.Sprintf(`#!/bin/sh
echo "$*" >> %s
case "$*" in
  version*) echo '{"azure-cli": "2.70.0"}'; exit ;;
  "account show"*) echo '{"id": "sub-1", "tenantId": "tenant", "user": {"type": "user"}}'; exit ;;
  *storage.azure.com*) token=%s ;;
  *) token=%s ;;
esac
echo "{\"accessToken\": \"$token\", \"tokenType\": \"Bearer\", \"expires_on\": %d}"
`, b.path("az.log"), testkit.AzureToken("https://storage.azure.com"),
		testkit.AzureToken("https://management.azure.com"), time.Now().Unix()+3600))
	return b.onPath(b.path("az-bin")).with("HTTPS_PROXY=" + cloud.proxy.URL)
}
