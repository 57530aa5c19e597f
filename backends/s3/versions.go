package s3

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
)

const (
	// unversioned is the ID of an object that was written while versioning was off.
	unversioned = "null"
	// versionsInPage is below S3's 1,000, since most callers want only the newest few.
	versionsInPage = 200
)

var (
	errNoVersions    = fault.New(backends.ErrNoHistory, "this store keeps no earlier versions of an object")
	errVersioningOff = fault.Hint(fault.New(backends.ErrNoHistory, "the bucket keeps no earlier versions of this state"),
		"turn on the bucket's versioning, and set use_lockfile so that it shows where each apply began")
)

func versions(ctx context.Context, config backends.Config, yield func(backends.Version) bool) error {
	store, err := dial(ctx, config)
	if err != nil {
		return err
	}
	if store.isDirectoryBucket() {
		return errNoVersions
	}

	key := objectKey(config)
	log := connect.LockLog{
		Locks: pastLocks(store.history(ctx, key+lockSuffix)),
		Read:  func(id string) (backends.Lock, error) { return lockFile(ctx, config, id) },
	}
	return log.Attribute(statesIn(store.history(ctx, key)), yield)
}

// event is a write of an object, or its deletion.
type event struct {
	id                   string
	at                   time.Time
	size                 int64
	isDeletion, isLatest bool
	// isOnly is true if the object has no other event.
	isOnly bool
}

func statesIn(history iter.Seq2[event, error]) iter.Seq2[backends.Version, error] {
	return func(yield func(backends.Version, error) bool) {
		for write, err := range history {
			if err == nil && write.isOnly && write.id == unversioned {
				err = errVersioningOff
			}
			if err == nil && (write.isDeletion || write.size == 0) {
				continue
			}
			if !yield(backends.Version{ID: write.id, Written: write.at}, err) {
				return
			}
		}
	}
}

// pastLocks pairs each write of the lock file with the deletion that released it.
func pastLocks(history iter.Seq2[event, error]) iter.Seq2[connect.PastLock, error] {
	return func(yield func(connect.PastLock, error) bool) {
		// A lock was released at the next event, even if that is the next lock because the deletion has expired.
		var next time.Time
		for change, err := range history {
			lock := connect.PastLock{ID: change.id, Taken: change.at, Released: next}
			next = change.at
			if !change.isDeletion && !yield(lock, err) {
				return
			}
		}
	}
}

// position is where a listing of versions goes on from.
type position struct {
	// key and version are the store's own text.
	key, version string
	// followsDeletion is true if the page before ended with one.
	followsDeletion bool
}

type eventPage = connect.Page[event, position]

// history yields one key's events, newest first.
func (b *bucket) history(ctx context.Context, key string) iter.Seq2[event, error] {
	return connect.Paged(func(from position) (eventPage, error) {
		reply, err := b.listVersions(ctx, key, from)
		if err != nil {
			return eventPage{}, err
		}

		// The key is only a prefix to S3. It sorts before the others that start with it, so the first of them is the end.
		events := eventsOf(reply, key, from)
		hasOtherKeys := len(events) < len(reply.Versions)+len(reply.DeleteMarkers)
		if hasOtherKeys || !*reply.IsTruncated {
			if from == (position{}) && len(events) == 1 {
				events[0].isOnly = true
			}
			return eventPage{Items: events}, nil
		}

		next := position{
			key: decodeKey(reply.NextKeyMarker, reply.EncodingType), version: aws.ToString(reply.NextVersionIdMarker),
			followsDeletion: len(events) > 0 && events[len(events)-1].isDeletion,
		}
		if next.key == "" {
			return eventPage{}, connect.ErrNoNextPage
		}
		return eventPage{Items: events, Next: next}, nil
	})
}

func (b *bucket) listVersions(ctx context.Context, prefix string, from position) (*s3.ListObjectVersionsOutput, error) {
	input := &s3.ListObjectVersionsInput{
		Bucket: &b.name, Prefix: &prefix, EncodingType: types.EncodingTypeUrl, MaxKeys: aws.Int32(versionsInPage),
	}
	if from.key != "" {
		input.KeyMarker, input.VersionIdMarker = &from.key, &from.version
	}

	var reply *s3.ListObjectVersionsOutput
	err := b.call(ctx, func(inRegion func(*s3.Options)) (err error) {
		reply, err = b.client.ListObjectVersions(ctx, input, inRegion)
		return err
	})
	switch {
	case connect.StatusOf(awsauth.Classify(err)).Status == http.StatusNotImplemented:
		return nil, errNoVersions
	case err != nil:
		return nil, b.explain(err, "listing versions needs s3:ListBucketVersions on the bucket")
	case reply.IsTruncated == nil:
		return nil, connect.ErrNotAListing
	}
	return reply, nil
}

func eventsOf(reply *s3.ListObjectVersionsOutput, key string, from position) []event {
	var writes, deletions []event
	for _, version := range reply.Versions {
		if decodeKey(version.Key, reply.EncodingType) == key {
			writes = append(writes, event{
				id: aws.ToString(version.VersionId), at: aws.ToTime(version.LastModified), size: aws.ToInt64(version.Size),
				isLatest: aws.ToBool(version.IsLatest),
			})
		}
	}
	for _, marker := range reply.DeleteMarkers {
		if decodeKey(marker.Key, reply.EncodingType) == key {
			deletions = append(deletions, event{at: aws.ToTime(marker.LastModified), isDeletion: true})
		}
	}
	return interleave(writes, deletions, from)
}

// interleave restores the order that the SDK lost by making two lists. Within one of S3's whole seconds, it relies on a
// lock file's being written and deleted by turns.
func interleave(writes, deletions []event, from position) (events []event) {
	isWritesTurn := from.followsDeletion || len(writes) > 0 && writes[0].isLatest
	for len(writes) > 0 && len(deletions) > 0 {
		order := writes[0].at.Compare(deletions[0].at)
		if order > 0 || order == 0 && isWritesTurn {
			events, writes = append(events, writes[0]), writes[1:]
		} else {
			events, deletions = append(events, deletions[0]), deletions[1:]
		}
		isWritesTurn = events[len(events)-1].isDeletion
	}
	return slices.Concat(events, writes, deletions)
}

// explainVersion is explain, for the GET of a version.
func (b *bucket) explainVersion(sdkErr error) error {
	err := b.explain(sdkErr, "reading a version needs s3:GetObjectVersion")
	refusal := connect.StatusOf(err)

	// Those are the answers to a malformed ID, and to a deletion's.
	isMissing := errors.Is(err, backends.ErrNotFound) ||
		refusal.Code == "InvalidArgument" || refusal.Status == http.StatusMethodNotAllowed
	switch {
	case isMissing:
		return fault.Hint(backends.ErrNotFound, "check the ID; a lifecycle rule may also have expired that version")
	case refusal.Status == http.StatusNotImplemented:
		return errNoVersions
	}
	return err
}
