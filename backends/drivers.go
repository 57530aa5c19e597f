package backends

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
)

// Drivers is the set of backends that a program knows. Append to add your own.
type Drivers []Driver

// Find returns the driver for a backend type.
func (ds Drivers) Find(backend string) (Driver, error) {
	var names []string
	for _, driver := range ds {
		if driver.Name == backend {
			return driver, nil
		}
		names = append(names, driver.Name)
	}
	return Driver{}, fault.Hint(fmt.Errorf("backend %q is not supported", backend),
		"use `terraform state pull | tfout vars -`; tfout itself reads "+
			strings.Join(slices.Sorted(slices.Values(names)), ", "))
}

// ParseURL returns the source that a URL names, asking each driver in turn.
func (ds Drivers) ParseURL(text string) (Source, error) {
	for _, driver := range ds {
		if driver.ParseURL == nil {
			continue
		}
		settings, err := driver.ParseURL(text)
		if err != nil {
			return Source{}, fault.Mark(fault.ErrUsage, err)
		}
		if settings != nil {
			return Source{Backend: driver.Name, Settings: settings, Exact: true}, nil
		}
	}

	// The rest of the URL may hold a password.
	scheme, _, _ := strings.Cut(text, "://")
	return Source{}, fault.HintWith(fault.Usage("no backend reads %s:// URLs", scheme),
		"use s3://, azurerm://, gs://, remote:// or https://, or %s with %s",
		fault.Option{Name: "backend", Value: "TYPE"}, fault.Named("backend_config"))
}

// Locate checks a source's settings and names its state for people, with no secret in the name.
func (ds Drivers) Locate(source Source) (string, error) {
	driver, config, err := ds.configure(source)
	if err != nil {
		return "", err
	}
	return driver.locate(config), nil
}

// Identify returns text that is equal for two sources that name the same state. Unlike a location it tells servers
// apart, and it is not for showing.
func (ds Drivers) Identify(source Source) (string, error) {
	driver, config, err := ds.configure(source)
	if err != nil {
		return "", err
	}

	identity := sha256.New()
	fmt.Fprintf(identity, "%q%s", driver.locate(config), settings.Server(config, driver.Settings))
	if driver.Locate == nil {
		// Then any setting may be what tells two states apart.
		fmt.Fprintf(identity, "%q", source.Settings)
	}
	return hex.EncodeToString(identity.Sum(nil)), nil
}

// Open starts reading a source's state, in one attempt. Errors leave out the location, which Locate gives, and
// never hold the value of a secret setting. The caller must close the stream.
func (ds Drivers) Open(ctx context.Context, source Source) (*Stream, error) {
	driver, config, err := ds.configureForRequest(source)
	if err != nil {
		return nil, err
	}
	if config.Version != "" {
		stream, err := openVersion(ctx, driver, config)
		return stream, settings.Redact(config, err)
	}

	stream, err := open(ctx, driver, config)
	if errors.Is(err, ErrNotFound) && !errors.Is(err, ErrTemporary) {
		err = explainMissing(ctx, driver, config, err)
	}
	return stream, settings.Redact(config, err)
}

// List returns the objects that a pattern might match, as Driver.List describes.
func (ds Drivers) List(ctx context.Context, pattern Source) ([]Listed, error) {
	driver, config, err := ds.configureForRequest(pattern)
	if err != nil {
		return nil, err
	}
	if driver.List == nil {
		return nil, fault.Usage("the %s backend cannot list its states", driver.Name)
	}

	objects, err := driver.List(ctx, config)
	if err != nil {
		return nil, settings.Redact(config, withCancellation(ctx, err))
	}
	return objects, nil
}

// configureForRequest is configure, for a caller that will contact the store.
func (ds Drivers) configureForRequest(source Source) (Driver, Config, error) {
	driver, config, err := ds.configure(source)
	if err != nil {
		return driver, config, err
	}
	return driver, config, ds.checkRecipient(driver, source, config)
}

func (ds Drivers) configure(source Source) (Driver, Config, error) {
	driver, err := ds.Find(source.Backend)
	if err != nil {
		return driver, Config{}, err
	}

	if !isValidWorkspace(source.Workspace) {
		return driver, Config{}, fault.Usage("%q is not a valid workspace name", source.Workspace)
	}
	if !isPlainID(source.Version) {
		return driver, Config{}, fault.Usage("%q is not a valid ID of a version", source.Version)
	}

	env := environ.Env(source.Env)
	if env == nil {
		env = environ.FromProcess()
	}

	config, err := settings.Resolve(driver.Settings,
		settings.Given{Values: source.Settings, Secret: source.Secret, Dir: source.Dir, Env: env})
	if missing, isMissing := errors.AsType[settings.MissingError](err); isMissing {
		err = fault.HintWith(err, "pass %s or %s, as for `terraform init`",
			fault.Option{Name: "backend_config", Value: "FILE"}, fault.BackendSetting(missing.Names[0], "VALUE"))
	}
	if err != nil {
		return driver, Config{}, fmt.Errorf("%s backend: %w", driver.Name, err)
	}

	config.Workspace, config.Version, config.Exact = source.Workspace, source.Version, source.Exact
	return driver, config, nil
}

func (d Driver) locate(config Config) string {
	if config.Version != "" {
		return d.locateCurrent(config) + " at version " + config.Version
	}
	return d.locateCurrent(config)
}

func (d Driver) locateCurrent(config Config) string {
	switch {
	case d.Locate != nil:
		return d.Locate(config)
	case config.InDefaultWorkspace():
		return d.Name + " backend"
	}
	return d.Name + " backend, workspace " + config.Workspace
}

func open(ctx context.Context, driver Driver, config Config) (*Stream, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if driver.Open == nil {
		return nil, fmt.Errorf("the %s driver has no Open function", driver.Name)
	}

	stream, err := driver.Open(ctx, config)
	if err != nil {
		return nil, withCancellation(ctx, err)
	}
	body := &body{ctx: ctx, config: config, reader: bufio.NewReader(stream.ReadCloser), closer: stream.ReadCloser}
	if _, err := body.reader.Peek(1); err != nil {
		_ = body.Close()
		if err == io.EOF {
			return nil, fault.New(ErrNotFound, "no state: it is empty (zero bytes)")
		}
		return nil, withCancellation(ctx, err)
	}
	stream.ReadCloser = body
	stream.Credential = settings.RedactText(config, stream.Credential)
	return stream, nil
}

// withCancellation reports the context's error in place of whatever a driver's SDK made of it.
func withCancellation(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// body gives every driver's stream the same cancellation and redaction.
type body struct {
	ctx    context.Context
	config Config
	reader *bufio.Reader
	closer io.Closer
}

func (b *body) Read(p []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := b.reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end.
		err = settings.Redact(b.config, withCancellation(b.ctx, err))
	}
	return n, err
}

func (b *body) Close() error { return settings.Redact(b.config, b.closer.Close()) }
