"""Networks, training, teaching and export. The only package that imports torch."""
