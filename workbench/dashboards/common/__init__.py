"""The parts that several dashboards are built from."""
