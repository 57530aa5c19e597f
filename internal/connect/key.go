package connect

import (
	"encoding/base64"

	"github.com/tfout/tfout/internal/fault"
)

// CustomerKey decodes the AES-256 key that a user gives a store to encrypt a state with. The error names setting.
func CustomerKey(setting, encoded string) ([]byte, error) {
	const keySize = 32
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) != keySize {
		return nil, fault.Usage("%s must be %d bytes in base64", setting, keySize)
	}
	return key, nil
}
