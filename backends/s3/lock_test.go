package s3

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func TestLock(t *testing.T) {
	const plan, apply = `{"Who": "ann", "Operation": "OperationTypePlan"}`, `{"Who": "bob"}`
	byAnn, byBob := backends.Lock{Held: true, Who: "ann", Operation: "plan"}, backends.Lock{Held: true, Who: "bob"}
	both := testkit.Object{"use_lockfile": true, "dynamodb_table": "locks"}

	for name, c := range map[string]struct {
		settings      testkit.Object
		file, inTable string
		want          backends.Lock
	}{
		"neither is held":                     {both, "", "", backends.Lock{}},
		"the file alone":                      {both, apply, "", byBob},
		"the table alone":                     {both, "", apply, byBob},
		"a plan does not hide an apply":       {both, plan, apply, byBob},
		"a plan":                              {both, plan, "", byAnn},
		"a file that no run uses":             {testkit.Object{"lock_table": "locks"}, apply, "", backends.Lock{}},
		"the file is looked for with no word": {nil, apply, "", byBob},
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
			settings := testkit.With(testkit.With(keys(), c.settings), testkit.Object{"dynamodb_endpoint": server.URL})

			lock, err := testkit.Lock(t, Driver(), source(server, settings))
			testkit.Check(err)
			testkit.Equal(t, lock, c.want)
		})
	}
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
		{404, ``, "HTTP 404", nil},
		{200, `<html>`, "not the JSON", nil},
	} {
		server := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		settings := testkit.With(keys(), testkit.Object{"dynamodb_table": "locks", "dynamodb_endpoint": server.URL})

		_, err := testkit.Lock(t, Driver(), source(server, settings))
		testkit.Fails(t, err, c.kind, "DynamoDB table locks", c.want)
	}
}

func TestTheTablesDefaultEndpoint(t *testing.T) {
	for region, want := range map[string]string{
		"eu-west-1":  "https://dynamodb.eu-west-1.amazonaws.com",
		"us-east-1":  "https://dynamodb.us-east-1.amazonaws.com",
		"cn-north-1": "https://dynamodb.cn-north-1.amazonaws.com.cn",
	} {
		testkit.Equal(t, testkit.Must(tableEndpoint(t.Context(), backends.Config{}, aws.Config{Region: region})), want)
	}
}
