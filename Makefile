.PHONY: demo test lint clean

demo:
	@scripts/ros-env python scripts/demo.py

test: lint
	scripts/ros-env pytest --numprocesses 3 --dist loadfile

lint:
	scripts/ros-env ruff check .
	scripts/ros-env ruff format --check .
	scripts/ros-env mypy
	scripts/ros-env lint-imports

clean:
	rm -rf .ros-env
