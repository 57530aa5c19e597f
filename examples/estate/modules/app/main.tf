variable "hosts" {
  type = map(string)
}

output "hosts" {
  value = var.hosts
}
