"""Read before tests/conftest.py imports PyTorch."""

import sys

# The packages are installed uncompiled. Without bytecode, each process of a test would compile them again.
sys.dont_write_bytecode = False
