"""One file for each sign of a leak. Each gives suspicions, which `leakage` then has judged again."""
