"""Runs a command, then prints its peak memory in MB."""

import os
import sys

_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n{usage.ru_maxrss / 1024}")
sys.exit(status != 0)
