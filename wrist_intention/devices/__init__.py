"""IMU protocols and camera capture."""
