import unittest
from pathlib import Path

import units


class Conversions(unittest.TestCase):
    def test_each_is_in_the_readme(self):
        listed = Path("README.md").read_text()
        missing = [name for name in vars(units) if "_to_" in name and name not in listed]
        assert not missing, f"README.md does not list {missing}"
