"""Renders charts with the user's own helm, sealed off from the repository, the network and the cluster."""
