package azurerm

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// Azure keeps two kinds of copy, and names both by their time.
//
//   - With the backend's `snapshot = true`, a run takes a snapshot just before each write.
//   - With the account's versioning, each write makes a version, and so do taking and releasing the lock.
//
// A copy has the lock that was held when it was made, in its metadata. So either way, a new content was written by the
// run that held the lock in the copy before it.
const (
	snapshotPrefix = "snapshot-"
	versionPrefix  = "version-"
)

var (
	errNoSuchVersion = fault.Hint(backends.ErrNotFound, "an ID is current, snapshot-TIME or version-TIME")
	errNoCopies      = fault.Hint(fault.New(backends.ErrNoHistory, "the account keeps no earlier versions of this state"),
		"turn on the account's blob versioning, or set snapshot = true in the backend block")
)

func atVersion(current *blob.Client, id string) (*blob.Client, error) {
	if id == "" || id == backends.CurrentVersion {
		return current, nil
	}

	if moment, isSnapshot := strings.CutPrefix(id, snapshotPrefix); isSnapshot && !parseTime(moment).IsZero() {
		return current.WithSnapshot(moment)
	}
	if moment, isVersion := strings.CutPrefix(id, versionPrefix); isVersion && !parseTime(moment).IsZero() {
		return current.WithVersionID(moment)
	}
	return nil, errNoSuchVersion
}

// parseTime returns the zero time for text that is none.
func parseTime(text string) time.Time {
	moment, _ := time.Parse(time.RFC3339Nano, text)
	return moment
}

// versions lists every copy before it gives the first, since Azure lists the oldest first.
func versions(ctx context.Context, config backends.Config, yield func(backends.Version) bool) error {
	copies, err := listCopies(ctx, config)
	if err != nil {
		return err
	}
	if len(copies) == 1 && copies[0].id == backends.CurrentVersion {
		return errNoCopies
	}

	for _, version := range slices.Backward(versionsIn(copies)) {
		if !yield(version) {
			break
		}
	}
	return nil
}

// afterEveryCopy sorts the blob itself last, where it has no version to date it by.
var afterEveryCopy = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// blobCopy is a snapshot, a version or the blob itself.
type blobCopy struct {
	id             string
	made, modified time.Time
	digest         []byte
	isEmpty        bool
	// lockID is empty if nobody held the lock.
	lockID string
	lock   backends.Lock
}

// listCopies returns them oldest first.
func listCopies(ctx context.Context, config backends.Config) ([]blobCopy, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	name := blobName(config)
	include := container.ListBlobsInclude{Snapshots: true, Versions: true, Metadata: true}
	var copies []blobCopy
	for item, err := range store.blobs(ctx, container.ListBlobsFlatOptions{Prefix: &name, Include: include}) {
		if err != nil {
			return nil, err
		}
		// The name sorts before the others that start with it.
		if *item.Name != name {
			break
		}
		if len(copies) == connect.MaxListed {
			return nil, connect.ErrTooManyObjects
		}
		copies = append(copies, newCopy(item))
	}

	slices.SortStableFunc(copies, func(a, b blobCopy) int { return a.made.Compare(b.made) })
	return copies, nil
}

func newCopy(item *container.BlobItem) blobCopy {
	found := blobCopy{
		id: backends.CurrentVersion, made: afterEveryCopy, modified: valueOf(item.Properties.LastModified),
		digest: item.Properties.ContentMD5, isEmpty: isEmpty(item),
	}
	switch snapshot, version := valueOf(item.Snapshot), valueOf(item.VersionID); {
	case snapshot != "":
		found.id, found.made = snapshotPrefix+snapshot, parseTime(snapshot)
	case version != "":
		found.id, found.made = versionPrefix+version, parseTime(version)
	}

	info := lockInfo(item.Metadata)
	var recorded struct{ ID string }
	if json.Unmarshal(info, &recorded) == nil && recorded.ID != "" {
		found.lockID, found.lock = recorded.ID, backends.HeldLock(info)
	}
	return found
}

// versionsIn returns one version for each content in turn, oldest first.
func versionsIn(copies []blobCopy) (versions []backends.Version) {
	// writer is the lock under which the last of versions was written.
	var writer string
	for i, current := range copies {
		if current.isEmpty || i > 0 && current.hasContentOf(copies[i-1]) {
			continue
		}
		if i == 0 {
			// Older copies may have expired, so this one may be from the middle of the run whose lock it has.
			versions = append(versions, backends.Version{ID: current.id, Written: current.modified})
			writer = current.lockID
			continue
		}

		before := copies[i-1]
		if len(versions) > 0 {
			versions[len(versions)-1].EndsRun = before.lockID != writer
		}
		versions = append(versions, current.writtenAfter(before))
		writer = before.lockID
	}
	return versions
}

func (c blobCopy) hasContentOf(other blobCopy) bool {
	return len(c.digest) > 0 && bytes.Equal(c.digest, other.digest)
}

func (c blobCopy) writtenAfter(before blobCopy) backends.Version {
	version := backends.Version{
		ID: c.id, Written: c.modified, Run: before.lockID, Holder: before.lock.Who, Operation: before.lock.Operation,
	}
	if before.lockID != "" && strings.HasPrefix(before.id, snapshotPrefix) {
		// The blob's own time moves on with every lock, even a plan's.
		version.Written = before.made
	}
	return version
}
