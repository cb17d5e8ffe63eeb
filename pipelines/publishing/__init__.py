"""The one publish, its reasons (a run, rules, a rollback), promotion, and what is live."""
