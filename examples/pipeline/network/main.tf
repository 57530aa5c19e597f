terraform {
  # The bucket comes from prod.tfbackend.
  backend "s3" {
    key          = "network.tfstate"
    use_lockfile = true
  }
}

output "vpc_id" {
  value = "vpc-0a1b2c3d"
}

output "subnets" {
  value = ["10.0.1.0/24", "10.0.2.0/24"]
}

output "settings" {
  value = { log_group = "/app/$${HOSTNAME}", retention = 30 }
}
