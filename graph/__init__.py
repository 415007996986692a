"""The domain: database access, nodes, links, walks and search."""
