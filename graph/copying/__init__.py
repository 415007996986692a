"""Copying nodes to another workspace, as the caller and under the policies."""
