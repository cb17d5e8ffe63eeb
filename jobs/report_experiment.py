"""Read an experiment back: `gotogether experiment report` for spark-submit."""

from pipelines.cli import program

if __name__ == "__main__":
    program("experiment", "report")
