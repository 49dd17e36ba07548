import sys

from evalhub_adapter.pod import main

sys.exit(main())
