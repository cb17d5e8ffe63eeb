"""Starting Spark with the jars and settings that the pipeline needs."""

import warnings

# Spark says this of every `mapInArrow`, though no pandas frame takes part.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
