package s3

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func listing(isTruncated, rest string, keys ...string) string {
	for _, key := range keys {
		rest += "<Contents><Key>" + key + "</Key><Size>1</Size></Contents>"
	}
	return "<ListBucketResult><IsTruncated>" + isTruncated + "</IsTruncated>" + rest + "</ListBucketResult>"
}

func pattern(server *testkit.Server, key string) backends.Source {
	return source(server, testkit.With(keys(), testkit.Object{"key": key}))
}

func TestAListingThatEndsEarlyIsAnError(t *testing.T) {
	const toSecondPage = "<NextContinuationToken>2</NextContinuationToken>"

	for name, c := range map[string]struct {
		secondPage http.HandlerFunc
		want       string
	}{
		"no token":       {testkit.Text(listing("true", "", "b")), "has more pages"},
		"the same token": {testkit.Text(listing("true", toSecondPage, "b")), "has more pages"},
		"no body":        {testkit.Text(""), "login or error page"},
		"XHTML":          {testkit.Text("<html><body>Sign in</body></html>"), "login or error page"},
		"HTML":           {testkit.Text("<!DOCTYPE html><html><br>" + testkit.Canary + "</html>"), "login or error page"},
		"404":            {http.NotFound, "a later page of the listing is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			server := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("continuation-token") != "" {
					c.secondPage(w, r)
					return
				}
				fmt.Fprint(w, listing("true", toSecondPage, "a"))
			})

			_, err := testkit.List(t, Driver(), pattern(server, "*"))
			testkit.Fails(t, err, nil, c.want)
		})
	}
}

func TestKeysAreDecodedOnlyIfTheStoreEncodedThem(t *testing.T) {
	for encoding, want := range map[string]string{"<EncodingType>url</EncodingType>": "a b+\x01", "": "a+b%2B%01"} {
		server := testkit.Serve(t, "http", testkit.Text(listing("false", encoding, "a+b%2B%01")))

		listed := testkit.Must(testkit.List(t, Driver(), pattern(server, "*")))
		testkit.Equal(t, listed[0].Settings["key"], want)
		testkit.Equal(t, server.Last("").FormValue("encoding-type"), "url")
	}
}

func TestADirectoryBucketIsListedByFolder(t *testing.T) {
	server := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("session") {
			fmt.Fprint(w, "<CreateSessionResult><Credentials><AccessKeyId>a</AccessKeyId><SessionToken>t</SessionToken>"+
				"<SecretAccessKey>s</SecretAccessKey><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials>"+
				"</CreateSessionResult>")
			return
		}
		fmt.Fprint(w, listing("false", "", "live/dev-a", "live/prod-a"))
	})
	inDirectoryBucket := pattern(server, "live/prod-*")
	inDirectoryBucket.Settings["bucket"] = "states--use1-az4--x-s3"

	listed := testkit.Must(testkit.List(t, Driver(), inDirectoryBucket))
	testkit.Equal(t, server.Last("").FormValue("prefix"), "live/")
	testkit.Equal(t, []any{len(listed), listed[0].Settings["key"]}, []any{1, "live/prod-a"})
}
