//go:build linux

package tests

import "testing"

// TestTheMainJob goes from a real apply to a play, by each of the three routes that tfout was made for.
func TestTheMainJob(t *testing.T) {
	t.Parallel()
	const code = `
variable "password" { sensitive = true }
resource "terraform_data" "web" { input = "192.0.2.7" }
output "web_ip" { value = terraform_data.web.output }
output "password" {
  value     = var.password
  sensitive = true
}`
	const check = `tasks: [assert: {that: ["web_ip == '192.0.2.7'", password is undefined]}]`

	for _, backend := range []string{"local", "s3", "azurerm"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			b := newBox(t).withTerraform().withAnsible("2.20").
				with("ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=cache")
			settings := stores[backend](t).at("app")
			if backend == "azurerm" {
				b = b.inCustomCloud(settings)
			}
			b.write("infra/main.tf", "terraform {\nbackend "+encode(backend)+" {\n"+tfbackend(settings)+"}\n}"+code)
			b.in("infra").with("TF_VAR_password=" + canary).sh("tofu init && tofu apply -auto-approve && rm -r .terraform").ok()
			b.tfout("get", "password", "infra").prints(canary)

			b.tfout("install", "--module").ok()
			b.play("- hosts: localhost\n  pre_tasks: [load_terraform_vars: {source: infra}]\n  "+check, "-vvv").
				ok().has("All assertions passed").lacks(canary)
			b.sh("cat cache/*").ok().has("192.0.2.7").lacks(canary)

			b.write("hosts", "#!/usr/bin/env -S tfout inventory --config\nsource: infra\nhosts: [output: web_ip]")
			b.play("- hosts: tfout\n  "+check, "-i", "hosts", "-vvv").ok().has("ok: [web_ip]").lacks(canary)
			b.sh("ansible-inventory -i hosts --list --export").ok().has("192.0.2.7").lacks(canary)

			b.sh(`eval "$(tfout env infra)"; env`).ok().has("TF_OUT_WEB_IP=192.0.2.7").lacks(canary)
		})
	}
}
