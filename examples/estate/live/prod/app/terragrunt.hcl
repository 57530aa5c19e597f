include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules/app"
}

inputs = {
  hosts = { web1 = "192.0.2.11", web2 = "192.0.2.12" }
}
