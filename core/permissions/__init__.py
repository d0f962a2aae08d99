"""The permission policy, approvals and project trust."""
