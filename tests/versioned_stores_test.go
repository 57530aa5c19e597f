//go:build linux

package tests

import (
	"encoding/base64"
	"net/url"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// versionedStores keep history, and have an apply that leaves what Terraform's would.
var versionedStores = map[string]func(testing.TB) store{
	"s3": versionedS3Store, "gcs": versionedGCSStore, "azurerm": snapshotAzureStore,
}

func lockInfo() string {
	return encode(object{"ID": unique(), "Operation": "OperationTypeApply", "Who": "ann"})
}

// underLockFile keeps runs apart by the millisecond that the servers' clocks show.
func underLockFile(put func(key, content string), lock, unlock func(key string)) func(string, ...string) {
	const tick = 2 * time.Millisecond
	return func(key string, saves ...string) {
		lock(key)
		for _, content := range saves {
			put(key, content)
		}
		unlock(key)
		time.Sleep(tick)
	}
}

func versionedS3Store(t testing.TB) store {
	s := s3Store(t)
	client := s3Client("http://" + s.address)
	must(client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &s.name, VersioningConfiguration: &types.VersioningConfiguration{Status: "Enabled"},
	}))

	lock := func(key string) { s.put(key+".tflock", lockInfo()) }
	unlock := func(key string) {
		must(client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &s.name, Key: new(key + ".tflock")}))
	}
	s.apply = underLockFile(s.put, lock, unlock)
	return s
}

func versionedGCSStore(t testing.TB) store {
	s := gcsBucket(t, object{"versioning": object{"enabled": true}})

	lock := func(key string) { putInGCS(t, s.name, key+"/default.tflock", lockInfo()) }
	unlock := func(key string) {
		call("DELETE", "http://"+fakeGCS(t)+"/storage/v1/b/"+s.name+"/o/"+url.PathEscape(key+"/default.tflock"), "")
	}
	s.apply = underLockFile(s.put, lock, unlock)
	return s
}

// snapshotAzureStore is for `snapshot = true`, since Azurite has no versioning.
func snapshotAzureStore(t testing.TB) store {
	s := azureStore(t)
	client := azureClient(s.address)

	s.apply = func(key string, saves ...string) {
		blob := client.ServiceClient().NewContainerClient(s.name).NewBlobClient(key)
		if _, err := blob.GetProperties(t.Context(), nil); err != nil {
			s.put(key, "")
		}

		locked := map[string]*string{"terraformlockid": new(base64.StdEncoding.EncodeToString([]byte(lockInfo())))}
		must(blob.SetMetadata(t.Context(), locked, nil))
		for _, content := range saves {
			must(blob.CreateSnapshot(t.Context(), nil))
			must(client.UploadBuffer(t.Context(), s.name, key, []byte(content), &azblob.UploadBufferOptions{Metadata: locked}))
		}
		must(blob.SetMetadata(t.Context(), nil, nil))
	}
	return s
}
