"""A weighted sum for a database or a spreadsheet, in lookups that its owner can read there."""
