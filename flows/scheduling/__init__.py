"""What surrounds the flows: a Prefect server, the deployments, and the process that serves them."""
