# terraform.tfstate beside this file is the result of applying it. It creates nothing, and its password is made up.

output "vpc_id" {
  value = "vpc-0a1b2c3d"
}

output "web_ips" {
  value = tolist(["192.0.2.10", "192.0.2.11"])
}

output "db" {
  value = { host = "db.example.com", port = 5432 }
}

output "db_password" {
  value     = "not-a-real-password"
  sensitive = true
}
