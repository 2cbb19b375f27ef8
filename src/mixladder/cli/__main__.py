"""`python -m mixladder.cli`, for an environment whose scripts are not on the PATH."""

import sys

from mixladder.cli.main import main

sys.exit(main())
