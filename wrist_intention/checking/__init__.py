"""What `wrist-intention check` measures, on a recording or on the live graph."""
