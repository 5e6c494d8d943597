"""The experiments of Kim, Kim and Zhang's hypernetwork paper."""
