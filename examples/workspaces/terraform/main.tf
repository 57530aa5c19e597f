output "api_url" {
  value = "https://api.${terraform.workspace}.example.com"
}

output "replicas" {
  value = terraform.workspace == "prod" ? 3 : 1
}
