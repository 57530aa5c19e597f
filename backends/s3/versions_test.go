package s3

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

// newVersionedBucket keeps time in whole seconds, as S3 does and MinIO does not. Its events come oldest first, each
// written WHAT@SECOND: Apply or Plan takes the lock, "unlock" releases it, and anything else is a version's ID.
func newVersionedBucket(t *testing.T, events ...string) *testkit.Server {
	listed := map[string][]string{}
	for i := len(events) - 1; i >= 0; i-- {
		what, second, _ := strings.Cut(events[i], "@")
		element, key, id := "Version", "app", what
		switch what {
		case "Apply", "Plan":
			key, id = "app.tflock", fmt.Sprint(what, "-", i)
		case "unlock":
			element, key = "DeleteMarker", "app.tflock"
		}

		moment := time.Unix(int64(testkit.Must(strconv.Atoi(second))), 0).UTC().Format(time.RFC3339)
		listed[key] = append(listed[key], fmt.Sprintf(
			"<%s><Key>%s</Key><VersionId>%s</VersionId><LastModified>%s</LastModified><Size>1</Size>"+
				"<IsLatest>%t</IsLatest></%[1]s>", element, key, id, moment, len(listed[key]) == 0))
	}
	listed["app"] = append(listed["app"], listed["app.tflock"]...)

	return testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if id := r.FormValue("versionId"); id != "" {
			operation, _, _ := strings.Cut(id, "-")
			w.Header().Set("X-Amz-Version-Id", id)
			testkit.Respond(w, testkit.Object{"Who": "ann", "Operation": "OperationType" + operation})
			return
		}

		entries := listed[r.FormValue("prefix")]
		start, _ := strconv.Atoi(r.FormValue("version-id-marker"))
		end := min(len(entries), start+testkit.Must(strconv.Atoi(r.FormValue("max-keys"))))
		fmt.Fprintf(w, "<ListVersionsResult><IsTruncated>%t</IsTruncated><NextKeyMarker>app</NextKeyMarker>"+
			"<NextVersionIdMarker>%d</NextVersionIdMarker>%s</ListVersionsResult>",
			end < len(entries), end, strings.Join(entries[start:end], ""))
	})
}

// beforeLastRun returns a version's ID, or the error's text.
func beforeLastRun(t *testing.T, bucket *testkit.Server) string {
	for run, err := range backends.Runs(testkit.Versions(t, Driver(), source(bucket, keys()))) {
		if err != nil {
			return err.Error()
		}
		return run.Before.ID
	}
	return "none"
}

func TestWhereARunBeganInWholeSeconds(t *testing.T) {
	const first = "Apply@1 a@2 unlock@2 "
	unknown := backends.ErrUnknownRun.Error()

	for name, c := range map[string]struct{ events, want string }{
		"a run within one second":    {first + "Apply@5 b@5 unlock@5", "a"},
		"a long run":                 {first + "Apply@5 b@5 c@30 d@50 unlock@50", "a"},
		"a plan right after":         {first + "Apply@5 b@6 c@30 unlock@30 Plan@30 unlock@30", "a"},
		"a plan right before":        {first + "Plan@5 unlock@5 Apply@5 b@5 c@30 unlock@30", "a"},
		"a later run with no change": {first + "Apply@5 b@6 c@30 unlock@30 Apply@40 unlock@41", "a"},
		"a run that is under way":    {first + "Plan@4 unlock@5 Apply@5 b@5 c@30", "a"},
		"a page that ends in a run": {
			first + "Plan@4 unlock@5 Apply@5 b@5 c@30 unlock@30 " + strings.Repeat("Plan@40 unlock@40 ", versionsInPage/2-1) +
				"Plan@50",
			"a",
		},
		"the first run with a lock":   {"a@1 b@2 Apply@5 c@6 d@30 unlock@30", "b"},
		"the first run of all":        {"Apply@5 a@6 b@30 unlock@30", "none"},
		"one write with no lock":      {first + "b@9", "a"},
		"two writes with no lock":     {first + "b@9 c@40", unknown},
		"no locks":                    {"a@1 b@30", unknown},
		"two runs that share seconds": {first + "Apply@5 b@6 c@30 unlock@30 Apply@30 d@60 unlock@60", unknown},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, beforeLastRun(t, newVersionedBucket(t, strings.Fields(c.events)...)), c.want)
		})
	}
}

func TestALongHistoryCostsOnlyWhatIsRead(t *testing.T) {
	const runs = 10_000
	var events []string
	for i := range runs {
		events = append(events, fmt.Sprint("Apply@", 3*i), fmt.Sprintf("v%d@%d", i, 3*i+1), fmt.Sprint("unlock@", 3*i+1))
	}
	bucket := newVersionedBucket(t, events...)

	// One page of each key, and two lock files.
	testkit.Equal(t, beforeLastRun(t, bucket), "v9998")
	testkit.Equal(t, len(bucket.Seen("")), 4)

	count := 0
	for run, err := range backends.Runs(testkit.Versions(t, Driver(), source(bucket, keys()))) {
		testkit.Check(err)
		count++
		testkit.Equal(t, []string{run.Before.ID, run.After.Holder}, []string{fmt.Sprint("v", runs-1-count), "ann"})
		if count > versionsInPage {
			return
		}
	}
	t.Error("the listing ended with its first page")
}

func TestAStoreThatRefusesVersions(t *testing.T) {
	for name, c := range map[string]struct {
		answer         http.HandlerFunc
		kind           error
		toList, toRead string
	}{
		"denied": {testkit.Status(403), backends.ErrDenied, "s3:ListBucketVersions", "s3:GetObjectVersion"},
		"none":   {testkit.Status(501), backends.ErrNoHistory, "keeps no earlier", "keeps no earlier"},
	} {
		t.Run(name, func(t *testing.T) {
			state := source(testkit.Serve(t, "http", c.answer), keys())
			state.Version = "1"

			_, err := testkit.AllVersions(t, Driver(), state)
			testkit.Fails(t, err, c.kind, c.toList)
			testkit.Refuses(t, Driver(), state, c.kind, c.toRead)
		})
	}

	t.Run("the current object does not pass for a version", func(t *testing.T) {
		state := source(newBucket(t), keys())
		state.Version = "1"
		testkit.Refuses(t, Driver(), state, backends.ErrNoHistory)
	})
}
