"""The bundles that suit each customer."""
