terraform {
  backend "s3" {
    key = "app.tfstate"
  }
}

# These arrive from the network stack's outputs, as TF_VAR_vpc_id and so on.
variable "vpc_id" {
  type = string
}

variable "subnets" {
  type = list(string)
}

variable "settings" {
  type = object({ log_group = string, retention = number })
}

output "summary" {
  value = "${var.vpc_id} has ${length(var.subnets)} subnets and logs to ${var.settings.log_group}"
}
