"""The stages that turn samples and frames into estimates. No ROS, no torch."""
