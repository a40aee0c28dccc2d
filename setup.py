"""For pip, on a machine without ROS. colcon builds through CMakeLists.txt."""

from xml.etree import ElementTree

from setuptools import setup

package = ElementTree.parse("package.xml")
setup(**{field: package.findtext(field) for field in ("name", "version", "description", "license")})
