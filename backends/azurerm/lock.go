package azurerm

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/tfout/tfout/backends"
)

// lock goes by the blob's lease. The metadata only describes the holder, and stays if the lease is broken by hand.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	key, err := customerKey(config)
	if err != nil {
		return backends.Lock{}, err
	}
	store, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	found, err := store.NewBlobClient(blobName(config)).GetProperties(ctx, &blob.GetPropertiesOptions{CPKInfo: key})
	if err != nil {
		return backends.Lock{}, store.explain(err, toRead)
	}
	if found.LeaseStatus == nil || *found.LeaseStatus != lease.StatusTypeLocked {
		return backends.Lock{}, nil
	}

	return backends.HeldLock(lockInfo(found.Metadata)), nil
}

// lockInfo returns the JSON that a run keeps in the blob's metadata while it holds the lock.
func lockInfo(metadata map[string]*string) (info []byte) {
	for name, value := range metadata {
		if strings.EqualFold(name, "terraformlockid") {
			info, _ = base64.StdEncoding.DecodeString(valueOf(value))
		}
	}
	return info
}
