"""What goes into the wheel. `conf/` travels inside the package, so an installed copy has it."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["gotogether*", "pipelines*", "seal*", "bunca*"]),
        "pipelines.conf",
    ],
    package_dir={"pipelines.conf": "conf"},
    package_data={"": ["*.conf", "*.properties", "*.yaml", "*.html", "*.js", "*.css"]},
)
