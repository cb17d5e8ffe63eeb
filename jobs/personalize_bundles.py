"""Rank bundles for each customer: `gotogether personalize` for spark-submit."""

from pipelines.cli import program

if __name__ == "__main__":
    program("personalize")
