package azurerm

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

// account has blob versioning, which Azurite lacks.
type account struct {
	mutex sync.Mutex
	// listed has each blob's versions as a listing shows them, oldest first.
	listed  map[string][]string
	writes  int
	content drivertest.States
}

func (a *account) addVersion(key, content, lockID string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.writes++
	moment := time.Unix(int64(a.writes), 0).UTC()
	id, digest := moment.Format("2006-01-02T15:04:05.0000000Z"), md5.Sum([]byte(content))

	metadata := ""
	if lockID != "" {
		info := base64.StdEncoding.EncodeToString([]byte(testkit.Encode(testkit.Object{"ID": lockID})))
		metadata = "<terraformlockid>" + info + "</terraformlockid>"
	}
	a.listed[key] = append(a.listed[key], fmt.Sprintf("<Blob><Name>%s</Name><VersionId>%s</VersionId><Properties>"+
		"<Last-Modified>%s</Last-Modified><Content-Length>%d</Content-Length><Content-MD5>%s</Content-MD5></Properties>"+
		"<Metadata>%s</Metadata></Blob>",
		key, id, moment.Format(http.TimeFormat), len(content), base64.StdEncoding.EncodeToString(digest[:]), metadata))
	a.content.Put(key, content)
	a.content.Put(key+id, content)
}

func (a *account) apply(key string, saves ...string) {
	lockID := fmt.Sprint("lock-", a.writes)
	content, _ := a.content.Get(key)

	a.addVersion(key, content, lockID)
	for _, content = range saves {
		a.addVersion(key, content, lockID)
	}
	a.addVersion(key, content, "")
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch signature := r.FormValue("sig"); {
	case signature != drivertest.Credential:
		w.Header().Set("X-Ms-Error-Code", "AuthenticationFailed")
		http.Error(w, "refused "+signature, http.StatusForbidden)
	case r.FormValue("comp") == "list":
		var blobs []string
		for _, key := range testkit.KeysOf(a.listed) {
			if strings.HasPrefix(key, r.FormValue("prefix")) {
				blobs = append(blobs, a.listed[key]...)
			}
		}
		fmt.Fprint(w, listing("", strings.Join(blobs, "")))
	default:
		w.Header().Set("X-Ms-Version-Id", r.FormValue("versionid"))
		a.content.Serve(w, strings.TrimPrefix(r.URL.Path, "/"+testkit.AzureAccount+"/c/")+r.FormValue("versionid"))
	}
}

func newAccount(t *testing.T) (*account, drivertest.Store) {
	blobs := &account{listed: map[string][]string{}}
	server := testkit.Serve(t, "https", blobs.ServeHTTP)

	return blobs, drivertest.Store{
		Address: server.Address, Credential: drivertest.Credential,
		Put: blobs.content.Put, Apply: blobs.apply, ShowsRuns: true,
		Snapshot: func() string { return drivertest.Writes(server) },
		Settings: func(address, key, credential string) testkit.Object {
			return testkit.Object{
				"storage_account_name": testkit.AzureAccount, "container_name": "c", "key": key,
				"sas_token": "sig=" + credential, "blob_endpoint": "https://" + address + "/" + testkit.AzureAccount,
			}
		},
	}
}

func TestContract(t *testing.T) {
	_, store := newAccount(t)
	drivertest.Run(t, Driver(), store)
}

func TestARunWhoseStartHasExpiredHasNoStateBeforeIt(t *testing.T) {
	blobs, store := newAccount(t)
	blobs.addVersion("app", "the middle", "one")
	blobs.addVersion("app", "the end", "one")
	state := backends.Source{Settings: store.Settings(store.Address, "app", store.Credential)}

	var lastErr error
	for _, err := range backends.Runs(testkit.Versions(t, Driver(), state)) {
		lastErr = err
	}
	testkit.Fails(t, lastErr, backends.ErrUnknownRun)
}

func TestTheCurrentBlobDoesNotPassForAVersion(t *testing.T) {
	state := withSAS(newContainer(t), "app")
	state.Version = "version-2026-01-02T03:04:05.0000000Z"

	testkit.Refuses(t, Driver(), state, backends.ErrNoVersion)
}

func TestADeniedHistoryNamesTheRight(t *testing.T) {
	_, err := testkit.AllVersions(t, Driver(), withSAS(testkit.Serve(t, "https", testkit.Status(403)), "app"))
	testkit.Fails(t, err, backends.ErrDenied, "the list permission")
}
