package pg

import (
	"context"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// terraformCreationLock is one for the whole database, whichever table the state will be in.
const terraformCreationLock = "-1"

// tofuCreationLock is one for each table.
func tofuCreationLock(schema, table string) string {
	hash := fnv.New32()
	fmt.Fprint(hash, schema, "\x00", table)
	return strconv.FormatInt(-int64(hash.Sum32()), 10)
}

// lockQuery gives one row: whether this is a replica, and the session that holds the state's advisory lock, if any.
// Where and when that session connected is null unless this user may see it.
//
// The lock's number, which pg_locks shows in two halves, is the ID of the state's row. But the default workspace has no
// row until its first apply saves, so that apply holds a creation lock from start to end. Terraform's may be for
// another schema, and is passed over if there is a row and the holder's last statement shows that.
func lockQuery(config backends.Config) string {
	return `WITH state AS (SELECT id FROM ` + quotedTable(config) + ` WHERE name = $1),
		held AS (
			SELECT (l.classid::bigint << 32 | l.objid::bigint) AS number, l.pid, a.usename, a.client_addr, a.backend_start,
				coalesce(a.state = 'idle' AND strpos(a.query, $3) = 0, false) AS is_elsewhere
			FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
			WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1
				AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database()))
		SELECT is_replica, pid, concat_ws('@', usename, host(client_addr)), extract(epoch FROM backend_start)::bigint
		FROM pg_is_in_recovery() AS is_replica
		LEFT JOIN held ON number IN (SELECT id FROM state)
			OR $1 = 'default' AND number = $2::bigint
			OR $1 = 'default' AND number = ` + terraformCreationLock + ` AND NOT (is_elsewhere AND EXISTS (TABLE state))
		LIMIT 1`
}

func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	schema, table, workspace := names(config)
	rows, _, err := query(ctx, config, lockQuery(config),
		[]byte(workspace), []byte(tofuCreationLock(schema, table)), []byte(quote(schema)+"."))
	if err != nil || len(rows) == 0 {
		return backends.Lock{}, err
	}

	isReplica, process, who, connected := string(rows[0][0]) == "t", rows[0][1], rows[0][2], rows[0][3]
	if isReplica {
		return backends.Lock{}, fault.New(backends.ErrNoLock,
			"a replica cannot show its lock, which only the primary server knows of")
	}

	found := backends.Lock{Held: process != nil, Who: string(who)}
	if seconds, err := strconv.ParseInt(string(connected), 10, 64); err == nil {
		found.Since = time.Unix(seconds, 0)
	}
	return found, nil
}
