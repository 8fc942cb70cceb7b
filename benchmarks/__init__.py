"""Times psi-monitor beside the tools that risk teams use. Run it with `make bench`."""
