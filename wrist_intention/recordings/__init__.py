"""Bags, CSV files and labels."""
