"""The view model of `report.html`: what its templates draw, and the data that its scripts read."""
