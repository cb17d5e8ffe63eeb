"""The page's script, as modules that `pipelines.report.page` joins into one."""
