# Nothing else belongs here: a colcon build has rosidl's empty file in this one's place.
# This line lets a checkout or a wheel that comes first on the path find that build's `msg` and `srv`.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
