output "vpc_cidr" {
  value = "10.0.0.0/16"
}

output "bastion_ip" {
  value = "192.0.2.1"
}
