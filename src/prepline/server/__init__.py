"""The designer's HTTP interface. It holds no logic that the Python API lacks."""
