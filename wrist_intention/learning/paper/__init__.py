"""Wu et al., ICCV 2017, as published. docs/paper.md maps the paper to these files."""
