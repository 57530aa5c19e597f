// Package pg reads a state from PostgreSQL, in a read-only transaction.
package pg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Driver returns the pg backend.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "pg",
		Settings: append([]backends.Setting{
			{
				Name: "conn_str", Env: []string{"PG_CONN_STR"}, Secret: true,
				Help: "A URL or key=value string. The `PG*` variables and `~/.pgpass` apply.",
			},
			{Name: "schema_name", Env: []string{"PG_SCHEMA_NAME"}, Help: "Default `terraform_remote_state`."},
			{Name: "table_name", Env: []string{"PG_TABLE_NAME"}, Help: "Default `states`."},
		}, backends.Ignored("skip_schema_creation", "skip_table_creation", "skip_index_creation", "index_name")...),
		Locate:     locate,
		Open:       open,
		Workspaces: workspaces,
		Lock:       lock,
	}
}

func names(config backends.Config) (schema, table, workspace string) {
	return cmp.Or(config.Text("schema_name"), "terraform_remote_state"), cmp.Or(config.Text("table_name"), "states"),
		cmp.Or(config.Workspace, "default")
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quotedTable(config backends.Config) string {
	schema, table, _ := names(config)
	return quote(schema) + "." + quote(table)
}

func locate(config backends.Config) string {
	server := ""
	if parsed, err := parse(config); err == nil {
		server = net.JoinHostPort(parsed.Host, strconv.Itoa(int(parsed.Port))) + "/" + cmp.Or(parsed.Database, parsed.User)
	}
	schema, table, workspace := names(config)
	return fmt.Sprintf("pg://%s/%s.%s/%s", server, schema, table, workspace)
}

func parse(config backends.Config) (*pgconn.Config, error) {
	text := config.Text("conn_str")
	if strings.Contains(text, "sslinline=true") {
		return nil, fault.Hint(fault.Usage("conn_str has sslinline, which is not supported"),
			"put the certificates in files, and name those in sslcert, sslkey and sslrootcert")
	}

	parsed, err := pgconn.ParseConfig(text)
	if err != nil {
		// Its own error quotes the string, and hides the password only where it can find it.
		return nil, fault.Hint(fault.Usage("conn_str is not a valid connection string, or names a file that cannot be read"),
			"write postgres://USER:PASSWORD@HOST/DATABASE with the password percent-encoded")
	}

	// Terraform's driver requires TLS unless told otherwise. This one would fall back to plain text.
	if !strings.Contains(text, "sslmode") && config.Getenv("PGSSLMODE") == "" && parsed.TLSConfig != nil {
		parsed.Fallbacks = slices.DeleteFunc(parsed.Fallbacks, func(fallback *pgconn.FallbackConfig) bool {
			return fallback.TLSConfig == nil
		})
	}
	// These are options of Terraform's driver, which a server would refuse.
	for _, name := range []string{"binary_parameters", "disable_prepared_binary_result", "fallback_application_name"} {
		delete(parsed.RuntimeParams, name)
	}

	parsed.RuntimeParams["application_name"] = cmp.Or(parsed.RuntimeParams["application_name"],
		connect.UserAgent(config).Header(""))
	parsed.RuntimeParams["client_encoding"] = "UTF8"
	parsed.MaxProtocolMessageBodyLen = int(fileio.MaxBuffered.Bytes)
	return parsed, nil
}

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	_, _, workspace := names(config)
	rows, user, err := query(ctx, config, "SELECT data FROM "+quotedTable(config)+" WHERE name = $1", []byte(workspace))
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, fault.New(backends.ErrNotFound, "no state here (no such row)")
	case len(rows) > 1:
		return nil, errors.New("the table has several rows for this workspace")
	}

	state := io.NopCloser(bytes.NewReader(rows[0][0]))
	return &backends.Stream{ReadCloser: state, Credential: "database user " + user}, nil
}

func workspaces(ctx context.Context, config backends.Config) (found []string, err error) {
	rows, _, err := query(ctx, config, "SELECT name FROM "+quotedTable(config))
	for _, row := range rows {
		found = append(found, string(row[0]))
	}
	return found, err
}

func query(
	ctx context.Context, config backends.Config, sql string, args ...[]byte,
) (rows [][][]byte, user string, err error) {
	parsed, err := parse(config)
	if err != nil {
		return nil, "", err
	}

	conn, err := dial(ctx, parsed)
	if err != nil {
		return nil, "", err
	}
	defer conn.Close(ctx)

	// A transaction, and not a connection parameter, since poolers refuse those.
	if err := conn.Exec(ctx, "BEGIN READ ONLY").Close(); err != nil {
		return nil, "", classify(err)
	}
	result := conn.ExecParams(ctx, sql, args, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, "", classify(result.Err)
	}

	// Without this a pooler would have to drop the server connection.
	_ = conn.Exec(ctx, "ROLLBACK").Close()
	return result.Rows, parsed.User, nil
}

func classify(err error) error {
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	if !isRefusal {
		return connect.NetworkError(err)
	}

	described := fmt.Sprintf("%s, SQLSTATE %s", refusal.Message, refusal.Code)
	switch class := refusal.Code[:min(2, len(refusal.Code))]; {
	case class == "28":
		return fault.Hint(fault.New(backends.ErrDenied, "access denied (%s)", described),
			"check the user and the password, and that pg_hba.conf admits this machine")
	case refusal.Code == "42501":
		return fault.Hint(fault.New(backends.ErrDenied, "access denied (%s)", described),
			"the user needs USAGE on the schema and SELECT on the table")
	case refusal.Code == "42P01", class == "3F", class == "3D":
		return fault.Hint(fault.New(backends.ErrNotFound, "no state here (%s)", described),
			"check the database, schema_name and table_name")
	case slices.Contains([]string{"08", "40", "53", "57"}, class):
		return connect.Busy(described)
	}
	return fmt.Errorf("the server refused the query (%s)", described)
}
