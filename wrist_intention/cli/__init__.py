"""The wrist-intention command, one module a verb."""
