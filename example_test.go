package tfout_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/tfout/tfout"
	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/outputs"
)

func Example() {
	state, err := tfout.Read(context.Background(), "examples/quickstart", tfout.Options{})
	if err != nil {
		log.Fatal(err, tfout.Hint(err))
	}

	for _, output := range state.Outputs {
		if output.Name == "vpc_id" {
			fmt.Println(string(output.Value))
		}
	}
	// Output: "vpc-0a1b2c3d"
}

// An encrypted state opens with the settings that OpenTofu takes.
func ExampleRead_encrypted() {
	const path = "testdata/states/tofu-encrypted-pbkdf2"
	encryption, err := os.ReadFile(path + ".TF_ENCRYPTION.txt")
	if err != nil {
		log.Fatal(err)
	}

	options := tfout.Options{Env: map[string]string{"TF_ENCRYPTION": string(encryption)}}
	state, err := tfout.Read(context.Background(), path+".tfstate", options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(state.Outputs) > 0)
	// Output: true
}

// A driver of your own can say when to try again, and what the user should do. It needs no Locate.
func ExampleOptions_drivers() {
	attempts := 0
	shelf := backends.Driver{
		Name: "shelf",
		Open: func(context.Context, backends.Config) (*backends.Stream, error) {
			attempts++
			if attempts == 1 {
				return nil, backends.WithRetryAfter(errors.New("the shelf is busy"), 10*time.Millisecond)
			}
			return nil, backends.WithHint(backends.ErrDenied, "ask for the key to the shelf")
		},
	}

	_, err := tfout.Read(context.Background(), "", tfout.Options{Backend: "shelf", Drivers: backends.Drivers{shelf}})
	fmt.Println(attempts, errors.Is(err, backends.ErrDenied), tfout.Hint(err))
	// Output: 2 true ask for the key to the shelf
}

func ExampleHint() {
	_, err := tfout.Read(context.Background(), "testdata/states/tofu-destroyed.tfstate", tfout.Options{})

	fmt.Println(errors.Is(err, outputs.ErrNoOutput))
	fmt.Println(tfout.Hint(err))
	// Output:
	// true
	// it may be destroyed, not yet applied, or the wrong workspace; Options.AllowEmpty accepts it
}
