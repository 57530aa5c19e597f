package s3

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/testkit"
)

func TestLock(t *testing.T) {
	const plan, apply = `{"Who": "ann", "Operation": "OperationTypePlan"}`, `{"Who": "bob"}`
	byAnn, byBob := backends.Lock{Held: true, Who: "ann", Operation: "plan"}, backends.Lock{Held: true, Who: "bob"}
	inFile := testkit.Object{"use_lockfile": true}
	both := testkit.Object{"use_lockfile": true, "dynamodb_table": "locks"}

	for name, c := range map[string]struct {
		settings      testkit.Object
		file, inTable string
		want          backends.Lock
	}{
		"no file":                 {inFile, "", "", backends.Lock{}},
		"the file":                {inFile, apply, "", byBob},
		"a plan":                  {inFile, plan, "", byAnn},
		"the table":               {testkit.Object{"dynamodb_table": "locks"}, "", apply, byBob},
		"a file that no run uses": {testkit.Object{"lock_table": "locks"}, apply, "", backends.Lock{}},
		"both":                    {both, apply, apply, byBob},
		"neither of both":         {both, "", "", backends.Lock{}},
	} {
		t.Run(name, func(t *testing.T) {
			server := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodPost && c.inTable != "":
					testkit.Has(t, string(testkit.Must(io.ReadAll(r.Body))), `"S":"b/app"`, `"ConsistentRead":true`)
					testkit.Respond(w, testkit.Object{"Item": testkit.Object{"Info": testkit.Object{"S": c.inTable}}})
				case r.Method == http.MethodPost:
					fmt.Fprint(w, "{}")
				case r.URL.Path == "/b/app.tflock" && c.file != "":
					fmt.Fprint(w, c.file)
				default:
					http.NotFound(w, r)
				}
			})
			settings := testkit.With(inTable(server), c.settings)

			lock, err := testkit.Lock(t, Driver(), source(server, settings))
			testkit.Check(err)
			testkit.Equal(t, lock, c.want)
			testkit.Equal(t, len(server.Seen("")), 1)
		})
	}
}

// inTable has all that a backend block needs to reach a table, but for its name.
func inTable(server *testkit.Server) testkit.Object {
	return testkit.With(keys(), testkit.Object{"region": "us-east-1", "dynamodb_endpoint": server.URL})
}

func TestWithNoLockSettings(t *testing.T) {
	t.Run("a backend block is not asked about", func(t *testing.T) {
		server := testkit.Serve(t, "http", testkit.Text("{}"))

		lock := testkit.Must(testkit.Lock(t, Driver(), source(server, keys())))
		testkit.Has(t, lock.Caveat, "neither use_lockfile nor dynamodb_table")
		testkit.Equal(t, len(server.Seen("")), 0)
	})

	byURL := func(answer http.HandlerFunc) (backends.Lock, error) {
		exact := source(testkit.Serve(t, "http", answer), keys())
		exact.Exact = true
		return testkit.Lock(t, Driver(), exact)
	}
	t.Run("a URL's lock file", func(t *testing.T) {
		testkit.Equal(t, testkit.Must(byURL(testkit.Text("{}"))), backends.Lock{Held: true})
	})
	t.Run("a URL with no lock file", func(t *testing.T) {
		testkit.Has(t, testkit.Must(byURL(http.NotFound)).Caveat, "DynamoDB was not")
	})
	t.Run("a URL whose lock file is denied", func(t *testing.T) {
		_, err := byURL(testkit.Status(http.StatusForbidden))
		testkit.Fails(t, err, backends.ErrDenied, "s3:ListBucket")
	})
}

func TestATableThatCannotBeReadIsNoFreeLock(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		kind       error
	}{
		{400, `{"__type": "com.amazon.coral.service#AccessDeniedException"}`, "dynamodb:GetItem", backends.ErrDenied},
		{400, `{"__type": "com.amazonaws.dynamodb.v20120810#ResourceNotFoundException"}`, "no such table in us-east-1", nil},
		{400, `{"__type": "x#ProvisionedThroughputExceededException"}`, "busy", backends.ErrTemporary},
		{400, `{"__type": "x#InvalidSignatureException"}`, "secret key is wrong", backends.ErrDenied},
		{404, ``, "HTTP 404", nil},
		{200, `<html>`, "not what its API defines", nil},
	} {
		server := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		settings := testkit.With(inTable(server), testkit.Object{"dynamodb_table": "locks"})

		_, err := testkit.Lock(t, Driver(), source(server, settings))
		testkit.Fails(t, err, c.kind, "DynamoDB table locks", c.want)
	}
}

const heldItem = `{"Item": {"Info": {"S": "{}"}}}`

func TestARunAsksForTheBucketsRegionOnce(t *testing.T) {
	bucket, table := newBucket(t), testkit.Serve(t, "http", testkit.Text("{}"))
	settings := testkit.With(keys(), testkit.Object{"dynamodb_table": "locks", "dynamodb_endpoint": table.URL})
	state := source(bucket, settings)
	state.Backend, state.Env = "s3", map[string]string{"AWS_REGION": "us-east-1"}
	drivers, run := backends.Drivers{Driver()}, connect.WithRun(t.Context(), time.Minute)

	testkit.Must(drivers.Lock(run, state))
	testkit.Must(drivers.Lock(run, state))
	testkit.Check(testkit.Must(drivers.Open(run, state)).Close())

	testkit.Has(t, table.Last("").Header.Get("Authorization"), "/eu-west-3/dynamodb/")
	testkit.Equal(t, []int{len(table.Seen("")), len(bucket.Seen(""))}, []int{2, 2})
}

func TestTheTableIsNotAskedUntilItsRegionIsKnown(t *testing.T) {
	bucket := testkit.Serve(t, "http", testkit.Status(http.StatusServiceUnavailable))
	table := testkit.Serve(t, "http", testkit.Text("{}"))
	settings := testkit.With(keys(), testkit.Object{"dynamodb_table": "locks", "dynamodb_endpoint": table.URL})

	_, err := testkit.Lock(t, Driver(), source(bucket, settings))
	testkit.Fails(t, err, backends.ErrTemporary, "finding the bucket's region")
}

func TestAProfileGivesTheTableAnEndpointOfItsOwn(t *testing.T) {
	general, table := testkit.Serve(t, "http", testkit.Text("{}")), testkit.Serve(t, "http", testkit.Text(heldItem))
	profiles := testkit.Write(t.TempDir()+"/config", "[default]\nendpoint_url="+general.URL+"\nservices=own\n"+
		"[services own]\ndynamodb =\n  endpoint_url = "+table.URL+"\n")
	settings := testkit.With(keys(), testkit.Object{
		"region": "us-east-1", "dynamodb_table": "locks", "shared_config_files": []string{profiles},
	})

	testkit.Equal(t, testkit.Must(testkit.Lock(t, Driver(), source(general, settings))).Held, true)
}

func TestAWrongClockIsCorrectedForTheTable(t *testing.T) {
	serverTime := time.Now().Add(20 * time.Minute).UTC()
	table := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", serverTime.Format(http.TimeFormat))
		signed := testkit.Must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")))
		if serverTime.Sub(signed).Abs() > 5*time.Minute {
			http.Error(w, `{"__type": "com.amazon.coral.service#InvalidSignatureException"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, heldItem)
	})
	settings := testkit.With(inTable(table), testkit.Object{"dynamodb_table": "locks"})

	testkit.Equal(t, testkit.Must(testkit.Lock(t, Driver(), source(table, settings))).Held, true)
}
