output "nodes" {
  value = {
    web1 = { private_ip = "10.0.1.10", role = "web", http_port = 8080 }
    web2 = { private_ip = "10.0.1.11", role = "web", http_port = 8080 }
    db1  = { private_ip = "10.0.2.10", role = "db" }
  }
}
