variable "stage" {
  type = string
}

output "endpoint" {
  value = "db.${var.stage}.example.com"
}

output "password" {
  value     = "not-a-real-${var.stage}-password"
  sensitive = true
}
