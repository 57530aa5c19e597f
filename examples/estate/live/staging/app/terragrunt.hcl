include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules/app"
}

inputs = {
  hosts = { web1 = "198.51.100.11" }
}
