# A real repository would name a bucket here. These states are local files, so that the example needs no cloud.
remote_state {
  backend = "local"
  generate = {
    path      = "backend.tf"
    if_exists = "overwrite"
  }
  config = {
    path = "${dirname(get_parent_terragrunt_dir())}/states/${path_relative_to_include()}.tfstate"
  }
}
