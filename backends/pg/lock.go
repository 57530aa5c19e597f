package pg

import (
	"context"
	"strconv"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// lockQuery finds the session that has the advisory lock on the state's row ID, which pg_locks shows in two halves.
// Where and when that session connected is null unless this user may see it.
func lockQuery(config backends.Config) string {
	return `SELECT pg_is_in_recovery(), l.pid, concat_ws('@', a.usename, host(a.client_addr)),
			extract(epoch FROM a.backend_start)::bigint
		FROM ` + quotedTable(config) + ` s
		LEFT JOIN pg_locks l ON l.locktype = 'advisory' AND l.granted AND l.objsubid = 1
			AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND (l.classid::bigint << 32 | l.objid::bigint) = s.id
		LEFT JOIN pg_stat_activity a ON a.pid = l.pid
		WHERE s.name = $1`
}

func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	_, _, workspace := names(config)
	rows, _, err := query(ctx, config, lockQuery(config), []byte(workspace))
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
