package backends

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/tfout/tfout/internal/fault"
)

// BoundCredential declares a credential that, when it comes from the environment, is meant for one server. A
// repository chooses its states' addresses, and must not thereby choose who is sent the user's password.
type BoundCredential struct {
	// Setting is where a state can be given a credential of its own.
	Setting string
	// Address is the setting that chooses the server. Its variable, if set, names the one that the credential is for.
	Address string
	// Variable names the variable whose credential would be sent. It returns "" if none would be.
	Variable func(Config) string
	// Server names where requests would go, in one spelling and with no secret. It returns "" for an invalid address.
	Server func(Config) string
}

// CheckSharedCredentials fails if reading these sources would send a variable's credential to several servers, or to
// another than the environment names. It makes no request, and passes over a source whose settings are wrong.
func (ds Drivers) CheckSharedCredentials(sources []Source) error {
	firstServer := map[string]string{}
	for _, source := range sources {
		driver, config, err := ds.configure(source)
		if err != nil {
			continue
		}
		if err := ds.checkRecipient(driver, source, config); err != nil {
			return err
		}

		for _, bound := range driver.Bound {
			variable, server := bound.Variable(config), bound.Server(config)
			if variable == "" || server == "" {
				continue
			}

			firstServer[variable] = cmp.Or(firstServer[variable], server)
			if first := firstServer[variable]; first != server {
				err := fault.Usage("%s would be sent to several servers: %s and %s", variable, first, server)
				return fault.Hint(err, fmt.Sprintf(
					"give each state its own %s under `states` in a config file, or read them in separate calls", bound.Setting))
			}
		}
	}
	return nil
}

// checkRecipient fails if a variable's credential would go to another server than the address's variable names.
func (ds Drivers) checkRecipient(driver Driver, source Source, config Config) error {
	for _, bound := range driver.Bound {
		variable, server := bound.Variable(config), bound.Server(config)
		if variable == "" || server == "" {
			continue
		}

		addressVariable, intended := ds.intendedServer(source, bound)
		if addressVariable != "" && intended != server {
			err := fault.Usage("%s would be sent to %s, but %s names %s", variable, server, addressVariable,
				cmp.Or(intended, "no valid server"))
			return fault.HintWith(err,
				"give this state its own credential with %s; or, if the variable's is meant for it, unset "+addressVariable,
				fault.BackendSetting(bound.Setting, "VALUE"))
		}
	}
	return nil
}

// intendedServer returns the server that a source would have without an address of its own, and the variable that
// names it. The variable is "" if there is none.
func (ds Drivers) intendedServer(source Source, bound BoundCredential) (variable, server string) {
	source.Settings = maps.Clone(source.Settings)
	delete(source.Settings, bound.Address)

	// The other settings have been checked, so this fails only if the address is required and nothing gives it.
	_, config, err := ds.configure(source)
	if err != nil {
		return "", ""
	}
	return config.Variable(bound.Address), bound.Server(config)
}
