"""The graph benchmark: its data, workloads, peers and report."""
